"""The papers' own resources: word vectors in GloVe or word2vec text, and NELL's entity files."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from graphs.errors import InputError
from graphs.reading.streams import open_bytes, peek

__all__ = ["check_entities", "check_word_vectors", "read_entities", "read_word_vectors"]

_ENTITY_IDS = "ent2ids_refined"
_ENTITY_VECTORS = "entity2vec.TransE"
_CHECKED_ROWS = 5
_LONGEST_LINE = 2**20
_LARGEST = float(np.finfo(np.float32).max)


def read_word_vectors(path: Path, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The vectors of lower-case `words`, zero where missing, and which of them the file has.

    A word takes its own row or, failing that, the first that differs from it only in case.
    Every row's length is checked, but only the numbers of these rows are parsed.
    """
    wanted = set(words)
    vectors: dict[str, NDArray[np.float32]] = {}
    with open_bytes(path) as stream:
        for line, word, numbers in _word_rows(stream, path):
            key = word.lower()
            if word in wanted:
                wanted.remove(word)
                vectors[word] = _vector(numbers, path, line)
            elif key in wanted and key not in vectors:
                vectors[key] = _vector(numbers, path, line)
    if not vectors:
        raise InputError(
            f"{path} has none of the corpus's words, from its first line to line {line} ({word[:40]!r}). "
            "Use vectors for the corpus's language."
        )
    missing = np.zeros_like(next(iter(vectors.values())))
    return np.stack([vectors.get(word, missing) for word in words]), np.array([w in vectors for w in words])


def check_word_vectors(path: Path) -> None:
    """Refuse a file that is missing or whose first lines are not word vectors."""
    with open_bytes(path) as stream:
        for line, _, numbers in islice(_word_rows(stream, path), _CHECKED_ROWS):
            _vector(numbers, path, line)


def read_entities(folder: Path) -> tuple[list[str], NDArray[np.float32]]:
    """The entity phrases of a folder in NELL's format, and the vector of each."""
    check_entities(folder)
    ids = _entity_ids(folder / _ENTITY_IDS)
    path = folder / _ENTITY_VECTORS
    with open_bytes(path) as stream:
        vectors = np.stack(list(_matrix_rows(stream, path)))
    if len(vectors) != (needed := max(ids.values()) + 1):
        raise InputError(
            f"{path}, line {min(len(vectors), needed) + 1}: the file has {len(vectors):,} rows, "
            f"but {_ENTITY_IDS} numbers {needed:,}. Use two files that belong together."
        )
    phrases = sorted(ids, key=ids.__getitem__)
    return phrases, vectors[[ids[phrase] for phrase in phrases]]


def check_entities(folder: Path) -> None:
    """Refuse a folder that lacks one of NELL's two files, or in which they start wrongly."""
    ids, vectors = folder / _ENTITY_IDS, folder / _ENTITY_VECTORS
    for path in (ids, vectors):
        if not path.is_file():
            raise InputError(f"{path} is missing. Give a folder with {_ENTITY_IDS} and {_ENTITY_VECTORS}.")
    with open_bytes(ids) as stream:
        if not peek(stream, 1024).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            raise _bad_ids(ids, "line 1: not a JSON object")
    with open_bytes(vectors) as stream:
        list(islice(_matrix_rows(stream, vectors), _CHECKED_ROWS))


def _lines(stream: BinaryIO, path: Path) -> tuple[tuple[int, bytes], Iterator[tuple[int, bytes]]]:
    """The first line that is not blank and the rest, each with its number."""
    if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        stream.seek(0)
    raw = iter(lambda: stream.readline(_LONGEST_LINE), b"")
    lines = ((number, text) for number, line in enumerate(raw, 1) if (text := line.rstrip()))
    first = next(lines, None)
    if first is None:
        raise InputError(f"{path} is empty. Download it again.")
    return first, lines


def _word_rows(stream: BinaryIO, path: Path) -> Iterator[tuple[int, str, bytes]]:
    """The line number, the word and the unparsed numbers of each row."""
    first, lines = _lines(stream, path)
    fields = first[1].split()
    if len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields):
        announced, width = map(int, fields)
    else:
        announced, width, lines = None, len(fields) - 1, chain([first], lines)
    if width == 0 or announced == 0:
        raise InputError(f"{path}, line {first[0]}: no vector here. Give GloVe or word2vec text, unzipped.")
    count = 0
    for line, text in lines:
        word, _, numbers = text.partition(b" ")
        # Counting spaces is many times faster than splitting, which is left for irregular lines.
        if numbers.count(b" ") != width - 1 or b"\t" in text or not numbers:
            word, numbers = _split_irregular(text, width, path, line)
        count += 1
        yield line, word.decode(errors="replace"), numbers
    if announced not in (None, count):
        raise InputError(
            f"{path}, line {first[0]}: the header announces {announced:,} rows, but {count:,} follow. "
            "Download the file again, or remove the header."
        )


def _split_irregular(text: bytes, width: int, path: Path, line: int) -> tuple[bytes, bytes]:
    """Split a line that has tabs, padding or, like a few in GloVe 840B, spaces inside its word."""
    fields = text.split()
    if len(fields) <= width or (len(fields) > width + 1 and _is_number(fields[-width - 1])):
        raise _ragged(path, line, len(fields) - 1, width)
    return b" ".join(fields[:-width]), b" ".join(fields[-width:])


def _matrix_rows(stream: BinaryIO, path: Path) -> Iterator[NDArray[np.float32]]:
    first, lines = _lines(stream, path)
    width = len(first[1].split())
    for line, text in chain([first], lines):
        vector = _vector(text, path, line)
        if len(vector) != width:
            raise _ragged(path, line, len(vector), width)
        yield vector


def _vector(numbers: bytes, path: Path, line: int) -> NDArray[np.float32]:
    try:
        vector = np.array(numbers.split(), dtype=np.float64)
    except ValueError:
        bad = next(field for field in numbers.split() if not _is_number(field))
        raise InputError(
            f"{path}, line {line}: {bad[:20].decode(errors='replace')!r} is not a number. "
            "Mend the line; a binary file must be saved as text first."
        ) from None
    if not (np.abs(vector) <= _LARGEST).all():
        raise InputError(f"{path}, line {line}: a number is not finite. Mend the line.")
    return vector.astype(np.float32)


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _ragged(path: Path, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"{path}, line {line}: {found} numbers, where the first line sets {width}. "
        "Mend the line; a binary file must be saved as text first."
    )


def _entity_ids(path: Path) -> dict[str, int]:
    with open_bytes(path) as stream:
        content = stream.read().decode("utf-8-sig", errors="replace")
    try:
        ids: dict[str, int] = json.loads(content)
    except json.JSONDecodeError as error:
        raise _bad_ids(path, f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    if not ids:
        raise _bad_ids(path, "line 1: no entities")
    for phrase, row in ids.items():
        if type(row) is not int or row < 0:
            raise _bad_ids(path, f"entity {phrase!r}: {row!r} is not a row number")
    return ids


def _bad_ids(path: Path, problem: str) -> InputError:
    return InputError(f'{path}, {problem}. It must map phrases to rows, as in {{"new york": 0}}.')
