"""Running a command on a cluster from the checkout: send its files, follow its job, fetch its results."""

import json
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread

from graphs.errors import InputError
from graphs.progress import say
from graphs.storage import digest, path_digest
from tuner import flags
from tuner.errors import RunError
from tuner.provenance import training_code
from tuner.remote.fetching import FOLLOW_SECONDS, fetch
from tuner.remote.records import pull, push
from tuner.remote.ssh import Cluster
from tuner.workspace import Workspace

__all__ = ["run_remotely"]

# -P: a stray tuner.py in the head's home must not shadow the package.
_JOB = ("shorttune/venv/bin/python", "-P", "-m", "tuner.remote.job")


def run_remotely(
    cluster: Cluster, command: str, argv: list[str], *, files: Sequence[Path], workdir: Path, record: str
) -> int:
    """Run `shorttune COMMAND ARGV` on the head as a Ray Job, or attach to it, and return its exit code.

    KeyboardInterrupt stops the job and fetches its results, and is then raised again.

    Args:
        files: The user's files and folders. The job finds them in $TUNER_FILES, by base name.
        record: The folder, relative to `workdir`, that the command writes. One job at a time may do so.
    """
    workspace = _workspace(workdir, argv)
    say(f"Running on {cluster}. The job outlives this connection; Ctrl-C stops it.")
    if not workspace.storage:
        say(
            "Results are copied here while you stay attached. If you leave, run `shorttune pull` before "
            "`ray down`, or they may be lost with the head. --storage URI keeps a copy elsewhere."
        )
    push(cluster, workdir, record)
    request = {"argv": [command, *argv], "files": _send(cluster, files), "code": training_code()}

    # The id of a final or an ablation depends on which resources the head has, so all of its kind are fetched.
    scope = record.rpartition("/")[0] or record
    catch_up = partial(fetch, cluster, workspace, scope)
    try:
        # A job writes to its --tracking-uri itself, and two writers at once would create runs twice.
        with _repeating(partial(pull, cluster, workdir, scope) if workspace.tracking_uri else catch_up):
            code = cluster.run([*_JOB, "run", record, json.dumps(request), str(workdir)])
    except KeyboardInterrupt:
        say("Stopping the job.")
        cluster.run([*_JOB, "stop", record])
        catch_up()
        raise
    if catch_up():
        say(f"The cluster's results are in {workdir / scope}.")
    return code


def _workspace(workdir: Path, argv: list[str]) -> Workspace:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    flags.add_workspace(parser, storage=True)
    args, _ = parser.parse_known_args(argv)
    if args.storage and "://" not in args.storage and not Path(args.storage).is_absolute():
        raise InputError(
            f"--storage {args.storage} would be a folder on the head's own disk. "
            "Give an s3:// address, or the absolute path of a folder that the head has mounted."
        )
    return Workspace(workdir, args.tracking_uri, args.storage)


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
def _repeating(catch_up: Callable[[], object]) -> Iterator[None]:
    """Keep the local copy close behind the job while the block runs."""
    done = Event()

    def repeat() -> None:
        while not done.wait(FOLLOW_SECONDS):
            try:
                catch_up()
            except (InputError, RunError, OSError) as error:
                say(f"The local copy is falling behind. {error}")

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
