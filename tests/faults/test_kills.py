"""Real signals before every call of the system that writing makes, and real full disks."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from graphs.data.writing import write_table
from graphs.support import path_digest
from graphs.views.encoder import DEFAULT_ENCODER
from tests.support import made_up_rows, run_module, write_csv
from tuner import api, load_classifier
from tuner.classifying.folder import save_classifier
from tuner.classifying.manifest import read_manifest
from tuner.cli import run_command

pytestmark = pytest.mark.faults
LOOKING = {"fspath", "stat", "lstat", "fstat", "fileno", "is_dir", "is_file", "is_symlink", "getcwd", "urandom"}


def signalled(number, step, act):
    """Run `act` in a child that gets the signal before its system call number `step`. Returns its exit code."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ not in LOOKING:
            module = function.__module__ or type(function.__self__).__module__
            if module in ("posix", "fcntl", "io", "_io") and next(steps) == step:
                os.kill(os.getpid(), number)

    code = 1
    try:
        sys.setprofile(watch)
        act()
        sys.setprofile(None)
        code = 0
    finally:
        os._exit(code)


def names(folder):
    return [path.name for path in folder.iterdir()]


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifiers")
    for name, per_class in ("old", 5), ("new", 8):
        api.fit(write_csv(folder / f"{name}.csv", made_up_rows(per_class)), encoder="none", save=folder / name)
    return folder / "old", folder / "new"


@pytest.mark.parametrize("can_swap", [True, False], ids=["local disk", "as on NFS"])
def test_a_kill_at_any_step_of_saving_leaves_the_old_classifier_or_the_new(
    can_swap, classifiers, tmp_path, monkeypatch
):
    old, new = classifiers
    classifier = load_classifier(new)
    folder = tmp_path / "classifier"
    save_classifier(classifier, folder)
    whole = {path_digest(old): "old", path_digest(folder): "new"}
    if not can_swap:
        monkeypatch.setattr("graphs.support.folders._exchange", lambda first, second: False)
    left = []
    for step in count():
        shutil.rmtree(folder)
        shutil.copytree(old, folder)
        code = signalled(signal.SIGKILL, step, lambda: save_classifier(classifier, folder))
        if not can_swap:
            read_manifest(folder)
        left.append(whole[path_digest(folder)])
        save_classifier(classifier, folder)
        assert names(tmp_path) == ["classifier"]
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert left.count("old") > 20 and left.count("new") > 5
    assert left == sorted(left, reverse=True)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_next_output_clears_up_after_a_kill(suffix, tmp_path, monkeypatch):
    for name in "out", "tmp":
        (tmp_path / name).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    path = tmp_path / "out" / f"rows{suffix}"

    def write():
        write_table(path, ["text"], [["one"], ["two"]])

    write()
    step = 0
    while code := signalled(signal.SIGKILL, step, write):
        assert code == -signal.SIGKILL
        write()
        assert (names(path.parent), names(tmp_path / "tmp")) == ([path.name], [])
        step += 1
    assert step > 10


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_that_is_told_to_end_leaves_no_scratch_file(number, classifiers, tmp_path):
    old, _ = classifiers
    if not (child := os.fork()):
        try:
            signal.signal(number, signal.SIG_DFL)
            os.fsync = lambda file: os.kill(os.getpid(), number)
            run_command("fit", ["--dataset", f"{old}.csv", "--encoder", "none", "--save", str(tmp_path / "classifier")])
        except SystemExit as ended:
            os._exit(ended.code)
        finally:
            os._exit(1)
    assert (os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), names(tmp_path)) == (128 + number, [])


@pytest.fixture
def disk(tmp_path, unavailable):
    """`disk("8k")` mounts a file system of that size."""
    folder = tmp_path / "disk"
    folder.mkdir()

    def mount(size):
        command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
        if os.geteuid() or subprocess.run(command, capture_output=True).returncode:
            unavailable("needs root, to mount a small disk")
        return folder

    yield mount
    subprocess.run(["umount", "--lazy", folder], capture_output=True)


def assert_reported(done, folder):
    assert (done.code, "error: The disk is full" in done.err, "Traceback" in done.err) == (1, True, False), done.err
    assert names(folder) == []


@pytest.mark.parametrize(("size", "per_class"), [("4k", 2), ("8k", 2), ("8k", 30), ("8k", 1000)])
def test_a_full_disk_under_a_workbook(size, per_class, classifiers, disk, tmp_path):
    folder = disk(size)
    (folder / "ballast").write_bytes(bytes(4096))
    texts = write_csv(tmp_path / "texts.csv", made_up_rows(per_class))
    done = run_module("predict", "--classifier", classifiers[0], "--input", texts, "-o", folder / "out.xlsx")
    (folder / "ballast").unlink()
    assert_reported(done, folder)


def test_a_full_disk_under_a_folder_encoder(classifiers, disk, pretrained, tmp_path):
    from graphs.resources.pretrained import load_encoder

    load_encoder(pretrained(DEFAULT_ENCODER)).save(str(tmp_path / "encoder"))
    folder = disk("4m")
    flags = ("--dataset", f"{classifiers[0]}.csv", "--encoder", tmp_path / "encoder", "--save", folder / "classifier")
    assert_reported(run_module("fit", *flags), folder)
