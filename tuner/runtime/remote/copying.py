"""Copying searches, finals and ablations between a workdir here and the head's.

A record is a folder with a journal. Journals only grow, so a copy is replaced only by one that
begins with it, and nothing is ever lost.
"""

import filecmp
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from graphs.support import InputError, atomic_path, say
from graphs.support.access import limit_access
from graphs.support.outputs import output_path
from graphs.support.scratch import temporary_folder
from tuner.runtime.remote.ssh import Cluster
from tuner.store.journal import JOURNAL, Journal
from tuner.store.workspace import Workspace

__all__ = ["FOLLOW_SECONDS", "HEAD_WORKDIR", "catch_up", "pull", "push", "running_records"]

FOLLOW_SECONDS = 15
HEAD_WORKDIR = "runs"  # which is also the default of a command typed on the head
_EDITABLE = (".yaml", ".html", ".png")
_SCRATCH = ("/*/*.log", "/*/**/*.log", "/*/*.lock", "/*/**/*.lock", ".*", "/mlflow.*", "/mlflow-*")


def catch_up(cluster: Cluster, workspace: Workspace, name: str | None) -> list[Path]:
    """Pull the records under `name`, or all of them, and show them in MLflow as running or ended."""
    running = {workspace.workdir / record for record in running_records(cluster)}
    if pulled := pull(cluster, workspace.workdir, name):
        from tuner.store.tracking.client import despite_outage
        from tuner.store.tracking.tracker import Tracker

        tracker = Tracker(workspace)
        with despite_outage("MLflow is behind the journals", "`shorttune pull` or `shorttune ui` tries again."):
            for folder in pulled:
                tracker.sync(folder, running=folder in running)
    return pulled


def pull(cluster: Cluster, workdir: Path, name: str | None) -> list[Path]:
    """Copy the head's records under `name`, or all of them, into `workdir`, and return their folders."""
    diverged = []
    with _mirror(cluster, workdir, name) as mirror:
        sources = sorted(journal.parent for journal in mirror.rglob(JOURNAL))
        targets = [workdir / source.relative_to(mirror) for source in sources]
        limit_access([source / JOURNAL for source in sources], [])  # rsync has kept the head's modes
        for source, target in zip(sources, targets, strict=True):
            with Journal(target).writing():
                theirs, ours = Journal(source).whole_lines(), Journal(target).whole_lines()
                if theirs.startswith(ours):
                    _install(source, target)
                elif ours.startswith(theirs):
                    say(f"Kept {target}, which is further along than the cluster's copy.")
                else:
                    diverged.append(target)
    if diverged:
        raise _diverged(cluster, diverged)
    return targets


def push(cluster: Cluster, workdir: Path, record: str) -> None:
    """Give the head what only this machine has of a record, so that the head resumes it."""
    source = workdir / record
    ours = Journal(source).whole_lines()
    if not ours:
        return
    with _mirror(cluster, workdir, record) as mirror:
        theirs = Journal(mirror / record).whole_lines()
    if theirs.startswith(ours):
        return
    if not ours.startswith(theirs):
        raise _diverged(cluster, [source])
    say(f"Sending {source}, from which the cluster resumes.")
    # With --relative, rsync recreates the part of the path after "/./".
    paths = [f"{workdir.absolute()}/./{file.relative_to(workdir)}" for file in _files(source)]
    cluster.upload(paths, HEAD_WORKDIR, "--relative", *_filters(record))


def running_records(cluster: Cluster) -> list[Path]:
    """The records, relative to the workdir, whose lock a driver on the head holds."""
    held = ("-name", "driver.lock", "!", "-exec", "flock", "--nonblock", "{}", "true", ";")
    locks = cluster.run(["find", f"{HEAD_WORKDIR}/", *held, "-print"]).stdout.splitlines()
    # A chatty shell profile may print lines of its own.
    return [Path(lock).parent.relative_to(HEAD_WORKDIR) for lock in locks if lock.endswith("/driver.lock")]


@contextmanager
def _mirror(cluster: Cluster, workdir: Path, name: str | None) -> Iterator[Path]:
    """A temporary copy of the head's workdir. Only what differs from `workdir` crosses the network."""
    basis = [f"--copy-dest={workdir.absolute()}"] if workdir.exists() else []
    with temporary_folder() as mirror:
        cluster.download(HEAD_WORKDIR, mirror, "--checksum", *basis, *_filters(name))
        yield mirror


def _filters(name: str | None) -> list[str]:
    """The rsync rules that select the folder `name`, or every folder, less its scratch files."""
    folder = PurePosixPath("/", "*" if name is None else re.sub(r"[*?[\\]", r"[\\\g<0>]", name))
    return [
        *(f"--exclude={pattern}" for pattern in _SCRATCH),
        *(f"--include={parent}/" for parent in (folder, *folder.parents[:-1])),
        f"--include={folder}/**",
        "--exclude=*",
    ]


def _files(folder: Path) -> Iterator[Path]:
    """A record's files, without those of the records inside it."""
    for child in sorted(folder.iterdir()):
        if child.is_file():
            yield child
        elif not (child / JOURNAL).exists():
            yield from _files(child)


def _install(source: Path, target: Path) -> None:
    (source / JOURNAL).write_bytes(Journal(source).whole_lines())
    # The journal goes last, so that the files it names are there before it.
    for file in sorted(_files(source), key=lambda file: file.name == JOURNAL):
        copy = target / file.relative_to(source)
        if not (copy.exists() and filecmp.cmp(file, copy, shallow=False)):
            is_for_people = file.suffix in _EDITABLE
            with output_path(copy, set_aside=True) if is_for_people else atomic_path(copy) as scratch:
                shutil.copyfile(file, scratch)


def _diverged(cluster: Cluster, records: list[Path]) -> InputError:
    return InputError(
        f"This machine and {cluster} hold different histories of {', '.join(map(str, records))}. "
        "Both are untouched. Move the folder here away, or choose another --workdir or --name."
    )
