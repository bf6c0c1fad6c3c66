"""`--storage`: a copy of a record off this machine, in a folder or any file system that pyarrow knows."""

import os
import re
from pathlib import Path

from graphs.support import InputError, atomic_path, say
from tuner.store.journal import JOURNAL, Journal

__all__ = ["Backup"]

_ARRAYS = re.compile(r"(predictions/)?[^./][^/]*\.npz")  # not half-written ones, nor those of the records inside


class Backup:
    """Mirrors one record's journal and predictions to `uri`/`record`."""

    def __init__(self, uri: str, record: str, folder: Path) -> None:
        from pyarrow import fs

        self._uri, self._folder = uri, folder
        self._copied: set[tuple[str, int]] = set()
        self._stored_bytes = 0
        try:
            self._system, root = fs.FileSystem.from_uri(uri if "://" in uri else str(Path(uri).resolve()))
            self._root = f"{root.rstrip('/')}/{record}"
            self._system.create_dir(self._root)
            found = self._system.get_file_info(fs.FileSelector(self._root, recursive=True))
            self._stored = [info.path.removeprefix(f"{self._root}/") for info in found]
        except (OSError, ValueError) as error:
            raise InputError(f"--storage {uri} cannot be used: {error}. Check its address and access.") from error
        if isinstance(self._system, fs.LocalFileSystem) and Path(self._root).resolve() == folder.resolve():
            raise InputError(f"--storage {uri} is the workdir itself. Give a place that outlives this machine.")

    def restore(self) -> None:
        """Take over the stored record if it is ahead of the local one."""
        if JOURNAL not in self._stored:
            return
        stored, local = self._fetch(JOURNAL), Journal(self._folder).whole_lines()
        if local.startswith(stored):
            return
        if not stored.startswith(local):
            raise self._conflict()
        for name in [*(name for name in self._stored if _ARRAYS.fullmatch(name)), JOURNAL]:
            with atomic_path(self._folder / name) as scratch:
                scratch.write_bytes(self._fetch(name))
        say(f"Restored {self._folder} from {self._uri}.")

    def update(self, running: bool) -> None:
        """Copy what is new. The journal is read first and stored last, so it names no file that is absent."""
        journal = Journal(self._folder).whole_lines()
        size = self._system.get_file_info(f"{self._root}/{JOURNAL}").size
        if size and size != self._stored_bytes and not journal.startswith(self._fetch(JOURNAL)):
            raise self._conflict()  # a driver on another machine writes there too
        for name in sorted(path.relative_to(self._folder).as_posix() for path in self._folder.rglob("*.npz")):
            if (
                _ARRAYS.fullmatch(name)
                and (version := (name, (self._folder / name).stat().st_mtime_ns)) not in self._copied
            ):
                self._store(name, (self._folder / name).read_bytes())
                self._copied.add(version)
        self._store(JOURNAL, journal)
        self._stored_bytes = len(journal)

    def _conflict(self) -> InputError:
        return InputError(
            f"{self._folder} and its copy in {self._uri} are different runs. Use another --name or --storage."
        )

    def _fetch(self, name: str) -> bytes:
        with self._system.open_input_stream(f"{self._root}/{name}") as stream:
            return bytes(stream.read())

    def _store(self, name: str, content: bytes) -> None:
        scratch = f"{self._root}/.{os.getpid()}.partial"
        with self._system.open_output_stream(scratch) as stream:
            stream.write(content)
        self._system.create_dir(f"{self._root}/{name}".rpartition("/")[0])
        self._system.move(scratch, f"{self._root}/{name}")
