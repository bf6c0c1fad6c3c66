"""Copying searches, finals and ablations between a workdir here and the head's.

A record is a folder with a journal. Journals only grow, so a copy is replaced only by one that
begins with it, and nothing is ever lost.
"""

import filecmp
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from graphs.errors import InputError
from graphs.storage import atomic_path
from tuner.remote.ssh import Cluster

__all__ = ["FOLLOW_SECONDS", "HEAD_WORKDIR", "pull", "push"]

logger = logging.getLogger(__name__)

FOLLOW_SECONDS = 15
HEAD_WORKDIR = "runs"  # which is also the default of a command typed on the head
_JOURNAL = "journal.jsonl"
_SCRATCH = ("/*/*.log", "/*/**/*.log", "/*/*.lock", "/*/**/*.lock", "/*/tune/", "/*/**/tune/", ".*")


def pull(cluster: Cluster, workdir: Path, name: str | None) -> list[Path]:
    """Copy the head's records under `name`, or all of them, into `workdir`, and return their folders."""
    pulled, diverged = [], []
    with _mirror(cluster, workdir, name) as mirror:
        for source in sorted(journal.parent for journal in mirror.rglob(_JOURNAL)):
            target = workdir / source.relative_to(mirror)
            theirs, ours = _entries(source), _entries(target)
            if theirs.startswith(ours):
                _install(source, target)
                pulled.append(target)
            elif ours.startswith(theirs):
                logger.info("Kept %s, which is further along than the cluster's copy.", target)
            else:
                diverged.append(target)
    if diverged:
        raise _diverged(cluster, diverged)
    return pulled


def push(cluster: Cluster, workdir: Path, record: str) -> None:
    """Give the head what only this machine has of a record, so that the head resumes it."""
    source = workdir / record
    if not (ours := _entries(source)):
        return
    with _mirror(cluster, workdir, record) as mirror:
        theirs = _entries(mirror / record)
    if theirs.startswith(ours):
        return
    if not ours.startswith(theirs):
        raise _diverged(cluster, [source])
    logger.info("Sending %s, from which the cluster resumes.", source)
    # With --relative, rsync recreates the part of the path after "/./".
    paths = [f"{workdir.absolute()}/./{file.relative_to(workdir)}" for file in _files(source)]
    cluster.upload(paths, HEAD_WORKDIR, "--relative", *_filters(record))


@contextmanager
def _mirror(cluster: Cluster, workdir: Path, name: str | None) -> Iterator[Path]:
    """A temporary copy of the head's workdir. Only what differs from `workdir` crosses the network."""
    basis = [f"--copy-dest={workdir.absolute()}"] if workdir.exists() else []
    with TemporaryDirectory(prefix="shorttune-") as mirror:
        cluster.download(HEAD_WORKDIR, Path(mirror), "--checksum", *basis, *_filters(name))
        yield Path(mirror)


def _filters(name: str | None) -> list[str]:
    """The rsync rules that select the folder `name`, or every folder, less its scratch files."""
    folder = PurePosixPath("/", "*" if name is None else re.sub(r"[*?[\\]", r"[\\\g<0>]", name))
    return [
        *(f"--exclude={pattern}" for pattern in _SCRATCH),
        *(f"--include={parent}/" for parent in (folder, *folder.parents[:-1])),
        f"--include={folder}/**",
        "--exclude=*",
    ]


def _entries(record: Path) -> bytes:
    """A record's journal, less a last line that is being written or was cut short."""
    journal = record / _JOURNAL
    content = journal.read_bytes() if journal.exists() else b""
    return content[: content.rfind(b"\n") + 1]


def _files(folder: Path) -> Iterator[Path]:
    """A record's files, without Tune's scratch and the records inside it."""
    for child in sorted(folder.iterdir()):
        if child.is_file():
            yield child
        elif child.name != "tune" and not (child / _JOURNAL).exists():
            yield from _files(child)


def _install(source: Path, target: Path) -> None:
    (source / _JOURNAL).write_bytes(_entries(source))
    # The journal goes last, so that the files it names are there before it.
    for file in sorted(_files(source), key=lambda file: file.name == _JOURNAL):
        copy = target / file.relative_to(source)
        if not (copy.exists() and filecmp.cmp(file, copy, shallow=False)):
            with atomic_path(copy) as scratch:
                shutil.copyfile(file, scratch)


def _diverged(cluster: Cluster, records: list[Path]) -> InputError:
    return InputError(
        f"This machine and {cluster} hold different histories of {', '.join(map(str, records))}. "
        "Both are untouched. Move the folder here away, or choose another --workdir or --name."
    )
