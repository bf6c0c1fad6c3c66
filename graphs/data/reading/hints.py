"""What a user says of a table, where a reader could only guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphs.support import InputError

__all__ = ["Hints"]


@dataclass(frozen=True, kw_only=True)
class Hints:
    """Each of the first eight is a flag; `header` is false under --no-header.

    Attributes:
        layouts: Tools' layouts, "none applies" and titles are recognised. Earlier searches were read without.
        literal: -1 and \\N are labels like any other.
        known_labels: Labels that are known from elsewhere. A column of such a name is no mere flag.
        needs_labels: The table is of no use without a label column.
        may_label: Its label column is used if it has one, and so must not be in doubt.
        may_test_all: Its split column may mark every labelled row as test.
        or_usual, label_or_usual: The text or label column was named for another file, and this one may lack it.
        separator_or_usual: Likewise for the separator.
    """

    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    unlabelled_values: Sequence[str] = ()
    multi_label: str | None = None
    separator: str | None = None

    layouts: bool = True
    literal: bool = False
    known_labels: frozenset[str] = frozenset()
    needs_labels: bool = False
    may_label: bool = False
    may_test_all: bool = False
    or_usual: bool = False
    label_or_usual: bool = False
    separator_or_usual: bool = False

    def __post_init__(self) -> None:
        values = self.unlabelled_values
        object.__setattr__(
            self, "unlabelled_values", tuple(map(str, [values] if isinstance(values, str | int) else values))
        )
        if self.multi_label == "":
            raise InputError("--multi-label needs what stands between two labels, such as '|'.")
        names = self.text_columns
        if len(set(names)) < len(names):
            raise InputError("--text-column names one column twice. Name each once.")
        object.__setattr__(self, "text_column", list(names) if len(names) > 1 else next(iter(names), None))
        if self.separator in ("tab", r"\t"):  # a tab is hard to type
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"--separator cannot be {self.separator!r}. Give one character, such as ';', or tab.")

    @property
    def text_columns(self) -> tuple[str, ...]:
        """The names in `text_column`, of which there may be none, one or several."""
        given = self.text_column
        return tuple(map(str, [given] if isinstance(given, str | int) else given or ()))

    @property
    def wants_labels(self) -> bool:
        """Whether the table's labels are used."""
        return self.needs_labels or self.may_label

    def for_more_texts(self) -> "Hints":
        """Those for a file of unlabelled texts that goes with this one."""
        return replace(self._for_another_file(), label_column=None, needs_labels=False, may_label=False)

    def for_texts_alone(self) -> "Hints":
        """Those for finding the text columns of this file, once its labels are found."""
        return replace(self, needs_labels=False, may_label=False, label_or_usual=True)

    def for_more_labels(self) -> "Hints":
        """Those for a file that `suggest` or `audit` wrote, and that comes back filled in."""
        return replace(self._for_another_file(), header=True, encoding=None, needs_labels=True, label_or_usual=True)

    def _for_another_file(self) -> "Hints":
        return replace(self, sheet=None, or_usual=True, separator_or_usual=True)
