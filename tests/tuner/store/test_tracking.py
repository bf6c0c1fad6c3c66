import os
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tuner.store.tracking.client import experiment_name
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace, check_name, name_for


@pytest.fixture
def workdir(finished, tmp_path):
    return shutil.copytree(finished.workdir, tmp_path / "50%20 off?" / "runs")


def test_a_damaged_database_is_rebuilt_in_an_odd_folder_and_the_environment_is_left_alone(workdir, cli):
    (workdir / "mlflow.db").write_bytes(b"not a database" * 99)
    before = dict(os.environ)
    result = cli("report", "--name", "news", "--workdir", workdir, "--json")
    assert "was damaged" in result.err and os.environ == before
    assert Tracker(Workspace(workdir)).client.get_run(result.json["mlflow_run"]).info.run_name == "search news"
    assert list(workdir.parents[1].iterdir()) == [workdir.parent] and (workdir / "mlflow.db").stat().st_size > 10_000


def test_a_read_only_database_is_named(workdir, cli, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, *_, **__: Path(path).name != "mlflow.db")  # root may write anything
    result = cli("ui", "--workdir", workdir, "--port", 1)
    assert (result.code, "mlflow.db is read-only" in result.err) == (2, True)


def test_a_deleted_experiment_stays_deleted_and_another_can_be_named(workdir, cli):
    client = Tracker(Workspace(workdir)).client
    client.delete_experiment(client.get_experiment_by_name("news").experiment_id)
    assert "--experiment" in cli("report", "--name", "news", "--workdir", workdir).err
    run = cli("report", "--name", "news", "--workdir", workdir, "--experiment", "/Shared/news", "--json").json[
        "mlflow_run"
    ]
    assert client.get_experiment(client.get_run(run).info.experiment_id).name == "/Shared/news"
    assert client.get_experiment_by_name("news").lifecycle_stage == "deleted"


def test_a_final_without_a_search_has_a_report(workdir, cli, finished):
    (workdir / "news" / "journal.jsonl").unlink()
    result = cli("report", "--name", "news", "--workdir", workdir, "--json").json
    assert f"{100 * finished.final['accuracy']['mean']:.2f} ±" in Path(result["report"]).read_text(encoding="utf-8")
    assert result["mlflow_run"]


@pytest.mark.parametrize(("stem", "name"), [("mlflow_issues", "mlflow_issues"), ("mlflow.db", "mlflow_db")])
def test_any_file_gives_a_name(stem, name):
    assert check_name(name_for(stem)) == name


def test_on_databricks_an_experiment_is_a_path_in_the_users_own_folder(monkeypatch, tmp_path):
    class Databricks(BaseHTTPRequestHandler):
        def do_GET(self):
            is_asked = self.path == "/api/2.0/preview/scim/v2/Me" and self.headers["Authorization"] == "Bearer made-up"
            self.send_response(200 if is_asked else 404)
            self.end_headers()
            self.wfile.write(b'{"userName": "ada@example.com"}')

    with HTTPServer(("127.0.0.1", 0), Databricks) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("DATABRICKS_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DATABRICKS_TOKEN", "made-up")
        workspaces = [Workspace(tmp_path, "databricks", experiment=name) for name in (None, "mine", "/Shared/ours")]
        names = [experiment_name(workspace, "news") for workspace in workspaces]
        server.shutdown()
    assert names == ["/Users/ada@example.com/news", "/Users/ada@example.com/mine", "/Shared/ours"]
    assert experiment_name(Workspace(tmp_path), "news") == "news"
