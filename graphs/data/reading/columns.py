"""Finding the header of a table, and the columns that hold its texts, labels and split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from graphs.data.reading.cells import as_written, clean_label, is_blank, is_figure
from graphs.data.reading.hints import Hints

__all__ = ["HEADER_ROWS", "Columns", "HeaderRow", "Role", "listing"]

HEADER_ROWS = 50  # how far down a header may stand
_LISTED = 30
_WORDS = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_OUR_OWN = re.compile(r"(predicted|likelier)_label")  # a classifier's answers are not a person's labels

Cells = Sequence[object]


@dataclass(frozen=True)
class Role:
    """What a column is for, with the names that plainly say so and those that only may.

    Attributes:
        last_choice: A name that counts only as much as one of two words.
        phrases: Whether "Customer message" is a name. Unless a label column bears it out, it may as well be a text.
    """

    name: str
    plain: str = ""
    possible: str = ""
    given: str | None = None
    or_usual: bool = False
    last_choice: str | None = None
    phrases: bool = True

    def tiers(self, columns: Cells) -> list[list[int]]:
        """The positions of the columns that fit: by the very name, a plain one, a possible one, or a last word."""
        keys = [clean_label(column).casefold() for column in columns]
        if self.given is not None:
            found = [i for i, column in enumerate(columns) if column == self.given]
            found = found or [i for i, key in enumerate(keys) if key == clean_label(self.given).casefold()]
            if found or not self.or_usual:
                return [found, [], [], []]
        plain = [self.name, *self.plain.split()]
        tiers = [
            [i for i, key in enumerate(keys) if key in names or key.removesuffix("s") in names]
            for names in (plain[:1], plain, self.possible.split())
        ]
        pairs = [(i, _WORDS.findall(as_written(column)[:80])) for i, column in enumerate(columns) if self.plain]
        ends = [
            i
            for i, words in pairs
            if len(words) == 2 and words[1].lower() in (plain if self.phrases or " " not in keys[i] else plain[:1])
        ]
        ends += [i for i, key in enumerate(keys) if key == self.last_choice]
        return [*tiers, [i for i in ends if not _OUR_OWN.fullmatch(keys[i])]]

    def matches(self, columns: Cells) -> list[int]:
        """The positions of the columns that fit equally well."""
        return next(filter(None, self.tiers(columns)), [])

    def is_plain_in(self, columns: Cells) -> bool:
        """Whether a column's name leaves little doubt."""
        return any(self.tiers(columns)[:2])


class HeaderRow(NamedTuple):
    """The row that heads a table, and how many of the text and label columns it names."""

    position: int
    named: int


class Columns:
    """The roles to look for, under the user's names where given and else under the usual ones."""

    def __init__(self, hints: Hints) -> None:
        self._has_header, self._needs_labels = hints.header, hints.needs_labels
        self.text = Role(
            "text",
            "sentence tweet message content body review comment utterance document texto texte",
            "title subject headline description summary question query snippet post feedback input",
            hints.text_column,
            hints.or_usual,
            phrases=hints.needs_labels,
        )
        self.label = Role(
            "label",
            "class category categories target intent sentiment etiqueta",
            "topic tag type polarity emotion y",
            hints.label_column,
            hints.label_or_usual,
            last_choice="accept",  # Prodigy's
        )
        self.split = Role("split")

    def find_header(self, rows: Sequence[Cells]) -> HeaderRow:
        """Tell the header from the titles above it, given a table's first rows."""
        widths = [max((i + 1 for i, cell in enumerate(row) if not is_blank(cell)), default=0) for row in rows]
        if not (self._has_header and any(widths)):
            return HeaderRow(0, 0)
        named = [bool(self.text.matches(row)) + bool(self.label.matches(row)) for row in rows]
        usual = median_low(width for width in widths if width)
        # A title is mostly narrower than its table.
        first = next(
            i for i, width in enumerate(widths) if width >= usual or (width > 1 and self.text.is_plain_in(rows[i]))
        )
        if named[first] < 2:
            later = (i for i in range(first + 1, len(rows)) if widths[i] > 1 and named[i] > named[first])
            first = next((i for i in later if self._heads_rows(rows, i, rows[first])), first)
        return HeaderRow(first, named[first])

    def _heads_rows(self, rows: Sequence[Cells], position: int, first: Cells) -> bool:
        """Rows above a header are lost, and "question" or "Y" may as well be data, so the evidence must be strong."""
        row = rows[position]
        texts, labels = self.text.matches(row), self.label.matches(row)
        if self.text.tiers(row)[0] and self.label.tiers(row)[0]:
            return True
        if not texts or any(map(is_figure, row)) or (self.text.is_plain_in(first) and not self._needs_labels):
            return False
        if all(map(is_blank, rows[position - 1])):
            return self.text.is_plain_in(row) or bool(labels)
        if self.text.is_plain_in(row) and self.label.is_plain_in(row):
            return True
        # A row of data holds a text of several words, or a value that other rows have too.
        others = [other for other in rows if other is not row]
        recurs = any(row[at] in other[at : at + 1] for at in (*texts, *labels) for other in others)
        is_terse = all(len(as_written(cell).split()) <= 2 and len(as_written(cell)) != 1 for cell in row)
        return bool(labels) and is_terse and not recurs and (self._needs_labels or not self.text.matches(first))


def listing(columns: Sequence[str]) -> str:
    """Names for a message."""
    shown = ", ".join(repr(column[:40]) for column in columns[:_LISTED])
    return shown + (f" and {len(columns) - _LISTED} more" if len(columns) > _LISTED else "")
