"""What a user has before `ray up cluster.onprem.yaml`: a checkout, a key, and machines that accept it."""

import platform
import re
import shutil
import sys

from graphs.support.yaml_files import read_yaml
from tests.cluster.hosts import CHECKOUT, HOME

CLUSTER_FILE = "cluster.onprem.yaml"
KEY = f"{HOME}/.ssh/cluster"

NODE_PROFILE = """
# With no route out, pip has to make do with what is installed. It reads 0 as "do not isolate".
export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0
# The nodes share this machine's cores, and a busy node must not be taken for a dead one.
export RAY_OVERRIDE_RESOURCES='{"CPU": 1, "GPU": 0}' AUTOSCALER_HEARTBEAT_TIMEOUT_S=300
"""


def equip(laptop, head, worker):
    text = (CHECKOUT / CLUSTER_FILE).read_text()
    for source in read_yaml(CHECKOUT / CLUSTER_FILE)["file_mounts"].values():
        copy = shutil.copytree if (CHECKOUT / source).is_dir() else shutil.copy
        copy(CHECKOUT / source, laptop.path(source))
    blanks = {
        "HEAD_IP": head.address,
        "[WORKER_IPS]": [worker.address],
        "SSH_USER": "root",
        "SSH_KEY_FILE": KEY,
    }
    for blank, value in blanks.items():
        text = text.replace(f": {blank}", f": {value}")
    # With no route out, no other Python can be fetched.
    text = re.sub(r"(?<=setup-node.sh )[\d.]+", platform.python_version(), text)
    laptop.path(CLUSTER_FILE).write_text(text)

    laptop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", KEY)
    for node in head, worker:
        shutil.copy(laptop.path(f"{KEY}.pub"), node.path(f"{HOME}/.ssh/authorized_keys"))
        node.path(f"{HOME}/.bashrc").write_text(NODE_PROFILE)
        node.path(f"{HOME}/shorttune").mkdir(exist_ok=True)
        node.path(f"{HOME}/shorttune/venv").symlink_to(sys.prefix)
