"""An append-only file of JSON lines with one writer: the only record of a search, final or ablation."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from graphs.support import InputError

__all__ = ["JOURNAL", "Journal"]

JOURNAL = "journal.jsonl"
_LOCK_WAIT_SECONDS = 2  # a reader holds the lock for a moment to see whether a driver does
# Each line's last key is the CRC of the bytes before it. Optuna ignores it, and a line may lack it.
_CHECKSUM = b'"crc":"%08x"}'
_DAMAGED_KEY = re.compile(rb'^"(.rc|c.c|cr.)":"')
_CHECKSUM_LENGTH = 17


class Journal:
    """A line counts once its newline is on disk, so a write that was cut short is as if it never began."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / JOURNAL
        self._lock_path = folder / "driver.lock"
        self._records: list[dict[str, Any]] = []
        self._read_bytes = 0

    def read(self) -> list[dict[str, Any]]:
        """All whole records so far. Safe while another process writes, and changes nothing."""
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(self._read_bytes)
                *lines, torn = file.read().split(b"\n")
            for line in lines:
                self._records.append(self._parse(line))
                self._read_bytes += len(line) + 1
            if _is_intact(torn[:-1]):  # no write was cut short here: the newline itself is damaged
                raise self._damage()
        return self._records

    def whole_lines(self) -> bytes:
        """The file as it would be copied: without a last line that is being written, or was cut short."""
        content = self.path.read_bytes() if self.path.exists() else b""
        return content[: content.rfind(b"\n") + 1]

    def append(self, records: Sequence[dict[str, Any]]) -> None:
        """Add records durably, over any torn last line. Call it only inside `writing`."""
        self.read()
        with self.path.open("ab") as file:
            file.truncate(self._read_bytes)
            file.write(b"".join(map(_line, records)))
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only driver. The system releases the lock if this process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock_path, timeout=_LOCK_WAIT_SECONDS).acquire()
        except Timeout:
            remedy = "Wait for it, stop it, or use another --name."
            raise InputError(f"Another process is already running {self.folder}. {remedy}") from None
        with lock:
            yield

    def has_driver(self) -> bool:
        """Whether a process on this machine is writing."""
        if not self._lock_path.exists():
            return False
        try:
            with FileLock(self._lock_path, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    def _parse(self, line: bytes) -> dict[str, Any]:
        try:
            record = json.loads(line)
        except ValueError:
            raise self._damage() from None
        if not isinstance(record, dict):
            raise self._damage()
        has_checksum = record.pop("crc", None) is not None or _DAMAGED_KEY.search(line[-_CHECKSUM_LENGTH:])
        if has_checksum and not _is_intact(line):
            raise self._damage()
        return record

    def _damage(self) -> InputError:
        return InputError(
            f"{self.path}, line {len(self._records) + 1}, is damaged. Restore the file from a copy, or "
            "remove that line and all after it to go on from there."
        )


def _line(record: dict[str, Any]) -> bytes:
    start = json.dumps(record, separators=(",", ":")).encode()[:-1] + (b"," if record else b"")
    return start + _CHECKSUM % zlib.crc32(start) + b"\n"


def _is_intact(line: bytes) -> bool:
    return line.endswith(_CHECKSUM % zlib.crc32(line[:-_CHECKSUM_LENGTH]))
