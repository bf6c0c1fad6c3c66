"""Two workers encode a search's texts, with encoders that only the head has."""

import json
import re
import secrets
import shutil
import subprocess

import numpy as np
import pytest

from graphs.resources.encoding import encode
from graphs.views import vector_cache
from tests.cluster.hosts import CHECKOUT, HOME, finish, network, wait_for
from tests.mock_hub import WORDS, tiny_encoder
from tests.support import made_up_rows, write_csv
from tuner.store.searches import Search

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

TEXTS = 5000  # about 36 chunks
SETTINGS = {
    "PYTHONPATH": CHECKOUT,
    "TUNER_CACHE": "/tmp/cache",
    "OMP_NUM_THREADS": 1,
    "RAY_USAGE_STATS_ENABLED": 0,
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_worker_niceness": 0,
}
ENV = ("env", *(f"{name}={value}" for name, value in SETTINGS.items()))
# These are appended to the hosts' code. They let the test see and hold each step, so that nothing depends on timing.
GATES = {
    "graphs/resources/encoding.py": """
def _gated(self, loaded, texts, run=Encoding.run):
    import os, time
    name = os.path.basename(self.encoder)
    with open(f"/tmp/chunks-{name}", "a") as log:
        log.write(".")
    while os.path.exists(f"/tmp/hold-{name}"):
        time.sleep(0.05)
    time.sleep(0.3)
    return run(self, loaded, texts)
Encoding.run = _gated
""",
    "model/families/ridge/solver.py": """
def solve(*arguments, solve=solve, passed=[]):
    import os, time
    while os.path.exists("/tmp/hold-second-seed") and passed:
        time.sleep(0.05)
    passed += [1] * os.path.exists("/tmp/hold-second-seed")
    return solve(*arguments)
""",
}


@pytest.fixture
def hosts():
    with network(["head", "worker", "other"]) as hosts:
        for host in hosts.values():
            for package in ("graphs", "model", "tuner", "search_spaces"):
                shutil.copytree(CHECKOUT / package, host.path(package))
            for name, gate in GATES.items():
                host.path(name).write_text(host.path(name).read_text() + gate)
        head, *workers = hosts.values()
        head.path(f"{HOME}/ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        start(head, "--head", "--num-cpus=0", "--include-dashboard=false", "--no-monitor", "--disable-usage-stats")
        for worker in workers:
            start(worker, f"--address={head.address}:6379", "--num-cpus=1")
        yield head, workers


def start(host, *flags):
    words = (*ENV, "ray", "start", f"--node-ip-address={host.address}", "--object-store-memory=200000000", *flags)
    # On a busy machine, a node may give up on its own slow agent.
    assert any(host.start(*words, stdout=subprocess.DEVNULL, stderr=None).wait() == 0 for _ in range(3))


def chunks(host, encoder):
    log = host.path(f"/tmp/chunks-{encoder}")
    return len(log.read_text()) if log.exists() else 0


def test_workers_share_the_encoding_while_trials_run_and_one_may_die(hosts, tmp_path, monkeypatch):
    head, workers = hosts
    rng = np.random.default_rng(0)
    rows = made_up_rows(20) + [(" ".join(rng.choice(WORDS[5:], 18)), "") for _ in range(TEXTS)]
    write_csv(head.path("news.csv"), rows)
    for seed, name in enumerate("ab"):
        shutil.copytree(tiny_encoder(tmp_path / name, seed), head.path(f"/tmp/{name}"))
        for worker in workers:
            worker.path(f"/tmp/hold-{name}").touch()
    head.path("space.yaml").write_text("{encoders: [{name: /tmp/a}, {name: /tmp/b}], blend: true, ridge: default}")
    flags = ("--dataset", "news.csv", "--space", "space.yaml", "--seeds", 2, "--trials", 1, "--json")
    driver = head.start(*ENV, "python", "-m", "tuner.search", *flags, "--address", f"{head.address}:6379")

    def until(condition, what):
        wait_for(lambda: condition() or driver.poll() is not None, what)
        assert driver.poll() is None, driver.communicate()

    until(lambda: all(chunks(worker, "a") for worker in workers), "both workers to have the first encoder")
    head.path("/tmp/hold-second-seed").touch()
    for worker in workers:
        worker.path("/tmp/hold-a").unlink()

    until(lambda: all(chunks(worker, "b") for worker in workers), "both workers to have the second encoder")
    (running,) = (trial for trial in Search(head.path("runs/news")).trials() if trial.state == "running")
    assert (running.params["encoder"], running.is_preview, len(running.seeds)) == ("/tmp/a", False, 1)
    head.path("/tmp/hold-second-seed").unlink()

    survivor, doomed = workers
    doomed.path("/tmp/hold-b").unlink()
    until(lambda: chunks(doomed, "b") >= 15, "half of the second pass")
    doomed.power_off()
    survivor.path("/tmp/hold-b").unlink()
    done = finish(driver)

    first, second = (
        {node: int(count.replace(",", "")) for count, node in re.findall(r"([\d,]+) on ([\d.]+\d)", line)}
        for line in done.stderr.splitlines()
        if line.startswith("Encoded by node")
    )
    assert first.keys() == second.keys() == {worker.address for worker in workers}
    assert min(first.values()) > 0.3 * TEXTS
    assert sum(first.values()) == sum(second.values()) >= TEXTS
    assert done.stderr.count("Running on") == 1
    assert json.loads(done.stdout)["trials"]["failed"] == 0
    assert not survivor.path("/tmp/cache").exists()

    texts = [text for text, label in rows if not label]
    shutil.copytree(head.path("/tmp/cache"), tmp_path / "cache")
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(vector_cache, "encode_chunks")  # so that they can only come from the head's cache
    for name in "ab":
        theirs = vector_cache.text_vectors(str(tmp_path / name), "", texts)
        # In bfloat16 a vector depends a little on its batch, and the labelled texts have shifted the batches.
        ours = encode(str(tmp_path / name), texts, "texts")
        np.testing.assert_allclose(theirs, ours, atol=0.02)
        assert np.median(np.abs(theirs[1:] - ours[:-1]).max(axis=1)) > 0.04  # another text's vector would show
