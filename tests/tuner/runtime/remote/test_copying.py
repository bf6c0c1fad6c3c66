import shutil
from pathlib import Path

import pytest

from graphs.support import InputError, write_text
from graphs.support.outputs import write_output
from tuner.runtime.remote.copying import pull, push, running_records
from tuner.runtime.remote.ssh import UnreachableError
from tuner.store.journal import Journal

RECORDS = {
    "news/journal.jsonl": "a\nb\n",
    "news/configs/shine.yaml": "best",
    "news/finals/1/journal.jsonl": "f\n",
    "news/finals/1/0.npz": "scores",
    "news/ablations/2/journal.jsonl": "g\n",
    "tune/journal.jsonl": "t\n",
}
SCRATCH = ["mlflow.db", "news/driver.log", "news/driver.lock", "news/finals/1/driver.log", "news/.7.0.npz"]


def fill(folder, files):
    for name, text in files.items():
        write_text(folder / name, text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_pull_copies_every_record_and_no_scratch(cluster, head, workdir):
    fill(head / "runs", RECORDS | dict.fromkeys(SCRATCH, ""))
    pulled = pull(cluster, workdir, None)
    assert pulled == [workdir / name for name in ("news", "news/ablations/2", "news/finals/1", "tune")]
    assert contents(workdir) == RECORDS


@pytest.mark.parametrize("name", ["n*", "it's $(x)", "[n]ews", "back\\slash", "-é", "news/finals/3"])
def test_a_name_selects_exactly_that_folder(cluster, head, workdir, name):
    fill(head / "runs", RECORDS | {f"{name}/journal.jsonl": "x\n"})
    assert pull(cluster, workdir, name) == [workdir / name]
    assert contents(workdir) == {f"{name}/journal.jsonl": "x\n"}


def test_pull_keeps_a_config_that_was_edited_here(cluster, head, workdir):
    fill(head / "runs", RECORDS)
    pull(cluster, workdir, None)
    (workdir / "news/configs/shine.yaml").write_text("typed")
    pull(cluster, workdir, None)
    assert [path.read_text() for path in sorted((workdir / "news/configs").iterdir())] == ["typed", "best"]


def test_pull_extends_a_journal_by_whole_lines(cluster, head, workdir):
    fill(workdir, {"news/journal.jsonl": "a\n"})
    write_output(workdir / "news/configs/shine.yaml", "last")
    fill(head / "runs", RECORDS | {"news/journal.jsonl": "a\nb\nhalf a li"})
    pull(cluster, workdir, None)
    assert contents(workdir) == RECORDS


def test_pull_leaves_a_diverged_record_alone_and_copies_the_rest(cluster, head, workdir):
    ours = {"news/journal.jsonl": "a\nc\n", "news/configs/shine.yaml": "mine"}
    fill(workdir, ours)
    fill(head / "runs", RECORDS)
    with pytest.raises(InputError, match=r"different histories of .*news\. Both are untouched"):
        pull(cluster, workdir, None)
    assert contents(workdir) == RECORDS | ours


def test_pull_keeps_a_record_that_is_further_along(cluster, head, workdir):
    ours = {"news/journal.jsonl": "a\nb\nc\n", "news/configs/shine.yaml": "mine"}
    fill(workdir, ours)
    fill(head / "runs", RECORDS)
    pull(cluster, workdir, None)
    assert contents(workdir) == RECORDS | ours


def test_pull_does_not_replace_a_journal_that_a_local_driver_is_writing(cluster, head, workdir, monkeypatch):
    monkeypatch.setattr("tuner.store.journal._LOCK_WAIT_SECONDS", 0)
    fill(head / "runs", RECORDS)
    with Journal(workdir / "news").writing(), pytest.raises(InputError, match="already running"):
        pull(cluster, workdir, "news")
    assert contents(workdir) == {}


def test_a_record_is_running_while_its_driver_lives(cluster, head):
    with Journal(head / "runs" / "news").writing():
        assert running_records(cluster) == [Path("news")]
    assert running_records(cluster) == []


def test_pull_from_an_unreachable_head_is_an_error(cluster, head, workdir):
    shutil.rmtree(head)
    with pytest.raises(UnreachableError, match=r"cannot be reached: .*No route to host"):
        pull(cluster, workdir, None)


@pytest.mark.parametrize("theirs", [{}, {"news/journal.jsonl": "a\n"}])
def test_push_sends_one_record_to_a_head_that_is_behind(cluster, head, workdir, theirs):
    fill(workdir, RECORDS | dict.fromkeys(SCRATCH, ""))
    fill(head / "runs", theirs)
    push(cluster, workdir, "news")
    assert contents(head / "runs") == {"news/journal.jsonl": "a\nb\n", "news/configs/shine.yaml": "best"}


def test_push_leaves_a_head_that_is_ahead_alone(cluster, head, workdir):
    fill(workdir, {"news/journal.jsonl": "a\n"})
    fill(head / "runs", RECORDS)
    push(cluster, workdir, "news")
    assert contents(head / "runs") == RECORDS


def test_push_refuses_a_diverged_record(cluster, head, workdir):
    fill(workdir, {"news/journal.jsonl": "a\nc\nd\n"})
    fill(head / "runs", RECORDS)
    with pytest.raises(InputError, match="different histories"):
        push(cluster, workdir, "news")
    assert contents(head / "runs") == RECORDS
