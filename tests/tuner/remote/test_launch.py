"""The laptop's end, against a scripted head. `make test-cluster` has the real one."""

import json
import sys

import pytest

from graphs.errors import InputError
from graphs.storage import write_text
from tuner.remote import run_remotely

JOB = f"""#!{sys.executable}
import pathlib, sys
pathlib.Path("runs/news/finals/the-heads-id").mkdir(parents=True, exist_ok=True)
pathlib.Path("runs/news/finals/the-heads-id/journal.jsonl").touch()
print(sys.argv[-2])
sys.exit(3)
"""


@pytest.fixture
def launch(cluster, head, workdir, capfd):
    """Run a final, and return its exit code, the request that the head received, and stderr."""
    python = head / "shorttune/venv/bin/python"
    write_text(python, JOB)
    python.chmod(0o755)

    def run(*argv, files=()):
        code = run_remotely(cluster, "final", list(argv), files=files, workdir=workdir, record="news/finals/our-id")
        out, err = capfd.readouterr()
        return code, json.loads(out), err

    return run


def test_words_arrive_as_typed_and_the_exit_code_and_record_come_back(launch, workdir):
    words = ("--text-column", 'it\'s $(touch x); `y` "é"')
    code, request, err = launch(*words)
    assert (code, request["argv"]) == (3, ["final", *words])
    assert (workdir / "news/finals/the-heads-id/journal.jsonl").exists()
    assert "before `ray down`" in err


def test_files_and_folders_travel_to_a_folder_that_follows_their_contents(launch, head, tmp_path):
    data, encoder = tmp_path / "my: data.csv", tmp_path / "encoder"
    data.write_text("one")
    encoder.mkdir()
    (encoder / "weights").symlink_to(data)  # as in Hugging Face's cache
    first = head / launch(files=[data, encoder, data])[1]["files"]
    data.write_text("two")
    second = head / launch(files=[data, encoder])[1]["files"]
    for folder, text in (first, "one"), (second, "two"):
        assert (folder / data.name).read_text() == (folder / "encoder/weights").read_text() == text


def test_two_files_with_one_name_are_refused(launch, tmp_path):
    files = [tmp_path / "a/texts.csv", tmp_path / "b/texts.csv"]
    for file in files:
        write_text(file, "")
    with pytest.raises(InputError, match="same name on the cluster"):
        launch(files=files)


def test_storage_replaces_the_reminder_to_pull(launch):
    assert "ray down" not in launch("--storage=s3://bucket/runs")[2]


def test_a_relative_storage_folder_is_refused(launch):
    with pytest.raises(InputError, match="the head's own disk"):
        launch("--storage", "backup")
