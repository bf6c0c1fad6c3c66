"""`--storage`: a copy of a record off this machine, in a folder or any file system that pyarrow knows."""

import os
from pathlib import Path

from graphs.errors import InputError
from graphs.progress import say
from graphs.storage import atomic_path
from tuner.journal import JOURNAL, Journal

__all__ = ["Backup"]


class Backup:
    """Mirrors one record's journal and predictions to `uri`/`record`."""

    def __init__(self, uri: str, record: str, folder: Path) -> None:
        from pyarrow import fs

        self._uri, self._folder = uri, folder
        self._copied: set[str] = set()
        self._stored_bytes = 0
        try:
            self._system, root = fs.FileSystem.from_uri(uri if "://" in uri else str(Path(uri).resolve()))
            self._root = f"{root.rstrip('/')}/{record}"
            self._system.create_dir(self._root)
            self._stored = [info.base_name for info in self._system.get_file_info(fs.FileSelector(self._root))]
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
        for name in [*(name for name in self._stored if name.endswith(".npz")), JOURNAL]:
            with atomic_path(self._folder / name) as scratch:
                scratch.write_bytes(self._fetch(name))
        say(f"Restored {self._folder} from {self._uri}.")

    def update(self, running: bool) -> None:
        """Copy what is new. The journal is read first and stored last, so it names no file that is absent."""
        journal = Journal(self._folder).whole_lines()
        size = self._system.get_file_info(f"{self._root}/{JOURNAL}").size
        if size and size != self._stored_bytes and not journal.startswith(self._fetch(JOURNAL)):
            raise self._conflict()  # a driver on another machine writes there too
        for path in sorted(self._folder.glob("[!.]*.npz")):
            if path.name not in self._copied:
                self._store(path.name, path.read_bytes())
                self._copied.add(path.name)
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
        self._system.move(scratch, f"{self._root}/{name}")
