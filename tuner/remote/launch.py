"""Running a command on a cluster from the checkout: send its files, follow its job, fetch its results."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from graphs.errors import InputError
from graphs.storage import digest, path_digest
from tuner.remote.records import FOLLOW_SECONDS, pull, push
from tuner.remote.ssh import Cluster

__all__ = ["run_remotely"]

logger = logging.getLogger(__name__)

# -P: a stray model.py in the head's home must not shadow the package.
_JOB = ("shorttune/venv/bin/python", "-P", "-m", "tuner.remote.job")


def run_remotely(
    cluster: Cluster, command: str, argv: list[str], *, files: Sequence[Path], workdir: Path, record: str
) -> int:
    """Run `shorttune COMMAND ARGV` on the head as a Ray Job, or attach to it, and return its exit code.

    Args:
        files: The user's files and folders. The job finds them in $TUNER_FILES, by base name.
        record: The folder, relative to `workdir`, that the command writes. One job at a time may do so.
    """
    logger.info("Running on %s. The job outlives this connection; Ctrl-C stops it.", cluster)
    if not any(argument.partition("=")[0] == "--storage" for argument in argv):
        logger.info(
            "Results are copied here while you stay attached. If you leave, run `shorttune pull` before "
            "`ray down`, or they may be lost with the head; --storage URI keeps a copy elsewhere."
        )
    push(cluster, workdir, record)
    job = {"record": record, "workdir": str(workdir)}
    start = {**job, "argv": [command, *argv], "files": _send(cluster, files)}
    try:
        with _following(cluster, workdir, record):
            code = cluster.run([*_JOB, json.dumps(start)])
    except KeyboardInterrupt:
        logger.info("Stopping the job. Run the same command again to resume.")
        cluster.run([*_JOB, json.dumps(job)])
        code = 130
    if _fetch(cluster, workdir, record):
        logger.info("The results are in %s.", workdir / record)
    return code


def _send(cluster: Cluster, files: Sequence[Path]) -> str:
    """Upload to a folder named after the contents, so that a running job's files never change under it."""
    by_name: dict[str, Path] = {}
    for path in map(Path.absolute, files):
        if not by_name.setdefault(path.name, path).samefile(path):
            raise InputError(f"{by_name[path.name]} and {path} would have the same name on the cluster. Rename one.")
    folder = f"shorttune/files/{digest({name: path_digest(path) for name, path in by_name.items()})}"
    if by_name:
        logger.info("Sending %s.", ", ".join(by_name))
        cluster.upload(list(by_name.values()), folder)
    return folder


def _fetch(cluster: Cluster, workdir: Path, record: str) -> list[Path]:
    return pull(cluster, workdir, record)


@contextmanager
def _following(cluster: Cluster, workdir: Path, record: str) -> Iterator[None]:
    """Keep the local record and MLflow close behind the job while the block runs."""
    done = Event()

    def follow() -> None:
        while not done.wait(FOLLOW_SECONDS):
            try:
                _fetch(cluster, workdir, record)
            except InputError as error:
                logger.warning("The local copy is falling behind. %s", error)

    thread = Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
