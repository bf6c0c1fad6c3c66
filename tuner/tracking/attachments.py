"""Files attached to MLflow runs."""

import sqlite3
from contextlib import closing

from graphs.errors import first_line
from graphs.progress import say
from tuner.journal import Journal
from tuner.searching.record import Search
from tuner.tracking.tracker import Tracker
from tuner.workspace import Workspace

__all__ = ["attach_report", "follow_workdir"]


def attach_report(workspace: Workspace, search: Search, page: str) -> str | None:
    """Attach the page to the search's parent run, and return that run's id. If MLflow fails, say so."""
    tracker = Tracker(workspace)
    try:
        follow_workdir(workspace)
        # A driver remembers which runs it has made, so a second writer would cause doubles.
        if Journal(search.folder).has_driver():
            run_id = tracker.find(search.spec.corpus, search.spec.id)
        else:
            run_id = tracker.sync(search.folder, running=False)
        if run_id:
            tracker.client.log_text(run_id, page, "report.html")
            return run_id
        reason = "it has no run for this search yet"
    except Exception as error:  # MLflow's stores raise many unrelated types
        reason = first_line(error)
    say(f"The report is not attached in MLflow ({reason}). Run this command again to attach it.")
    return None


def follow_workdir(workspace: Workspace) -> None:
    """Point a moved or copied workdir's database at its own files.

    MLflow stores their absolute address and has no call to change it.
    """
    database = workspace.workdir.resolve() / "mlflow.db"
    if workspace.mlflow_uri != f"sqlite:///{database}" or not database.exists():
        return
    here = workspace.mlflow_files
    ours = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for (old,) in set(connection.execute(ours, (f"file:%/{here.rpartition('/')[2]}",))) - {(here,)}:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, here))
