"""The ways of saying that a class applies to a text, or that it does not."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import plain_name

__all__ = ["MARKS", "MOSTLY", "NO", "UNKNOWN", "YES", "applying", "mark"]

YES, NO, UNKNOWN = MARKS = ("1", "0", "")
MOSTLY = 0.8  # of the cells show a layout; the rest are then mistakes in it, which must not hide it
_WORDS = {
    **dict.fromkeys(["true", "yes", "y", "x", "✓", "✔", "wahr", "vrai", "verdadero", "ja", "oui", "sí"], YES),
    **dict.fromkeys(["false", "no", "n", "falsch", "faux", "falso", "nein", "non"], NO),
    **dict.fromkeys(["nan", "na", "null"], UNKNOWN),
}
_NUMBERS = {1.0: YES, 0.0: NO, -1.0: UNKNOWN}
_SHOWN = 40


def mark(cell: object) -> str:
    """One of `MARKS`, or else the start of what the cell holds."""
    return _mark(as_written(cell)[:_SHOWN])


def applying[Class](marks: Iterable[tuple[Class, str]]) -> list[Class] | None:
    """The classes that are marked. Without any, the text is unlabelled unless every class has a no."""
    by_class = dict(marks)
    marked = [name for name, each in by_class.items() if each == YES]
    return marked if marked or set(by_class.values()) == {NO} else None


@lru_cache(maxsize=4096)
def _mark(text: str) -> str:
    key = "" if is_blank(text) else unicodedata.normalize("NFKC", plain_name(text))
    with suppress(ValueError):
        key = _NUMBERS.get(float(key.replace(",", ".")), key)
    return _WORDS.get(key, key)
