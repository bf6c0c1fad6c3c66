"""The MLflow server goes down, the disk fills up, or the machine is lost with its workdir."""

import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.faults.audit import audit, mlflow_runs
from tests.faults.lab import SEEDS, answers, free_port
from tuner.store.journal import Journal

pytestmark = pytest.mark.faults


def start_mlflow(lab, port):
    server = lab.start(
        *(sys.executable, "-m", "mlflow", "server", "--backend-store-uri", f"sqlite:///{lab.folder / 'server.db'}"),
        *("--host", "127.0.0.1", "--port", port, "--workers", 1),
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    )
    server.until(lambda: answers(port), "MLflow listened")
    return server


def test_training_goes_on_while_the_mlflow_server_is_down(lab):
    port = free_port()
    uri, server = f"http://127.0.0.1:{port}", start_mlflow(lab, port)
    driver = lab.search(8, "--tracking-uri", uri, "--max-concurrent", 1)
    worker = lab.catch_mid_trial(driver)["pid"]
    driver.until(lambda: mlflow_runs(lab, uri)[1], "MLflow's first run", 0.5)

    server.kill_all()
    target = len(lab.seeds()) + 2 * SEEDS
    os.kill(worker, signal.SIGCONT)
    driver.until(lambda: len(lab.seeds()) >= target, "trials ended during the outage")
    os.kill(worker, signal.SIGSTOP)  # so that the search outlasts the server's start
    driver.until_it_says("MLflow is behind the journal")

    start_mlflow(lab, port)
    driver.until_it_says("MLflow has caught up")
    assert sum(run.info.status == "FINISHED" for run in mlflow_runs(lab, uri)[1]) >= 2
    os.kill(worker, signal.SIGCONT)
    driver.finish()
    audit(lab, 8, uri=uri)
    assert not [*lab.folder.rglob("mlflow.db"), *lab.folder.rglob("mlruns")]


@pytest.fixture
def small_disk(lab, unavailable):
    lab.workdir.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", lab.workdir]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        unavailable("needs root, to mount a small disk")
    yield
    subprocess.run(["umount", "--lazy", lab.workdir], check=True)


def test_a_full_disk_is_reported_and_the_search_resumes(lab, small_disk):
    driver = lab.search(8, "--max-concurrent", 1)
    worker = lab.catch_mid_trial(driver)["pid"]
    ballast = lab.workdir / "ballast"
    driver.until(lambda: (lab.workdir / "mlflow.db").exists() and mlflow_runs(lab)[1], "MLflow's first run", 0.5)
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        ballast.write_bytes(bytes(2**23))
    os.kill(worker, signal.SIGCONT)
    assert "error: The disk is full" in driver.finish(1)

    kept = lab.journal().whole_lines()
    ballast.unlink()
    lab.search(8, "--max-concurrent", 1).finish()
    audit(lab, 8, kept=kept)


def test_a_new_workdir_resumes_from_storage(lab):
    storage = lab.folder / "storage"
    flags = ("--storage", storage, "--max-concurrent", 1)
    driver = lab.search(4, *flags)
    lab.catch_mid_trial(driver, lambda seed: seed["trial"] > 0)
    kept = lab.journal().whole_lines()
    driver.until(lambda: Journal(storage / "news").whole_lines().startswith(kept), "the copy caught up")
    driver.kill_all()
    shutil.rmtree(lab.workdir)

    assert "Restored" in lab.search(4, *flags).finish()
    audit(lab, 4, kept=kept)
    assert Journal(storage / "news").whole_lines() == lab.journal().whole_lines()
