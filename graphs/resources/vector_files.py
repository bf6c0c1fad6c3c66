"""The papers' own resources: word vectors in GloVe or word2vec text, and NELL's entity files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Annotated, TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from graphs.algebra.vectors import Vectors
from graphs.support import InputError
from graphs.support.streams import open_bytes

__all__ = ["check_entities", "check_word_vectors", "read_entities", "read_word_vectors"]

_ENTITY_IDS = "ent2ids_refined"
_ENTITY_VECTORS = "entity2vec.TransE"
_CHECKED_ROWS = 5
_RowNumbers = Annotated[dict[str, NonNegativeInt], Field(min_length=1)]


def read_word_vectors(path: Path, words: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
    """The vectors of lower-case `words`, zero where missing, and which of them the file has.

    A word takes its own row or, failing that, the first that differs from it only in case.
    """
    wanted = set(words)
    rows: dict[str, Vectors] = {}
    with _reading(path) as text:
        for line, word, numbers in _word_rows(text):
            if word.lower() in wanted and word not in rows:
                rows[word] = _finite(numbers, f"line {line}: ")
    rows = {word.lower(): rows[word] for word in reversed(rows)} | rows
    if not rows:
        raise InputError(f"{path} has none of the corpus's words. Use vectors for the corpus's language.")
    missing = np.zeros_like(next(iter(rows.values())))
    return np.stack([rows.get(word, missing) for word in words]), np.array([word in rows for word in words])


def check_word_vectors(path: Path) -> None:
    """Refuse a file that is missing or whose first lines are not word vectors."""
    with _reading(path) as text:
        for line, _, numbers in islice(_word_rows(text), _CHECKED_ROWS):
            _finite(numbers, f"line {line}: ")


def read_entities(folder: Path) -> tuple[list[str], Vectors]:
    """The entity phrases of a folder in NELL's format, and the vector of each."""
    ids = check_entities(folder)
    with _reading(folder / _ENTITY_VECTORS) as text:
        vectors = _finite(np.loadtxt(text, ndmin=2))
        needed = max(ids.values()) + 1
        if len(vectors) != needed:
            raise ValueError(f"the file has {len(vectors):,} rows, but {_ENTITY_IDS} numbers {needed:,}")
    phrases = sorted(ids, key=ids.__getitem__)
    return phrases, vectors[[ids[phrase] for phrase in phrases]]


def check_entities(folder: Path) -> dict[str, int]:
    """Refuse a folder that lacks one of NELL's two files, or in which they start wrongly. Returns each phrase's row."""
    for path in (folder / _ENTITY_IDS, folder / _ENTITY_VECTORS):
        if not path.is_file():
            raise InputError(f"{path} is missing. Give a folder with {_ENTITY_IDS} and {_ENTITY_VECTORS}.")
    with _reading(folder / _ENTITY_VECTORS) as text:
        _finite(np.loadtxt(text, max_rows=_CHECKED_ROWS))
    with _reading(folder / _ENTITY_IDS) as text:
        try:
            return TypeAdapter[dict[str, int]](_RowNumbers).validate_json(text.read(), strict=True)
        except ValidationError as error:
            raise ValueError(f"it must map phrases to row numbers: {error.errors()[0]['msg']}") from None


@contextmanager
def _reading(path: Path) -> Iterator[TextIO]:
    """The file as text. A ValueError in the block is a fault of the file."""
    with open_bytes(path) as stream:
        try:
            yield TextIOWrapper(stream, "utf-8-sig", errors="replace", newline="\n")
        except ValueError as error:
            cause = str(error).partition("; use `usecols`")[0][:200].rstrip(".")
            raise InputError(f"{path}, {cause}. Mend the file; a binary one must be saved as text first.") from None


def _word_rows(text: TextIO) -> Iterator[tuple[int, str, list[bytes]]]:
    """Each line's number, word and unparsed numbers. No table reader will do: some of GloVe's words hold spaces."""
    width = count = announced = 0
    for line, content in enumerate(text, 1):
        fields = content.encode().split()  # as bytes, so that a no-break space is a word
        if not fields:
            continue
        if not width and len(fields) == 2 and all(map(bytes.isdigit, fields)):
            announced, width = map(int, fields)  # word2vec's header
            continue
        width = width or len(fields) - 1
        word = fields[:-width]
        if not word or (len(word) > 1 and re.fullmatch(rb"-?\.?\d[\d.e+-]*", word[-1])):
            raise ValueError(f"line {line}: " + (f"{len(fields) - 1} numbers, not {width}" if width else "no vector"))
        count += 1
        yield line, b" ".join(word).decode(), fields[-width:]
    if not count:
        raise ValueError("it is empty")
    if announced not in (0, count):
        raise ValueError(f"line 1: the header announces {announced:,} rows, but {count:,} follow")


def _finite(numbers: ArrayLike, place: str = "") -> Vectors:
    try:
        vectors = np.array(numbers, np.float64)
    except ValueError as error:
        raise ValueError(f"{place}{error}") from None
    if not (np.abs(vectors) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{place}a number is not finite")
    return vectors.astype(np.float32)
