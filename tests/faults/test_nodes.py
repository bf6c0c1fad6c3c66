"""A search on a cluster whose nodes are late, lost, too small or out of date."""

import os
import shutil
import signal

import pytest

from tests.faults.audit import audit
from tests.faults.cluster import Cluster
from tests.faults.lab import CHECKOUT, free_port

pytestmark = pytest.mark.faults


def test_a_trial_outlives_its_node(lab):
    cluster = Cluster(lab)
    doomed = cluster.add_worker()
    driver = lab.search(3, "--address", cluster.address)
    caught = lab.catch_mid_trial(driver)
    doomed.kill_all()
    cluster.add_worker()
    output = driver.finish()
    assert f"Running on the Ray cluster at {cluster.address}: 1 CPUs" in output
    audit(lab, 3)
    pids = [seed["pid"] for seed in lab.seeds() if seed["trial"] == caught["trial"]]
    assert pids[0] == caught["pid"] != pids[-1]


def test_a_late_node_is_used_though_trials_are_shorter_than_a_workers_start(lab):
    lab.write_space(max_steps=10)
    cluster = Cluster(lab)
    cluster.add_worker()
    driver = lab.search(100_000, "--address", cluster.address, "--seeds", 1)
    driver.until(lab.seeds, "the first seed")
    cluster.add_worker()
    driver.until(lambda: len({seed["pid"] for seed in lab.seeds()}) == 2, "a seed from the late node", 1)


def test_it_waits_for_a_gpu_worker_and_runs_four_quarters_at_once(lab):
    cluster = Cluster(lab, gpu={"max_workers": 1, "resources": {"CPU": 6, "GPU": 1}})
    driver = lab.search(8, "--gpus-per-trial", 0.25, RAY_ADDRESS=cluster.address)
    driver.until_it_says("Waiting for a GPU worker")
    assert not lab.seeds()
    cluster.add_worker(cpus=6, gpus=1)  # CPUs for six, so that only the GPU can set the limit

    # Hold each worker at its first report, or a quick one could take the trials of one that is starting.
    held = set()

    def hold():
        for pid in {seed["pid"] for seed in lab.seeds()} - held:
            os.kill(pid, signal.SIGSTOP)
            held.add(pid)
        return len(held) >= 4

    driver.until(hold, "four workers reported")
    for pid in held:
        os.kill(pid, signal.SIGCONT)
    assert "Each run reserves 1 CPU and 0.25 GPU" in driver.finish()
    audit(lab, 8)
    spans = [(seed["started"], seed["started"] + seed["seconds"]) for seed in lab.seeds()]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 4


def test_a_request_that_no_node_can_meet_is_refused(lab):
    cluster = Cluster(lab)
    cluster.report_group(CPU=4)
    output = lab.search(3, "--address", cluster.address, "--gpus-per-trial", 0.5).finish(2)
    assert "No node can run a trial that needs 1 CPU and 0.5 GPU" in output
    assert "4 CPUs with 0 GPUs" in output
    audit(lab, 0)


def test_a_worker_with_other_code_is_detected(lab):
    other = lab.folder / "other"
    for package in ("graphs", "model", "tuner"):
        shutil.copytree(CHECKOUT / package, other / package)
    with (other / "model" / "nn" / "losses.py").open("a") as file:
        file.write("CHANGED = True\n")
    cluster = Cluster(lab)
    cluster.add_worker(PYTHONPATH=str(other))
    assert "runs other shorttune code" in lab.search(3, "--address", cluster.address).finish(1)
    assert not lab.seeds()


def test_an_unreachable_cluster_is_an_error_and_not_a_local_run(lab, cli):
    address = f"127.0.0.1:{free_port()}"
    result = cli("search", *lab.flags(3), "--address", address)
    assert result.code == 1
    assert f"The Ray cluster at {address} cannot be joined" in result.err
    audit(lab, 0)
