import pytest

from graphs.support import write_text
from tuner.store.journal import Journal
from tuner.store.tracking.tracker import Tracker


@pytest.fixture
def pull(cli, cluster, workdir, monkeypatch):
    monkeypatch.setattr("tuner.api.records.find_cluster", lambda _: cluster)
    return lambda *argv: cli("pull", "--workdir", workdir, *argv)


def test_mlflow_is_told_which_records_are_still_running(pull, head, workdir, monkeypatch):
    synced = []
    monkeypatch.setattr(Tracker, "sync", lambda _, folder, running: synced.append((folder, running)))
    for record in "news", "news/finals/1":
        write_text(head / "runs" / record / "journal.jsonl", "{}\n")
    with Journal(head / "runs/news").writing():
        assert pull("--json").json == {"records": [str(workdir / "news"), str(workdir / "news/finals/1")]}
    assert synced == [(workdir / "news", True), (workdir / "news/finals/1", False)]


def test_follow_pulls_until_ctrl_c(pull, head, workdir, monkeypatch):
    journal = head / "runs/news/journal.jsonl"

    def sleep(_):
        if journal.exists():
            raise KeyboardInterrupt
        journal.parent.mkdir()
        journal.touch()

    monkeypatch.setattr("tuner.api.records.sleep", sleep)
    assert pull("--follow", "--json").json == {"records": [str(workdir / "news")]}


def test_an_unknown_name_is_refused(pull):
    result = pull("--name", "nope")
    assert (result.code, "has no record of 'nope'" in result.err) == (2, True)
