"""Opening a user's file: standard input, pipes, compression, size and character encoding."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from graphs.support.errors import InputError

__all__ = ["check_size", "decode", "open_bytes", "peek"]

_CHUNK = 2**20
_SAMPLE_BYTES = 2**22  # from which a code page is guessed
_PACKERS = {b"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, b"\xfd7zXZ": lzma}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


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
        head = peek(stream, 10)
        packer = next((module for magic, module in _PACKERS.items() if re.match(magic, head)), None)
        if packer:
            stream = stack.enter_context(packer.open(stream))
        try:
            if max_bytes is not None:
                stream.seek(max_bytes)  # unpacks no more of a gzip bomb than the limit
                check_size(max_bytes + len(stream.read(1)), max_bytes, source)
                stream.seek(0)
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError) as error:
            kind = packer.__name__ if packer else "compressed"
            raise InputError(f"{source} is a damaged {kind} file ({error}). Copy it again.") from None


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


def decode(stream: BinaryIO, source: object, notices: list[str], given: str | None = None) -> TextIO:
    """The stream as text with its line ends untouched. All of it is checked before any is used."""
    try:
        " ".encode(given or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding cannot be {given!r}. Use a name such as utf-8, cp1250 or shift_jis.") from None
    head = peek(stream, 4)
    encoding: str = json.detect_encoding(head)  # tells UTF-8, UTF-16 and UTF-32 apart, in any text
    if given and not head.startswith(_BYTE_ORDER_MARKS):  # the flag may have been meant for another of the files
        encoding = given
    if not _is_text(stream, encoding):
        if encoding == "utf-8" and not given:
            encoding = _code_page(stream, source)
        if not _is_text(stream, encoding):
            raise InputError(f"{source} is not text in {encoding}. Save it as UTF-8, or give its real --encoding.")
        notices.append(f"{source} is not UTF-8 and was read as {encoding}. If it looks wrong, give --encoding.")
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, newline="")


def _is_text(stream: BinaryIO, encoding: str) -> bool:
    stream.seek(0)
    chunks = iter(lambda: stream.read(_CHUNK), b"")
    try:
        return not any("\0\0" in text for text in codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        return False


def _code_page(stream: BinaryIO, source: object) -> str:
    import chardet

    telling = bytearray()  # the first lines that are not ASCII
    lines = broken = first_broken = 0
    stream.seek(0)
    for number, line in enumerate(stream, 1):
        if line.isascii():
            continue
        lines += 1
        if len(telling) < _SAMPLE_BYTES:
            telling += line
        if "\ufffd" in line.decode(errors="replace"):
            broken += 1
            first_broken = first_broken or number
    # Any code page would garble the good lines of a file that is mostly UTF-8.
    if 0 < 2 * broken <= lines:
        raise InputError(f"{source}, line {first_broken}: UTF-8 is mixed with another encoding. Save it all as UTF-8.")
    content = peek(stream, _SAMPLE_BYTES) if stream.tell() <= _SAMPLE_BYTES else bytes(telling)
    in_use = chardet.EncodingEra.MODERN_WEB
    detected = chardet.detect(content, encoding_era=in_use, max_bytes=len(content), prefer_superset=True)
    return codecs.lookup(detected["encoding"] or "utf-8").name
