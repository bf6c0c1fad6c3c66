"""What `report` and `ui` put into MLflow."""

import base64
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import zlib
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from tuner.store.journal import Journal
from tuner.store.searches import Search
from tuner.store.tracking.tracker import Tracker
from tuner.store.tracking.view import save_view
from tuner.store.workspace import Workspace


def attached(workdir):
    return sorted(workdir.glob("mlflow-artifacts/*/artifacts/report.html"))


def unpacked(view):
    return json.loads(zlib.decompress(base64.b64decode(view.removeprefix("deflate;"))))


def test_the_saved_view_draws_each_parameter_against_the_score_and_no_curve(finished, tmp_path):
    workspace = Workspace(shutil.copytree(finished.workdir, tmp_path / "runs"))
    search, client = Search(workspace.workdir / "news"), Tracker(workspace).client
    assert "compareRunsMode=CHART" in save_view(client, search, workspace)
    experiment = client.get_experiment_by_name("news")
    view = unpacked(experiment.tags[f"mlflow.sharedViewState.{search.header.id}"])
    runs = client.search_runs([experiment.experiment_id], view["searchFilter"])
    metrics = {run.info.run_name.split()[0]: run.data.metrics for run in runs}
    scatters = [chart for chart in view["compareRunCharts"] if chart["type"] == "SCATTER"]
    assert [chart["xaxis"]["key"] for chart in scatters[:2]] == ["log₁₀ τ (temperature)", "δ_s (edge_threshold)"]
    for chart in scatters:
        x, y = (chart[axis]["dataAccessKey"] for axis in ("xaxis", "yaxis"))
        drawn = {name for name, values in metrics.items() if x in values and y in values}
        assert drawn == {trial.name for trial in search.trials(y.split("/")[0])}
        assert re.search(view["chartsSearchFilter"], chart["yaxis"]["key"])
    for family, chart in zip(search.families, view["compareRunCharts"][len(scatters) :], strict=True):
        best = search.leaders(family)[0]
        assert (chart["type"], [metrics[best.name][key] for key in chart["selectedMetricKeys"]]) == ("BAR", best.scores)
    assert not [key for values in metrics.values() for key in values if re.search(view["chartsSearchFilter"], key)]


def test_a_real_report_is_attached_to_its_parent_run_also_in_a_copied_workdir(finished, cli, tmp_path):
    first = shutil.copytree(finished.workdir, tmp_path / "first")
    workdir = shutil.copytree(finished.workdir, tmp_path / "copy")
    before = attached(finished.workdir)
    assert cli("report", "--name", "news", "--workdir", first).code == 0  # the same run, in another place
    result = cli("report", "--name", "news", "--workdir", workdir, "--json").json
    page = Path(result["report"]).read_text(encoding="utf-8")
    assert f"{100 * finished.final['accuracy']['mean']:.2f} ±" in page and "TF-IDF + SVM" in page
    client = Tracker(Workspace(workdir)).client
    assert client.get_run(result["mlflow_run"]).info.run_name == "search news"
    assert [file.path for file in client.list_artifacts(result["mlflow_run"])] == ["report.html"]
    assert [path.read_text(encoding="utf-8") for path in attached(workdir)] == [page]
    assert attached(finished.workdir) == before


def test_reporting_leaves_a_running_searchs_runs_to_its_driver(scripted, cli):
    search, tracker = scripted.search(slice(3)), Tracker(Workspace(scripted.workdir))
    with Journal(search.folder).writing():
        early = cli("report", *scripted.flags, "--json")
        assert early.json["mlflow_run"] is None and "not attached" in early.err
        parent = tracker.sync(search.folder, running=True)
        assert cli("report", *scripted.flags, "--json").json["mlflow_run"] == parent
    assert tracker.client.get_run(parent).info.status == "RUNNING"
    assert "· running ·" in attached(scripted.workdir)[0].read_text(encoding="utf-8")


def test_ui_serves_the_trials_best_first_on_loopback_and_leaves_no_process(scripted, cli):
    scripted.search(slice(5))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "is taken" in cli("ui", "--workdir", scripted.workdir, "--port", port).err

    def ask(path, query=None):
        body, headers = query and json.dumps(query).encode(), {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}/api/2.0/mlflow/{path}", body, headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    command = [sys.executable, "-m", "tuner.ui", "--workdir", scripted.workdir, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as ui:
        try:
            link = next(line for line in ui.stderr if "best first" in line)
            servers = psutil.Process(ui.pid).children(recursive=True)
            listening = {c.laddr for each in servers for c in each.net_connections() if c.status == "LISTEN"}
            assert listening == {("127.0.0.1", port)}
            experiment, key = re.search(r"experiments/(\d+)/runs\?viewStateShareKey=(\w+)", link).groups()
            tags = ask(f"experiments/get?experiment_id={experiment}")["experiment"]["tags"]
            (view,) = (unpacked(tag["value"]) for tag in tags if tag["key"].endswith(key))
            order = f"{view['orderByKey']} {'ASC' if view['orderByAsc'] else 'DESC'}"
            query = {"experiment_ids": [experiment], "filter": view["searchFilter"], "order_by": [order]}
            runs = ask("runs/search", query)["runs"]
        finally:
            ui.send_signal(signal.SIGTERM)
    assert [run["info"]["run_name"] for run in runs[:3]] == ["shine-002", "shine-000 (default)", "shine-004"]
    assert {run["info"]["status"] for run in runs[3:]} == {"KILLED", "FAILED"}
    metrics = {metric["key"]: metric["value"] for metric in runs[0]["data"]["metrics"]}
    assert (metrics["validation_score"], metrics["param/learning_rate"]) == pytest.approx((0.7, 0.003))
    assert not [each for each in servers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
