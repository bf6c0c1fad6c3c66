"""Opening a user's file: standard input, pipes, gzip, size and character encoding."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from graphs.errors import InputError

__all__ = ["check_size", "decode", "open_bytes", "peek"]

_CHUNK = 2**20
_SAMPLE_LINES = 200
_BOMS = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WESTERN = "cp1252"
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "cp950", "gb18030"]


@contextmanager
def open_bytes(path: Path | None, max_bytes: int | None = None) -> Iterator[BinaryIO]:
    """Open a file, or standard input for None, as decompressed bytes that can be read twice."""
    source = path or "standard input"
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
        if path is None or not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = cast(BinaryIO, copy)
            stream.seek(0)
        if peek(stream, 2) == b"\x1f\x8b":
            stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            if max_bytes is not None:
                stream.seek(max_bytes)  # unpacks no more of a gzip bomb than the limit
                check_size(max_bytes + len(stream.read(1)), max_bytes, source)
                stream.seek(0)
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{source} is a damaged gzip file ({error}). Copy it again.") from None


def check_size(size: int, max_bytes: int | None, source: object) -> None:
    """Refuse `size` bytes of content if there is a limit and they exceed it."""
    if max_bytes is not None and size > max_bytes:
        raise InputError(
            f"{source} holds more than the limit of {max_bytes // 2**20} MB. "
            "Keep fewer rows, or only the columns that are needed."
        )


def peek(stream: BinaryIO, size: int) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def decode(stream: BinaryIO, source: str, notices: list[str]) -> TextIO:
    """The stream as text with its line ends untouched. All of it is checked before any is used."""
    encoding = _unicode_encoding(peek(stream, 4096))
    if encoding == "utf-8-sig" and not _is_text(stream, encoding):
        encoding = _guess_encoding(stream, source)
        notices.append(f"{source} is not UTF-8 and was read as {encoding}. If it looks wrong, save it as UTF-8.")
    if encoding != "utf-8-sig" and not _is_text(stream, encoding):
        raise InputError(f"{source} is damaged or is not text. Save it as text in UTF-8.")
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, newline="")


def _unicode_encoding(head: bytes) -> str:
    for mark, encoding in _BOMS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte in each ASCII character.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"


def _is_text(stream: BinaryIO, encoding: str) -> bool:
    stream.seek(0)
    try:
        texts = codecs.iterdecode(iter(lambda: stream.read(_CHUNK), b""), encoding)
        return not any("\0\0" in text for text in texts)
    except UnicodeError:
        return False


def _guess_encoding(stream: BinaryIO, source: str) -> str:
    from charset_normalizer import from_bytes

    stream.seek(0)
    lines = enumerate(iter(lambda: stream.readline(_CHUNK), b""), 1)
    sample = dict(islice(((number, line) for number, line in lines if not line.isascii()), _SAMPLE_LINES))
    broken = [number for number, line in sample.items() if "\ufffd" in line.decode(errors="replace")]
    if len(broken) * 2 <= len(sample) and _is_text(stream, "latin-1"):
        where = f", line {broken[0]}" if broken else ""
        raise InputError(f"{source}{where}: UTF-8 is mixed with another encoding. Save it all as UTF-8.")
    # Scattered accents fit many code pages, and detectors often pick a rare one, so they are
    # asked only about other scripts, whose bytes beyond ASCII come in runs.
    content = b"".join(sample.values())
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", content)]
    if sum(run for run in runs if run > 3) * 2 <= sum(runs):
        return _WESTERN
    best = from_bytes(content, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else _WESTERN
