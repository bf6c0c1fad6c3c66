"""These fail when a library moves what we reach for. tests/faults and test_mlflow.py show each at work."""

import os
import re
from pathlib import Path

import ray

from tests.faults.lab import wait_for
from tuner import internals
from tuner.runtime.session import ray_session


def test_ray_keeps_loopback_only_while_it_is_asked_to(monkeypatch):
    from ray._private import services

    monkeypatch.setattr(ray._private.worker, "_global_node", None)
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda _: "192.0.2.1")
    with internals.ray_on_loopback():
        assert services.resolve_ip_for_localhost("127.0.0.1") == "127.0.0.1"
    assert services.resolve_ip_for_localhost("127.0.0.1") == "192.0.2.1"


def test_a_ray_without_an_autoscaler_reports_no_groups(ray_cluster):
    assert internals.autoscaler_groups() == []


def test_rays_notice_of_a_dead_worker_stays_out_of_the_result(ray_cluster, capsys):
    printed = {"out": "", "err": ""}

    def has_noticed():
        out, err = capsys.readouterr()
        printed.update(out=printed["out"] + out, err=printed["err"] + err)
        return "A worker died" in printed["out"] + printed["err"]

    with ray_session(None):
        ray.remote(max_retries=0)(lambda: os._exit(1)).remote()
        wait_for(has_noticed, "Ray's notice")
    assert printed["out"] == ""


def test_no_other_module_reaches_into_a_library():
    reach = re.compile(r"\bray\._[a-z]|controller\._|unittest\.mock|sqlite3|mlflow\.(store|utils)")
    sources = Path(internals.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if reach.search(path.read_text(encoding="utf-8"))] == ["internals.py"]
