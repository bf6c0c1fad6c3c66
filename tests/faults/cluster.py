"""A Ray cluster on loopback, whose head has no CPU and whose nodes can be killed."""

import json
import secrets
import sys
from pathlib import Path

from tests.faults.lab import free_port, wait_for

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}


class Cluster:
    """With `node_types`, searches run as if on the head of a `ray up` cluster that may add such nodes."""

    def __init__(self, lab, **node_types):
        self.lab, port = lab, free_port()
        self.address = f"127.0.0.1:{port}"
        lab.env |= QUIET | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        # The file that `ray up` leaves on a head. Without it, a head asks which cloud it is on.
        home = lab.home if node_types else lab.folder / "head"
        home.mkdir(exist_ok=True)
        config = {"provider": {"type": "local"}, "available_node_types": node_types}
        (home / "ray_bootstrap_config.yaml").write_text(json.dumps(config))  # as Ray writes it
        self._start(
            "Ray runtime started",
            *(sys.executable, "-um", "ray.scripts.scripts", "start", "--head", "--block", "--no-monitor"),
            *("--node-ip-address=127.0.0.1", f"--port={port}", "--num-cpus=0", "--object-store-memory=100000000"),
            *("--include-dashboard=false", "--disable-usage-stats", "--dashboard-agent-listen-port=0"),
            *("--min-worker-port=0", "--max-worker-port=0", f"--ray-client-server-port={free_port()}"),
            HOME=str(home),
        )

    def report_group(self, **resources):
        """Tell the head of a kind of node that may be added, as KubeRay's autoscaler does."""
        script = f"""
from ray._raylet import GcsClient
from ray.core.generated.autoscaler_pb2 import ClusterConfig
config = ClusterConfig(node_group_configs=[dict(name="group", resources={resources}, max_count=2)])
GcsClient("{self.address}").report_cluster_config(config.SerializeToString())
"""
        self.lab.start(sys.executable, "-c", script).finish()

    def add_worker(self, cpus=1, gpus=0, **env):
        if gpus:
            env["CUDA_VISIBLE_DEVICES"] = "99"  # a logical GPU, even beside a real one
        script = Path(__file__).with_name("worker_node.py")
        return self._start("joined", sys.executable, "-Pu", script, self.address, cpus, gpus, **env)

    def _start(self, ready, *words, **env):
        """On a busy machine, a Ray node may give up on its own slow agent."""

        def attempt():
            node = self.lab.start(*words, **env)
            node.until(lambda: ready in node.output or "timed out during startup" in node.output, "the node's start")
            if ready in node.output:
                return node
            node.kill_all()
            return None

        return wait_for(attempt, "a node to start")
