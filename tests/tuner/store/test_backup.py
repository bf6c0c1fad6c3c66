import uuid

import pytest

from graphs.support import InputError, write_text
from tuner.store.backup import Backup
from tuner.store.journal import Journal

RECORD = "news/finals/abc"


@pytest.fixture(scope="module")
def s3():
    """The options that point pyarrow at a mock of S3 on loopback, which has the bucket `runs`."""
    from moto.server import ThreadedMotoServer
    from pyarrow import fs

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = f"region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        system, bucket = fs.FileSystem.from_uri(f"s3://test:test@runs?{options}&allow_bucket_creation=true")
        system.create_dir(bucket)
        yield options
    server.stop()


@pytest.fixture(params=["folder", "s3"])
def uri(request, tmp_path):
    if request.param == "folder":
        return str(tmp_path / "storage")
    return f"s3://test:test@runs/{uuid.uuid4().hex}?{request.getfixturevalue('s3')}"


@pytest.fixture
def machine(uri, tmp_path):
    """`machine("a", 1, 2)` is a workdir's journal with those records, and its backup."""

    def make(name, *numbers):
        journal = Journal(tmp_path / name)
        journal.folder.mkdir()
        journal.append([{"n": number} for number in numbers])
        return journal, Backup(uri, RECORD, journal.folder)

    return make


def restored(machine, name, *numbers):
    journal, backup = machine(name, *numbers)
    backup.restore()
    return [record["n"] for record in Journal(journal.folder).read()]


def test_a_new_machine_gets_the_whole_lines_and_the_predictions(machine, tmp_path):
    journal, backup = machine("old", 1)
    backup.update(True)
    (journal.folder / "arm-0.npz").write_bytes(b"predictions")
    (journal.folder / ".7.arm-1.npz").write_bytes(b"half")
    for name in ("predictions/trial-0.npz", "finals/inner/arm-0.npz"):
        write_text(journal.folder / name, name)
    journal.append([{"n": 2}])
    with journal.path.open("ab") as file:
        file.write(b'{"n":')
    backup.update(True)
    assert restored(machine, "new") == [1, 2]
    assert {path.name: path.read_bytes() for path in (tmp_path / "new").rglob("*.*")} == {
        "journal.jsonl": journal.path.read_bytes().removesuffix(b'{"n":'),
        "arm-0.npz": b"predictions",
        "trial-0.npz": b"predictions/trial-0.npz",
    }


def test_the_longer_of_two_copies_is_kept(machine):
    assert restored(machine, "first", 1) == [1]
    machine("old", 1, 2)[1].update(False)
    assert restored(machine, "behind", 1) == [1, 2]
    assert restored(machine, "ahead", 1, 2, 3) == [1, 2, 3]


def test_another_history_is_neither_restored_nor_overwritten(machine):
    journal, slow = machine("slow", 1)
    slow.update(True)
    machine("fast", 1, 2)[1].update(True)
    journal.append([{"n": 3}])
    with pytest.raises(InputError, match="are different runs"):
        slow.update(True)
    with pytest.raises(InputError, match="are different runs"):
        restored(machine, "third", 1, 4)
    assert restored(machine, "new") == [1, 2]
    assert Journal(journal.folder).read() == [{"n": 1}, {"n": 3}]


def test_unusable_storage_is_refused(tmp_path, s3):
    (tmp_path / "file").touch()
    for uri in (str(tmp_path / "file"), "nothing://here", f"s3://test:test@absent/x?{s3}"):
        with pytest.raises(InputError, match="cannot be used"):
            Backup(uri, RECORD, tmp_path / "runs" / RECORD)
    with pytest.raises(InputError, match="is the workdir itself"):
        Backup(str(tmp_path / "runs"), RECORD, tmp_path / "runs" / RECORD)
