"""Every reach into the private state of another library. None has a public way, and each has a test."""

import sqlite3
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

__all__ = [
    "autoscaler_groups",
    "databricks_user",
    "is_sound_database",
    "kill_actors",
    "move_mlflow_files",
    "ray_notices_on_stderr",
    "ray_on_loopback",
    "stop_datasets",
]

_LOCATIONS = {"experiments": "artifact_location", "runs": "artifact_uri", "logged_models": "artifact_location"}


@contextmanager
def ray_on_loopback() -> Iterator[None]:
    """Stop `ray.init` from swapping 127.0.0.1 for the machine's own address.

    Ray's public switch is a variable that it reads once, on import, and would then bar joining a cluster.
    """
    from ray._private import ray_constants

    before = ray_constants.ENABLE_RAY_CLUSTER
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


@contextmanager
def ray_notices_on_stderr() -> Iterator[None]:
    """Ray reports a lost node or worker on stdout, where it would land in a command's JSON or CSV."""
    from ray._private import worker

    before = worker.print_to_stdstream

    def print_to_stderr(data: dict[str, Any], ignore_prefix: bool) -> None:
        before(data | {"is_err": True}, ignore_prefix)

    worker.print_to_stdstream = print_to_stderr
    try:
        yield
    finally:
        worker.print_to_stdstream = before


def autoscaler_groups() -> list[tuple[dict[str, float], int]]:
    """The resources and greatest number of each kind of node that an autoscaler, such as KubeRay's, has reported."""
    from ray._private.state import state

    reported = state.get_cluster_config()
    groups = reported.node_group_configs if reported else []
    return [(dict(group.resources), sys.maxsize if group.max_count < 0 else group.max_count) for group in groups]


def kill_actors(trials: Iterable[Any]) -> None:
    """End the workers of these trials of Tune's now. Tune itself would wait a quarter of a minute for a busy one."""
    import ray

    for trial in trials:
        if trial.temporary_state.ray_actor:
            ray.kill(trial.temporary_state.ray_actor)


def stop_datasets(name: str) -> None:
    """Cancel the tasks of Ray Data's datasets of this name, which other threads are reading.

    A dataset learns of its executor only with its first block, and without a node that never comes.
    """
    from ray.data._internal.execution.streaming_executor import StreamingExecutor

    for thread in threading.enumerate():
        if isinstance(thread, StreamingExecutor) and name in thread.name:
            thread.shutdown(force=False)


def move_mlflow_files(database: Path, address: str) -> None:
    """Point an MLflow database at the new address of its folder of files. MLflow has no call for that."""
    from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

    _artifact_repos_cache.clear()  # it keeps each run's address by the run's id, which a copied workdir shares
    ours = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for (old,) in set(connection.execute(ours, (f"file:%/{address.rpartition('/')[2]}",))) - {(address,)}:
            for table, column in _LOCATIONS.items():
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, address))


def is_sound_database(database: Path) -> bool:
    """Whether SQLite finds MLflow's database whole."""
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        try:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                return False
            raise


def databricks_user(uri: str) -> str:
    """The name of the user as whom MLflow reaches this workspace."""
    from mlflow.utils.databricks_utils import get_databricks_host_creds
    from mlflow.utils.rest_utils import http_request_safe

    answer = http_request_safe(get_databricks_host_creds(uri), "/api/2.0/preview/scim/v2/Me", "GET")
    return str(answer.json()["userName"])
