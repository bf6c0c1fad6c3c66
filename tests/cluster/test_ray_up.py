"""A real `ray up` of the on-premise file, used from a third host as a person would use it."""

import json
import shutil
import signal
from contextlib import suppress

import psutil
import pytest

from tests.cluster.hosts import HOME, finish, network, wait_for
from tests.cluster.rehearsal import CLUSTER_FILE, equip
from tests.support import EXAMPLE_PLUGIN, made_up_rows, write_csv
from tuner.store.journal import JOURNAL
from tuner.store.searches import Search

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

SEEDS = 5
SPACE = """
propagate:
  max_steps: 50
  learning_rate: {low: 0.001, high: 0.01, log: true}
  dropout: {low: 0.0, high: 0.5}
"""
QUICK = ("--encoder", "none", "--offline", "--no-prune", "--seeds", SEEDS)
SEARCH = ("python", "-m", "tuner.search", "--dataset", "my data/news.csv", "--space", "space.yaml", *QUICK, "--json")
# It cannot end by itself, so no step below races with it, however slow the machine is.
ENDLESS = (*SEARCH, "--trials", 100_000)


@pytest.fixture
def hosts():
    with network() as hosts:
        equip(**hosts)
        hosts["laptop"].path("my data").mkdir()
        write_csv(hosts["laptop"].path("my data/news.csv"), made_up_rows())
        hosts["laptop"].path("space.yaml").write_text(SPACE)
        yield hosts["laptop"], hosts["head"], hosts["worker"]


def trials(folder):
    journal = folder / JOURNAL
    return Search(folder).trials() if journal.exists() and b'"seed 0"' in journal.read_bytes() else []


def nodes(folder):
    return {seed["node"] for trial in trials(folder) for seed in trial.seeds}


def while_running(client, condition, what):
    def met():
        assert client.poll() is None, client.communicate()
        return condition()

    wait_for(met, what)


def send(client, number):
    """Signal a command and its children, as a terminal does."""
    for process in psutil.Process(client.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def mlflow_states(laptop):
    """The state of each run in the laptop's MLflow; nothing while the database is being created."""
    query = "sqlite3.connect('file:runs/mlflow.db?mode=ro', uri=True).execute('SELECT status FROM runs')"
    return laptop.start("python", "-c", f"import sqlite3; print(*(s for s, in {query}))").communicate()[0].split()


def test_a_search_from_ray_up_to_ray_down(hosts, tmp_path):
    laptop, head, worker = hosts
    here, there = laptop.path("runs/news"), head.path(f"{HOME}/runs/news")
    laptop.run("ray", "up", "--yes", CLUSTER_FILE)

    # The bare command finds the cluster. The files travel, and the worker needs none of them.
    client = laptop.start(*ENDLESS)
    while_running(client, lambda: nodes(there) == {head.address, worker.address}, "seeds from both nodes")
    while_running(client, lambda: "RUNNING" in mlflow_states(laptop), "MLflow to follow the search")
    assert not worker.path(f"{HOME}/shorttune/files").exists()

    # The laptop loses its network. Nothing falls back to a local run, and the job goes on.
    laptop.run("ip", "link", "set", "eth0", "down")
    send(client, signal.SIGKILL)
    launch = client.communicate()[1]
    assert f"Running on the cluster of {CLUSTER_FILE}" in launch and "`shorttune pull` fetches" in launch
    assert "is up but cannot be reached" in laptop.run(*ENDLESS, expect=1).stderr
    laptop.run("ip", "link", "set", "eth0", "up")
    laptop.run("shorttune", "pull", "--name", "news")
    assert nodes(here) == {head.address, worker.address}
    assert mlflow_states(laptop).count("RUNNING") == 1

    # The worker dies.
    worker.power_off()
    begun = len(trials(there))

    # Other options are refused. The same command attaches again, and keeps the local copy growing.
    assert "already running" in laptop.run(*SEARCH, expect=2).stderr
    log, pulled = tmp_path / "stderr", (here / JOURNAL).stat().st_size
    with log.open("w") as stderr:
        client = laptop.start(*ENDLESS, stderr=stderr)
    while_running(client, lambda: "Attached to the running job" in log.read_text(), "the command to attach")
    while_running(client, lambda: (here / JOURNAL).stat().st_size > pulled, "the local copy to grow")
    while_running(
        client, lambda: {trial.state for trial in trials(there)[:begun]} == {"complete"}, "the lost worker's trial"
    )

    # Ctrl-C stops the job, and a reachable budget then ends the search.
    send(client, signal.SIGINT)
    finish(client, expect=130)
    budget = len(trials(here)) + 1
    summary = json.loads(laptop.run(*SEARCH, "--trials", budget).stdout)
    assert summary["trials"] == {"complete": budget, "pruned": 0, "failed": 0}
    assert summary["seed_runs"] == budget * SEEDS
    assert (here / JOURNAL).read_bytes() == (there / JOURNAL).read_bytes()

    final = laptop.run("shorttune", "final", "--config", summary["best"]["propagate"]["config"], "--seeds", 2, "--json")
    record = json.loads(final.stdout)["record"]
    assert head.path(f"{HOME}/runs/{record}/{JOURNAL}").exists()
    assert list(laptop.path(f"runs/{record}").glob("*.npz"))

    # A family that only the laptop has reaches the head's worker, and the classifier is made here.
    shutil.copy(EXAMPLE_PLUGIN, laptop.path("mine.py"))
    mine = ("--plugin", "mine.py", "--model", "nearest-centroid", "--dataset", "my data/news.csv", "--encoder", "none")
    final = laptop.run("shorttune", "final", *mine, "--seeds", 1, "--save", "saved", "--json")
    assert head.path(f"{HOME}/runs/{json.loads(final.stdout)['record']}/{JOURNAL}").exists()
    assert laptop.path("saved/member-1.safetensors").exists()

    # That classifier travels as a teacher, and a student that the cluster has searched for is saved here.
    taught = ("--classifier", "saved", "--plugin", "mine.py", "--dataset", "my data/news.csv", "--trials", 1)
    distilled = json.loads(laptop.run("shorttune", "distill", *taught, "--save", "small", "--json").stdout)
    assert len(distilled["students"]) == len(list(head.path(f"{HOME}/runs/{distilled['record']}").glob("*.npz"))) == 2
    assert laptop.path("small/model.onnx").exists()

    laptop.run("ray", "down", "--yes", CLUSTER_FILE)
    assert "no cluster to pull from" in laptop.run("shorttune", "pull", expect=2).stderr
    exported = json.loads(laptop.run("shorttune", "export", "--name", "news", "--json").stdout)
    assert exported["params"] == summary["best"]["propagate"]["params"]
    states = mlflow_states(laptop)
    assert set(states) == {"FINISHED"} and len(states) > budget
