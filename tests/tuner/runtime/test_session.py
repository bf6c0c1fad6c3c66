import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, ray
from tuner.runtime.session import ray_session
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with ray_session(None):
    print(ray.cluster_resources()["CPU"], ray.get(ray.remote(lambda: os.nice(0)).remote()) - os.nice(0))
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_private_ray_heeds_affinity_and_its_workers_keep_their_priority():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout.split() == ["1.0", "0"], done.stderr
