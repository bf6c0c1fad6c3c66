"""Running a command on a cluster from the checkout: send its files, follow its job, fetch its results."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

from graphs.support import InputError, RunError, digest, path_digest, say
from tuner.experiment.provenance import training_code
from tuner.runtime.remote.copying import FOLLOW_SECONDS, catch_up, pull, push
from tuner.runtime.remote.ssh import Cluster
from tuner.store.workspace import Workspace

__all__ = ["run_remotely"]

# -P: a stray tuner.py in the head's home must not shadow the package.
_JOB = ("shorttune/venv/bin/python", "-P", "-m", "tuner.remote.job")


def run_remotely(
    cluster: Cluster, call: Mapping[str, Any], files: Sequence[Path], workspace: Workspace, record: str
) -> dict[str, Any]:
    """Make a call of `tuner.api` on the head as a Ray Job, or attach to it, and return or raise what it does.

    KeyboardInterrupt stops the job and fetches its results, and is then raised again.

    Args:
        call: The `function`, its `arguments`, and the `plugins` to load first.
        files: The user's files and folders. The job finds them in $TUNER_FILES, by base name.
        record: The folder, relative to the workdir, that the call writes. One job at a time may do so.
    """
    workdir, storage = workspace.workdir, workspace.storage
    if storage and "://" not in storage and not Path(storage).is_absolute():
        raise InputError(
            f"--storage {storage} would be a folder on the head's own disk. "
            "Give an s3:// address, or the absolute path of a folder that the head has mounted."
        )
    say(f"Running on {cluster}. The job outlives this connection; Ctrl-C stops it.")
    if not storage:
        say("Results are copied here while you stay attached. If you leave, `shorttune pull` fetches them.")
    if not (storage or cluster.keeps_disk):
        say(f"Pull before `ray down`: {cluster.file.name} turns cache_stopped_nodes off, so the head's disk goes too.")
    push(cluster, workdir, record)
    argv = ["work", json.dumps(call, sort_keys=True, default=os.fspath)]
    request = {"argv": argv, "files": _send(cluster, files), "code": training_code()}

    # The id of a final or an ablation depends on which resources the head has, so all of its kind are fetched.
    scope = record.rpartition("/")[0] or record
    update = partial(catch_up, cluster, workspace, scope)
    try:
        # A job writes to its --tracking-uri itself, and two writers at once would create runs twice.
        with _repeating(partial(pull, cluster, workdir, scope) if workspace.tracking_uri else update):
            done = cluster.run([*_JOB, "run", record, json.dumps(request), str(workdir)])
    except KeyboardInterrupt:
        say("Stopping the job.")
        cluster.run([*_JOB, "stop", record])
        update()
        raise
    if update():
        say(f"The cluster's results are in {workdir / scope}.")
    if done.returncode == 130:
        raise KeyboardInterrupt
    last_line = done.stdout.rstrip().rpartition("\n")[2]  # a chatty shell profile may print lines of its own
    answer: dict[str, Any] = json.loads(last_line) if last_line.startswith("{") else {}
    if done.returncode or not answer:
        error = InputError if done.returncode == 2 else RunError
        raise error(answer.get("error", "The job failed, for the reason above."))
    return answer


def _send(cluster: Cluster, files: Sequence[Path]) -> str:
    """Upload to a folder named after the contents, so that a running job's files never change under it."""
    by_name: dict[str, Path] = {}
    for path in map(Path.absolute, files):
        if not by_name.setdefault(path.name, path).samefile(path):
            raise InputError(f"{by_name[path.name]} and {path} would have the same name on the cluster. Rename one.")
    folder = f"shorttune/files/{digest({name: path_digest(path) for name, path in by_name.items()})}"
    if by_name:
        say(f"Sending {', '.join(by_name)}.")
        cluster.upload(list(by_name.values()), folder)
    return folder


@contextmanager
def _repeating(update: Callable[[], object]) -> Iterator[None]:
    """Keep the local copy close behind the job while the block runs."""
    done = Event()

    def repeat() -> None:
        while not done.wait(FOLLOW_SECONDS):
            try:
                update()
            except (InputError, RunError, OSError) as error:
                say(f"The local copy is falling behind. {error}")

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
