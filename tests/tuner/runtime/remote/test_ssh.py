from pathlib import Path

import pytest

from graphs.support import InputError, write_text
from tuner.runtime.remote.copying import pull
from tuner.runtime.remote.launch import run_remotely
from tuner.runtime.remote.ssh import Cluster
from tuner.store.workspace import Workspace


@pytest.mark.parametrize(
    ("present", "message"), [("ssh", "`rsync`.*apt install rsync"), ("rsync", "`ssh`.*apt install openssh-client")]
)
def test_a_missing_program_is_named_with_its_remedy_before_a_job_starts(tmp_path, monkeypatch, present, message):
    program, trace = tmp_path / "bin" / present, tmp_path / "was-run"
    write_text(program, f"#!/bin/sh\n: >'{trace}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    cluster = Cluster(Path("cluster.yaml"), "head", "ubuntu")
    with pytest.raises(InputError, match=message):
        run_remotely(cluster, {}, [], Workspace(tmp_path / "runs"), "news")
    with pytest.raises(InputError, match=message):
        pull(cluster, tmp_path / "runs", None)
    assert not trace.exists()
