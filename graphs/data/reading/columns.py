"""Finding the header of a table, and the columns that hold its texts, labels and split."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any, NamedTuple

from graphs.data.reading.cells import as_written, clean_label, is_blank, is_figure
from graphs.data.reading.hints import Hints
from graphs.data.reading.titles import title_and_body
from graphs.support import InputError

__all__ = ["HEADER_ROWS", "Columns", "HeaderRow", "Offered", "Row", "listing", "plain_name"]

HEADER_ROWS = 50  # how far down a header may stand
_LISTED = 30
_WORDS = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_OUR_OWN = re.compile(r"(predicted|likelier)_label")  # a classifier's answers are not a person's labels

Row = Sequence[Any]


@dataclass(frozen=True)
class Role:
    """What a column is for, with the names that plainly say so and those that only may.

    Attributes:
        given: The columns that the user named. With `or_usual`, the usual names count if a table lacks them.
        last_choice: A name that counts as little as "gold_label", which merely ends in a plain one.
        phrases: Whether "Customer message" is a name. Unless a label column bears it out, it may as well be a text.
    """

    name: str
    plain: str = ""
    possible: str = ""
    given: Sequence[str] = ()
    or_usual: bool = False
    last_choice: str | None = None
    phrases: bool = True

    def named(self, columns: Row) -> list[int]:
        """The positions of the columns that the user named, in the user's order."""
        positions = []
        for name in self.given:
            exact = [at for at, column in enumerate(columns) if column == name]
            positions += exact or [at for at, column in enumerate(columns) if plain_name(column) == plain_name(name)]
        return positions

    def tiers(self, columns: Row) -> list[list[int]]:
        """The positions of the columns that fit: by the very name, a plain one, a possible one, or a last word."""
        named = self.named(columns)
        if named or (self.given and not self.or_usual):
            return [named, [], [], []]
        keys = list(map(plain_name, columns))
        plain = [self.name, *self.plain.split()]
        tiers = []
        for names in ([self.name], plain, self.possible.split()):
            tiers.append([i for i, key in enumerate(keys) if key in names or key.removesuffix("s") in names])
        by_ending = []
        for i, key in enumerate(keys):
            words = _WORDS.findall(as_written(columns[i])[:80])
            endings = plain if self.phrases or " " not in key else [self.name]
            if self.plain and len(words) == 2 and words[1].lower() in endings and not _OUR_OWN.fullmatch(key):
                by_ending.append(i)
        return [*tiers, by_ending + [i for i, key in enumerate(keys) if key == self.last_choice]]

    def matches(self, columns: Row) -> list[int]:
        """The positions of the columns that fit equally well."""
        return next(filter(None, self.tiers(columns)), [])

    def is_plain_in(self, columns: Row) -> bool:
        """Whether a column's name leaves little doubt."""
        return any(self.tiers(columns)[:2])


class HeaderRow(NamedTuple):
    """The row that heads a table, and how many of the text and label columns it names."""

    position: int
    named: int


class Offered(NamedTuple):
    """The only columns that may hold texts and labels, if a layout knows. A lone one needs no usual name."""

    texts: Sequence[int] | None = None
    labels: Sequence[int] | None = None


