"""Open MLflow, and its database if that is a file, without leaving a trace in the caller's process."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphs.support import InputError, atomic_path, first_line, say
from graphs.support.process import environment
from tuner.internals import databricks_user, is_sound_database, move_mlflow_files
from tuner.store.workspace import Workspace, sqlite_uri

__all__ = ["QUIET_MLFLOW", "despite_outage", "experiment_name", "open_client", "quietly"]

QUIET_MLFLOW = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_CONFIGURE_LOGGING": "false"}
# A server that is down is tried again later, which beats waiting for it now.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
_SQLITE = "sqlite:///"
_environment_lock = threading.RLock()


@contextmanager
def quietly() -> Iterator[None]:
    """Call MLflow inside this. It takes its settings from the environment alone."""
    impatient = {name: os.environ.get(name, default) for name, default in _IMPATIENT.items()}
    with _environment_lock, environment(QUIET_MLFLOW | impatient):
        yield


@quietly()
def open_client(workspace: Workspace) -> Any:
    """An `MlflowClient` that calls nothing but the tracking URI. Hold the workdir's lock while it opens."""
    from mlflow import MlflowClient

    uri = workspace.mlflow_uri
    if uri == sqlite_uri(workspace.mlflow_database) and workspace.mlflow_database.exists():
        _repair(workspace.mlflow_database, workspace.mlflow_files)
    if uri.startswith(_SQLITE) and "?" not in uri:  # with options, the URI is more than a path
        _create_database(Path(unquote(uri.removeprefix(_SQLITE))))
    return MlflowClient(uri)


def experiment_name(workspace: Workspace, dataset: str) -> str:
    """Where a dataset's runs go. Databricks takes only paths, and no folder but the user's own is private."""
    name = workspace.experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or dataset
    if workspace.mlflow_uri.startswith("databricks") and not name.startswith("/"):
        return f"/Users/{_databricks_user(workspace.mlflow_uri)}/{name}"
    return name


@cache
@quietly()
def _databricks_user(uri: str) -> str:
    return databricks_user(uri)


@contextmanager
def despite_outage(what: str, remedy: str) -> Iterator[None]:
    """Say that MLflow failed, and go on: the results themselves are safe."""
    try:
        yield
    except Exception as error:  # its servers, buckets and databases raise many unrelated types
        say(f"{what} ({first_line(error)}). {remedy}")


def _repair(database: Path, files: str) -> None:
    """Put a damaged database aside, as the journals can rebuild it, or update the paths in a moved one."""
    if not os.access(database, os.W_OK):
        raise InputError(f"{database} is read-only. Make it writable, or give another --tracking-uri.")
    if is_sound_database(database):
        return move_mlflow_files(database, files)
    aside = database.rename(database.with_name(f"mlflow.damaged-{uuid.uuid4().hex[:6]}.db"))
    return say(f"{database} was damaged, and is now {aside.name}. `shorttune ui` rebuilds all runs from the journals.")


def _create_database(path: Path) -> None:
    """Create it under another name: MLflow can never open a database whose creation was cut short."""
    from mlflow import MlflowClient

    if not path.exists():
        with atomic_path(path) as scratch:
            MlflowClient(sqlite_uri(scratch))
