"""`predict` on a large file, while its nodes are lost or it is stopped."""

import random
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.faults.cluster import Cluster
from tests.faults.lab import free_port, wait_for
from tests.support import FILLER, TOPICS, made_up_rows, write_csv

pytestmark = pytest.mark.faults

ROWS = 100_000


@pytest.fixture(scope="module")
def job(tmp_path_factory, cli):
    """A classifier, a large file, and what one process makes of them."""
    folder = tmp_path_factory.mktemp("job")
    classifier = folder / "classifier"
    dataset = write_csv(folder / "news.csv", made_up_rows())
    assert cli("fit", "--dataset", dataset, "--encoder", "none", "--save", classifier).code == 0
    words = " ".join([*TOPICS.values(), FILLER]).split()
    rng = random.Random(0)
    rows = [(row, " ".join(rng.choices(words, k=row % 7))) for row in range(ROWS)]
    flags = ("--input", write_csv(folder / "large.csv", rows, ("id", "text")), "--top", 2, "--abstain", 0.05)
    alone = folder / "alone.csv"
    assert cli("predict", "--classifier", classifier, *flags, "-o", alone, "--json").json["rows"] == ROWS
    return SimpleNamespace(classifier=classifier, flags=flags, expected=alone.read_bytes())


def predict(lab, job, *flags):
    shutil.copytree(job.classifier, lab.folder / "classifier")
    (lab.folder / "out").mkdir()
    command = (sys.executable, "-m", "tuner.predict", "--classifier", "classifier", "-o", "out/labelled.csv")
    return lab.start(*command, *job.flags, *flags)


def share_written(lab, job):
    return sum(path.stat().st_size for path in (lab.folder / "out").iterdir()) / len(job.expected)


def shipped_folders(lab):
    return list(Path(lab.env["TMPDIR"]).glob(".shorttune-*"))


def task_workers(node):
    """Ray names them as it does the agents, which live as long as the node."""
    family = node.family()
    titles = [process.info["name"] for process in psutil.process_iter(["name"]) if process in family]
    return [title for title in titles if title.startswith("ray::") and not title.endswith("Agent")]


def test_the_whole_file_comes_in_order_though_its_only_node_is_lost(lab, job):
    cluster = Cluster(lab)
    doomed = cluster.add_worker(TMPDIR=str(lab.folder))
    driver = predict(lab, job, "--address", cluster.address)
    driver.until(lambda: share_written(lab, job) > 0.4, "half of the rows")
    doomed.kill_all()
    assert share_written(lab, job) < 0.9
    shutil.rmtree(lab.folder / "classifier")  # the next node can get it only through Ray
    survivor = cluster.add_worker()
    driver.until(lambda: task_workers(survivor), "a worker on the next node")
    assert f"Wrote {ROWS:,} rows" in driver.finish()
    assert (lab.folder / "out" / "labelled.csv").read_bytes() == job.expected
    assert not shipped_folders(lab)
    wait_for(lambda: not task_workers(survivor), "the workers to end")


def test_ctrl_c_ends_the_wait_for_a_node_and_leaves_nothing(lab, job):
    cluster = Cluster(lab, cpu={"max_workers": 1, "resources": {"CPU": 1}})
    driver = predict(lab, job, "--address", cluster.address)
    driver.until_it_says("Waiting for a node with 1 CPU")
    driver.process.send_signal(signal.SIGINT)
    assert driver.finish(130).endswith("Interrupted.\n")
    assert not list((lab.folder / "out").iterdir())


def test_an_unreachable_cluster_is_an_error_and_not_a_local_run(job, cli, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    result = cli("predict", "--classifier", job.classifier, *job.flags, "-o", tmp_path / "o.csv", "--address", address)
    assert result.code == 1
    assert f"The Ray cluster at {address} cannot be joined" in result.err and "drop --address" in result.err
    assert not list(tmp_path.iterdir())
