"""What every stored file has in common: atomic writes, a format version and content digests."""

import errno
import hashlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphs.support.access import PRIVATE, denied
from graphs.support.errors import InputError
from graphs.support.locations import is_cached
from graphs.support.scratch import scratch_stem

__all__ = ["atomic_path", "check_format", "check_output", "digest", "path_digest", "sync", "write_text"]

_DIGEST_LENGTH = 16


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds.

    A file keeps its mode, as far as its data allows. A link stays a link to the new content, and a pipe or a device is
    written into.
    """
    is_stream = path.exists() and not (path.is_file() or path.is_dir())
    real = Path(tempfile.gettempdir(), path.name) if is_stream else path.resolve()
    closed = PRIVATE if is_cached(real) else denied()
    with scratch_stem(real.parent) as stem:
        scratch = stem.with_name(f"{stem.name}.{path.name[-200:]}")
        scratch.touch(0o600 if path.exists() else 0o666 & ~closed)  # never more public than what it replaces
        yield scratch
        if is_stream:
            with scratch.open("rb") as written, path.open("wb") as stream:
                return shutil.copyfileobj(written, stream)
        sync(scratch)
        if real.is_file():
            scratch.chmod(stat.S_IMODE(real.stat().st_mode) & ~closed)
        scratch.replace(real)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_output(path: Path, inputs: Iterable[Path] = (), *, folder: bool = False) -> None:
    """Refuse, before the slow work, a file or `folder` that could not be written or that is one of the `inputs`."""
    if path.is_dir() and not folder:
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    for source in filter(Path.exists, inputs):
        if path.is_file() and (path.samefile(source) or path.resolve().is_relative_to(source.resolve())):
            raise InputError(f"Cannot write {path}: it is also an input, which would be lost. Choose another path.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        return
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {path}: {parent} is not a folder that you may write to. Choose another path.")


def check_format(record: object, supported: int, source: object) -> None:
    """Refuse a stored record that has no format version, or one from a later release."""
    version = record.get("format") if isinstance(record, Mapping) else None
    if not isinstance(version, int):
        raise InputError(f"{source} has no 'format' version, so shorttune did not write it. Check the path.")
    if version > supported:
        raise InputError(f"{source} has format {version}; this release reads up to {supported}. Upgrade shorttune.")


def digest(*values: Any) -> str:
    """A short digest of JSON values that is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


def path_digest(path: Path) -> str:
    """A short digest of a file's bytes, or of the names and bytes of a folder's visible files."""
    if path.is_dir():
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
        return digest([(child.name, path_digest(child)) for child in children])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
