"""Which cluster, if any, `ray up` has started from this checkout.

`ray up` leaves its traces in the temporary folder, which a reboot empties. So once a cluster has been
seen up, a note in the user's home stands in for them until the cluster is seen down.
"""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphs.support import InputError, digest, write_text
from graphs.support.yaml_files import read_yaml
from tuner.runtime.remote.aws import is_true, running_head
from tuner.runtime.remote.ssh import Cluster

__all__ = ["find_cluster", "on_head"]

_Config = dict[str, Any]


def find_cluster(cluster_file: Path | None) -> Cluster | None:
    """The running cluster of `cluster_file`, or of any `cluster*.yaml` of the checkout we are in.

    A cluster that does not answer is still returned, and raises `UnreachableError` when it is used.
    """
    clusters = list(filter(None, map(_locate, [cluster_file] if cluster_file else _checkout_files())))
    if len(clusters) > 1:
        files = " and ".join(cluster.file.name for cluster in clusters)
        raise InputError(f"The clusters of {files} are up. Choose one with --cluster FILE, or add --local.")
    return clusters[0] if clusters else None


def on_head() -> bool:
    """Whether this machine is the head of a cluster that `ray up` started and `ray down` has not ended."""
    configured = (Path.home() / "ray_bootstrap_config.yaml").exists()
    return configured and (_ray_folder() / "ray_current_cluster").exists()


def _checkout_files() -> list[Path]:
    for folder in Path.cwd(), *Path.cwd().parents:
        if (folder / "scripts" / "setup-node.sh").exists():
            return sorted([*folder.glob("cluster.yaml"), *folder.glob("cluster.*.yaml")])
    return []


def _locate(file: Path) -> Cluster | None:
    config = _read(file)
    note = Path.home() / ".shorttune" / "clusters" / _identity(config)
    locate = _on_premise if config["provider"]["type"] == "local" else _in_cloud
    cluster = locate(file, config, note.exists())
    if cluster:
        write_text(note, f"{cluster}\n")
    elif note.exists():
        note.unlink()
    return cluster


def _read(file: Path) -> _Config:
    try:
        config = read_yaml(file)
    except InputError as error:
        raise InputError(f"Cannot read the cluster file. {error}\nWith --local it is not needed.") from error
    match config:
        case {"cluster_name": str(), "provider": {"type": str()}, "auth": {"ssh_user": str()}}:
            return config
    raise InputError(
        f"{file} lacks one of cluster_name, provider.type and auth.ssh_user. "
        "Start from a copy of cluster.yaml or cluster.onprem.yaml."
    )


def _identity(config: _Config) -> str:
    return digest(config["cluster_name"], *map(config["provider"].get, ("type", "region", "head_ip")))


def _on_premise(file: Path, config: _Config, seen_up: bool) -> Cluster | None:
    provider = config["provider"]
    head = _launcher_state(_ray_folder() / f"cluster-{config['cluster_name']}.state").get(provider.get("head_ip"), {})
    if head.get("teardown_complete") or not (seen_up or head.get("state") == "running"):
        return None
    return _cluster(file, config["auth"], provider.get("external_head_ip") or provider["head_ip"])


def _in_cloud(file: Path, config: _Config, seen_up: bool) -> Cluster | None:
    launched = (_launcher_state(path).get("config") for path in Path(tempfile.gettempdir()).glob("ray-config-*"))
    if not (seen_up or any(other and _identity(other) == _identity(config) for other in launched)):
        return None
    kind = config["provider"]["type"]
    if kind != "aws":
        raise InputError(
            f"{file} uses the provider {kind!r}; only 'aws' and 'local' work from here. "
            f"Run the command on the head (`ray attach {file}`), or add --local."
        )
    head = running_head(file, config)
    if head is None:
        return None
    # Ray names the key's file after the key. AWS reuses addresses, so the host is known by its id.
    auth = {"ssh_private_key": f"~/.ssh/{head.get('KeyName')}.pem"} | config["auth"]
    cluster = _cluster(file, auth, head["Address"], f"HostKeyAlias={head['InstanceId']}")
    return replace(cluster, keeps_disk=is_true(config["provider"].get("cache_stopped_nodes", True)))


def _cluster(file: Path, auth: _Config, host: str, *ssh_options: str) -> Cluster:
    key = auth.get("ssh_private_key")
    if proxy := auth.get("ssh_proxy_command"):
        ssh_options += (f"ProxyCommand={proxy}",)
    return Cluster(file, host, auth["ssh_user"], Path(key).expanduser() if key else None, ssh_options)


def _launcher_state(path: Path) -> _Config:
    """One of the launcher's JSON files; empty if it is missing or another user's."""
    with suppress(FileNotFoundError, PermissionError, json.JSONDecodeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _ray_folder() -> Path:
    """Ray's temporary folder, found as Ray finds it, without the second that importing Ray takes."""
    tmpdir = os.environ.get("TMPDIR") if os.uname().sysname == "Linux" else None
    return Path(os.environ.get("RAY_TMPDIR") or tmpdir or "/tmp") / "ray"
