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

        self._uri = uri
        self._folder = folder
        self._copied: dict[str, int] = {}
        self._stored_bytes = 0
        try:
            self._fs, root = fs.FileSystem.from_uri(uri if "://" in uri else str(Path(uri).resolve()))
            self._root = f"{root.rstrip('/')}/{record}"
            self._fs.create_dir(self._root)
            files = self._fs.get_file_info(fs.FileSelector(self._root, recursive=True))
            self._stored = [info.path.removeprefix(f"{self._root}/") for info in files]
        except (OSError, ValueError) as error:
            raise InputError(f"--storage {uri} cannot be used: {error}. Check its address and access.") from error
        if isinstance(self._fs, fs.LocalFileSystem) and Path(self._root).resolve() == folder.resolve():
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
        for name in [*filter(_ARRAYS.fullmatch, self._stored), JOURNAL]:
            with atomic_path(self._folder / name) as scratch:
                scratch.write_bytes(self._fetch(name))
        say(f"Restored {self._folder} from {self._uri}.")

    def update(self, running: bool) -> None:
        """Copy what is new. The journal is read first and stored last, so it names no file that is absent."""
        journal = Journal(self._folder).whole_lines()
        size = self._fs.get_file_info(f"{self._root}/{JOURNAL}").size
        if size and size != self._stored_bytes and not journal.startswith(self._fetch(JOURNAL)):
            raise self._conflict()  # a driver on another machine writes there too
        for path in sorted(self._folder.rglob("*.npz")):
            name = path.relative_to(self._folder).as_posix()
            if _ARRAYS.fullmatch(name):
                modified = path.stat().st_mtime_ns
                if self._copied.get(name) != modified:
                    self._store(name, path.read_bytes())
                    self._copied[name] = modified
        self._store(JOURNAL, journal)
        self._stored_bytes = len(journal)

    def _conflict(self) -> InputError:
        remedy = "Use another --name or --storage."
        return InputError(f"{self._folder} and its copy in {self._uri} are different runs. {remedy}")

    def _fetch(self, name: str) -> bytes:
        with self._fs.open_input_stream(f"{self._root}/{name}") as stream:
            return bytes(stream.read())

    def _store(self, name: str, content: bytes) -> None:
        scratch = f"{self._root}/.{os.getpid()}.partial"
        with self._fs.open_output_stream(scratch) as stream:
            stream.write(content)
        self._fs.create_dir(f"{self._root}/{name}".rpartition("/")[0])
        self._fs.move(scratch, f"{self._root}/{name}")
