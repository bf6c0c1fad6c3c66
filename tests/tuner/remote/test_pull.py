import shutil

import pytest

from tuner.journal import Journal
from tuner.tracking import Tracker
from tuner.workspace import Workspace


@pytest.fixture
def pull(cli, cluster, workdir, monkeypatch):
    monkeypatch.setattr("tuner.remote.find_cluster", lambda _: cluster)
    return lambda *argv: cli("pull", "--workdir", workdir, *argv)


def test_pull_brings_records_and_mlflow_up_to_date(pull, cli, head, workdir, finished):
    def search_run():
        client = Tracker(Workspace(workdir)).client
        runs = client.search_runs([client.get_experiment_by_name("news").experiment_id])
        return min(runs, key=lambda run: run.info.start_time).info

    shutil.copytree(finished.workdir / "news", head / "runs/news")
    with Journal(head / "runs/news").writing():
        records = pull("--json").json["records"]
    assert {str(workdir / "news"), str(workdir / finished.final["record"])} <= set(records)
    assert search_run().status == "RUNNING"
    assert pull("--name", "news").code == 0
    assert search_run().status == "FINISHED"
    assert cli("status", "--name", "news", "--workdir", workdir, "--json").json["trials"] == finished.search["trials"]


def test_follow_pulls_until_ctrl_c(pull, head, workdir, monkeypatch):
    journal = head / "runs/news/journal.jsonl"

    def sleep(_):
        if journal.exists():
            raise KeyboardInterrupt
        journal.parent.mkdir()
        journal.touch()

    monkeypatch.setattr("tuner.pull.sleep", sleep)
    assert pull("--follow", "--json").json == {"records": [str(workdir / "news")]}


def test_an_unknown_name_is_refused(pull):
    result = pull("--name", "nope")
    assert (result.code, "has no record of 'nope'" in result.err) == (2, True)
