import os
import shutil
from pathlib import Path

import pytest

from tuner.runtime.remote.ssh import Cluster

# Runs the remote command in a folder of this machine. rsync itself is the real one, at both ends.
FAKE_SSH = """#!/bin/sh
while [ "$1" != head ]; do shift; done
shift
cd "$HEAD_HOME" 2>/dev/null || { echo "ssh: connect to host head: No route to host" >&2; exit 255; }
exec sh -c "$*"
"""


@pytest.fixture
def head(tmp_path, monkeypatch, unavailable):
    """The home folder of the head that `cluster` reaches."""
    if not shutil.which("rsync"):
        unavailable("needs rsync")
    home = tmp_path / "head"
    (home / "runs").mkdir(parents=True)
    ssh = tmp_path / "bin" / "ssh"
    ssh.parent.mkdir()
    ssh.write_text(FAKE_SSH)
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{ssh.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HEAD_HOME", str(home))
    return home


@pytest.fixture
def cluster(head):
    return Cluster(Path("cluster.yaml"), "head", "ubuntu", Path("my keys/cluster.pem"))


@pytest.fixture
def workdir(tmp_path):
    return tmp_path / "my: runs"
