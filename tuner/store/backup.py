"""`--storage`: a copy of a record off this machine, in a folder or any file system that pyarrow knows."""

import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphs.support import InputError, atomic_path, say
from tuner.store.journal import JOURNAL, Journal

__all__ = ["Backup"]

_ARRAYS = re.compile(r"(predictions/)?[^./][^/]*\.npz")  # not half-written ones, nor those of the records inside
_SCRATCH = ".partial"


class Backup:
    """Mirrors one record's journal and predictions to `uri`/`record`."""

    def __init__(self, uri: str, record: str, folder: Path) -> None:
        from pyarrow import fs

        self._uri = uri
        self._folder = folder
        self._copied: dict[str, int] = {}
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
        """Copy what is new, unless the stored journal has lines that this one lacks.

        A bucket has no locks. So a driver uploads under scratch names, deletes all other scratch files, checks the
        stored journal, and only then renames. Of two drivers, one thus sees the other's journal or cannot rename.
        """
        journal = Journal(self._folder).whole_lines()  # read first and stored last, so it names no file that is absent
        arrays = [*self._folder.glob("[!.]*.npz"), *self._folder.glob("predictions/[!.]*.npz")]
        modified = {path.relative_to(self._folder).as_posix(): path.stat().st_mtime_ns for path in arrays}
        self._check(journal)  # a driver that has lost must not keep the other from renaming
        new = [name for name in sorted(modified) if self._copied.get(name) != modified[name]]
        uploads = {name: self._upload((self._folder / name).read_bytes()) for name in new}
        uploads[JOURNAL] = self._upload(journal)
        try:
            self._delete(set(self._scratch_files()) - set(uploads.values()))
            self._check(journal)
            for name, scratch in uploads.items():
                if "/" in name:
                    self._fs.create_dir(f"{self._root}/{name}".rpartition("/")[0])
                self._fs.move(scratch, f"{self._root}/{name}")
        except (OSError, InputError):
            self._delete(uploads.values())
            raise
        self._copied = modified

    def _check(self, journal: bytes) -> None:
        if self._fs.get_file_info(f"{self._root}/{JOURNAL}").is_file and not journal.startswith(self._fetch(JOURNAL)):
            raise self._conflict()

    def _conflict(self) -> InputError:
        remedy = "Use another --name or --storage."
        return InputError(f"{self._folder} and its copy in {self._uri} are different runs. {remedy}")

    def _fetch(self, name: str) -> bytes:
        with self._fs.open_input_stream(f"{self._root}/{name}") as stream:
            return bytes(stream.read())

    def _upload(self, content: bytes) -> str:
        scratch = f"{self._root}/.{uuid.uuid4().hex}{_SCRATCH}"
        with self._fs.open_output_stream(scratch) as stream:
            stream.write(content)
        return scratch

    def _scratch_files(self) -> list[str]:
        from pyarrow import fs

        files = self._fs.get_file_info(fs.FileSelector(self._root))
        return [info.path for info in files if info.base_name.startswith(".") and info.base_name.endswith(_SCRATCH)]

    def _delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                self._fs.delete_file(path)
