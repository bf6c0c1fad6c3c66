"""Finding the header of a table, and the columns that hold its texts, labels and split."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from graphs.data.reading.cells import clean_label, is_blank
from graphs.support import InputError

__all__ = ["HEADER_ROWS", "Columns", "HeaderRow", "Role"]

HEADER_ROWS = 50  # how far down a header may stand
_LISTED = 30


@dataclass(frozen=True)
class Role:
    """What a column is for and its names, in tiers: a later tier counts if no earlier one matches."""

    name: str
    tiers: tuple[str, ...]
    given: str | None = None
    or_usual: bool = False

    def matches(self, columns: Sequence[object]) -> list[int]:
        """The positions of the columns that fit equally well."""
        if self.given is not None and self.given in columns:
            return [i for i, column in enumerate(columns) if column == self.given]
        keys = [_key(column) for column in columns]
        if self.given is not None:
            found = [i for i, key in enumerate(keys) if key == _key(self.given)]
            if found or not self.or_usual:
                return found
        for tier in self.tiers:
            names = tier.split()
            if found := [i for i, key in enumerate(keys) if key in names or key.removesuffix("s") in names]:
                return found
        return []

    def find(self, columns: Sequence[str], source: str) -> int:
        """The position of the one column that fits."""
        found = self.matches(columns)
        if len(found) == 1:
            return found[0]
        remedy = f"Choose one with --{self.name}-column"
        if found:
            problem = f"has more than one possible {self.name} column: {_listing([columns[i] for i in found])}"
            remedy += ", or rename the others"
        elif self.given is not None:
            problem = f"has no column {self.given!r}"
        else:
            problem = f"has no column with a usual name for the {self.name}, such as {self.name!r}"
            remedy += ", or add a header row if these are data"
        raise InputError(f"{source} {problem}. Its columns are {_listing(columns)}. {remedy}.")


class HeaderRow(NamedTuple):
    """The row that heads a table, and how many of the text and label columns it names."""

    position: int
    named: int


class Columns:
    """The roles to look for, under the user's names where given and else under the usual ones.

    With `or_usual`, the name of the text column was given for another file, and this one may lack it.
    """

    def __init__(self, text: str | None = None, label: str | None = None, *, or_usual: bool = False) -> None:
        texts = "text sentence tweet message content body review comment utterance document texto texte"
        weak_texts = "title subject headline description summary question query snippet post feedback input"
        labels = "label class category categories target intent sentiment etiqueta"
        self.text = Role("text", (texts, weak_texts), text, or_usual)
        self.label = Role("label", (labels, "topic tag type polarity emotion y"), label)
        self.split = Role("split", ("split",))

    def find_header(self, rows: Sequence[Sequence[object]]) -> HeaderRow:
        """Tell the header from the titles above it, given a table's first rows."""
        widths = [max((i + 1 for i, cell in enumerate(row) if not is_blank(cell)), default=0) for row in rows]
        if not any(widths):
            return HeaderRow(0, 0)
        named = [bool(self.text.matches(row)) + bool(self.label.matches(row)) for row in rows]
        if 2 in named:
            return HeaderRow(named.index(2), 2)
        # A title is narrower than its table. Below the first wide row one usual name is no
        # evidence, since "question" may as well be a label.
        usual = median_low(width for width in widths if width)
        position = next(i for i, width in enumerate(widths) if width >= usual or (width > 1 and named[i]))
        return HeaderRow(position, named[position])


def _key(name: object) -> str:
    return clean_label(name).casefold()


def _listing(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in columns[:_LISTED])
    return shown + (f" and {len(columns) - _LISTED} more" if len(columns) > _LISTED else "")
