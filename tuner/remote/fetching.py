"""Bringing a workspace here up to date with a cluster: first its journals, then MLflow."""

from pathlib import Path

from graphs.errors import first_line
from graphs.progress import say
from tuner.remote.records import pull, running_records
from tuner.remote.ssh import Cluster
from tuner.workspace import Workspace

__all__ = ["FOLLOW_SECONDS", "fetch"]

FOLLOW_SECONDS = 15


def fetch(cluster: Cluster, workspace: Workspace, name: str | None) -> list[Path]:
    """Pull the records under `name`, or all of them, and show them in MLflow as running or ended."""
    running = {workspace.workdir / record for record in running_records(cluster)}
    pulled = pull(cluster, workspace.workdir, name)
    if pulled:
        from tuner.tracking import Tracker

        tracker = Tracker(workspace)
        try:
            for folder in pulled:
                tracker.sync(folder, running=folder in running)
        except Exception as error:  # any outage of a server or disk; the results themselves are safe
            say(f"MLflow is behind the journals ({first_line(error)}). `shorttune pull` or `shorttune ui` tries again.")
    return pulled