class Columns:
    """The roles to look for, under the user's names where given and else under the usual ones."""

    def __init__(self, hints: Hints) -> None:
        self._hints = hints
        self.text = Role(
            "text",
            "sentence tweet message content body review comment utterance document texto texte",
            "title subject headline description summary question query snippet post feedback input",
            hints.text_columns,
            hints.or_usual,
            phrases=hints.needs_labels,
        )
        self.label = Role(
            "label",
            "class category categories target intent sentiment etiqueta",
            "topic tag type polarity emotion y",
            [hints.label_column] if hints.label_column is not None else [],
            hints.label_or_usual,
            last_choice="accept",  # Prodigy's
        )
        self.split = Role("split")

    def find_header(self, rows: Sequence[Row]) -> HeaderRow:
        """Tell the header from the titles above it, given a table's first rows."""
        widths = [max((i + 1 for i, cell in enumerate(row) if not is_blank(cell)), default=0) for row in rows]
        if not (self._hints.header and any(widths)):
            return HeaderRow(0, 0)
        named = [bool(self.text.matches(row)) + bool(self.label.matches(row)) for row in rows]
        usual = median_low(width for width in widths if width)
        # A title is mostly narrower than its table.
        wide = (i for i, width in enumerate(widths) if width >= usual or (width > 1 and self.text.is_plain_in(rows[i])))
        first = next(wide)
        if named[first] < 2:
            later = (i for i in range(first + 1, len(rows)) if widths[i] > 1 and named[i] > named[first])
            first = next((i for i in later if self._heads_rows(rows, i, rows[first])), first)
        return HeaderRow(first, named[first])

    def text_columns(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        """The positions of the columns that together make a row's text, or none if they are in doubt."""
        named = self.text.named(columns)
        if self.text.given and all(
            len(replace(self.text, given=[name]).named(columns)) == 1 for name in self.text.given
        ):
            return named
        if self.text.given and not self.text.or_usual:
            return []
        usual = self._usual_texts(columns, sample, offered)
        usual = self._with_title(columns, sample, offered) or (usual if len(usual) == 1 else [])
        # Some of the columns of another file may be here, and the rest under other names.
        if set(named) <= set(usual):
            return usual
        return named if len({plain_name(columns[at]) for at in named}) == len(named) else []

    def label_columns(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        """The positions of the columns that may equally well hold the labels."""
        if offered.labels is None or self.label.named(columns) or (self.label.given and not self.label.or_usual):
            return self.label.matches(columns)
        usual = ([at for at in tier if at in offered.labels] for tier in self.label.tiers(columns))
        texts = self.text_columns(columns, sample, offered)
        return next(filter(None, usual), [at for at in offered.labels if at not in texts])

    def choose(
        self, columns: list[str], sample: list[Row], source: str, has_header: bool, offered: Offered
    ) -> tuple[list[int], int | None]:
        """The positions of the text columns and of the label column, if there is one, given the first rows."""
        hints = self._hints
        texts = self.text_columns(columns, sample, offered)
        labels = self.label_columns(columns, sample, offered)
        is_in_doubt = hints.may_label and len(labels) > 1 and bool(self.label.matches(columns))
        must_label = hints.needs_labels or (hints.label_column and not hints.label_or_usual) or is_in_doubt
        if not texts or (must_label and len(labels) != 1):
            role = self.label if texts else self.text
            matches = labels if texts else self._doubtful_texts(columns, sample, offered)
            problem = self._problem(role, matches, columns)
            guess = _guess(
                _cells(columns, sample), texts, matches, (labels or range(len(columns))) if must_label else []
            )
            remedy = self._remedy(role, columns, guess, doubt_header=has_header and not matches)
            raise InputError(f"{source} {problem}. Its columns are {listing(columns)}. {remedy}")
        if must_label and labels[0] in texts:
            raise InputError(
                f"The column {columns[labels[0]]!r} of {source} cannot hold both texts and labels. "
                "Name two columns with --text-column and --label-column."
            )
        return texts, labels[0] if len(labels) == 1 and labels[0] not in texts else None

    def _usual_texts(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        """The columns that may equally well be the one with the texts."""
        if not self._hints.header and len(columns) == 1:
            return [0]
        exact, *others = replace(self.text, given=()).tiers(columns)
        wordy = self._wordy(columns, sample, offered)
        usual = exact or next(filter(None, ([at for at in tier if at in wordy] for tier in others)), [])
        if usual or offered.texts is None:
            return usual
        return [at for at in wordy if at not in self.label.matches(columns)]

    def _with_title(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        labels = self.label.matches(columns)
        names = {at: clean_label(columns[at]) for at in self._wordy(columns, sample, offered) if at not in labels}
        return list(title_and_body(names) or ()) if self._hints.layouts else []

    def _wordy(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        """`comments` may be a count, but one request's `message` may well be a number."""
        cells = _cells(columns, sample)
        figures = {at for at, column in enumerate(cells) if _are_figures(column)}
        has_words = any(column for at, column in enumerate(cells) if at not in figures)
        counts = {at for at in figures if has_words and (len(cells[at]) > 2 or columns[at].lower().endswith("s"))}
        return [at for at in (range(len(columns)) if offered.texts is None else offered.texts) if at not in counts]

    def _doubtful_texts(self, columns: list[str], sample: Sequence[Row], offered: Offered) -> list[int]:
        named = self.text.named(columns)
        if len(named) > len(self.text.given):
            return named
        return [] if self.text.given and not self.text.or_usual else self._usual_texts(columns, sample, offered)

    def _problem(self, role: Role, matches: list[int], columns: list[str]) -> str:
        if matches:
            return f"has more than one possible {role.name} column: {listing([columns[at] for at in matches])}"
        lacking = [name for name in role.given if not replace(role, given=[name]).named(columns)]
        if lacking and not role.or_usual:
            return f"has no column {lacking[0]!r}"
        if counts := role.matches(columns):
            return f"has numbers or dates, not texts, in its column {columns[counts[0]]!r}"
        if not self._hints.header:
            return f"has no header to tell its {role.name} column by"
        return f"has no column with a usual name for the {role.name}, such as {role.name!r}"

    def _remedy(self, role: Role, columns: list[str], guess: list[tuple[str, int]], doubt_header: bool) -> str:
        if role.name not in dict(guess):
            return "Add a column of labels."
        by_name = " ".join(f"--{name}-column {shlex.quote(columns[at])}" for name, at in guess)
        choose = f"Choose one with --{role.name}-column, as in: {by_name}"
        if not doubt_header or any(self.text.tiers(columns)[:3] + self.label.tiers(columns)[:3]):
            return choose
        by_number = " ".join(f"--{name}-column {at + 1}" for name, at in guess)
        return f"If that row is data, give: --no-header {by_number}\nIf it is a header: {choose}"

    def _heads_rows(self, rows: Sequence[Row], position: int, first: Row) -> bool:
        """Rows above a header are lost, and "question" or "Y" may as well be data, so the evidence must be strong."""
        row = rows[position]
        texts = self.text.matches(row)
        labels = self.label.matches(row)
        if self.text.tiers(row)[0] and self.label.tiers(row)[0]:
            return True
        if not texts or any(map(is_figure, row)):
            return False
        if self.text.is_plain_in(first) and not self._hints.needs_labels:
            return False
        if all(map(is_blank, rows[position - 1])):
            return self.text.is_plain_in(row) or bool(labels)
        if self.text.is_plain_in(row) and self.label.is_plain_in(row):
            return True
        # A row of data holds a text of several words, or a value that other rows have too.
        others = [other for other in rows if other is not row]
        recurs = any(row[at] in other[at : at + 1] for at in (*texts, *labels) for other in others)
        is_terse = all(len(as_written(cell).split()) <= 2 and len(as_written(cell)) != 1 for cell in row)
        if recurs or not (labels and is_terse):
            return False
        return self._hints.needs_labels or not self.text.matches(first)


def _are_figures(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_figure, cells))


def _cells(columns: list[str], sample: Sequence[Row]) -> list[list[str]]:
    """Each column's cells that are not blank."""
    return [[as_written(row[at]) for row in sample if not is_blank(row[at])] for at in range(len(columns))]


def _guess(
    cells: list[list[str]], texts: list[int], doubtful: list[int], labels: Sequence[int]
) -> list[tuple[str, int]]:
    """Roles and positions for the message alone: texts are the longest cells, and labels repeat most."""
    possible = doubtful or range(len(cells))
    texts = texts or [max(possible, key=lambda at: (not _are_figures(cells[at]), sum(map(len, cells[at]))))]
    distinct = {at: len(set(cells[at])) for at in labels if at != texts[-1]}  # a `subject` may be the label
    label = sorted(distinct, key=lambda at: (distinct[at] < 2, distinct[at]))[:1]
    return [*(("text", at) for at in texts if at not in label), *(("label", at) for at in label)]


def plain_name(column: object) -> str:
    """A column's name without padding or capitals."""
    return clean_label(column).casefold()


def listing(columns: Sequence[str]) -> str:
    """Names for a message."""
    shown = ", ".join(repr(column[:40]) for column in columns[:_LISTED])
    return shown + (f" and {len(columns) - _LISTED} more" if len(columns) > _LISTED else "")
