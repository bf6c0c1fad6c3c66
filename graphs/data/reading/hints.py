"""What a user says of a table, where a reader could only guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphs.support import InputError

__all__ = ["Hints"]


@dataclass(frozen=True, kw_only=True)
class Hints:
    """Each of the first seven is a flag; `header` is false under --no-header.

    Attributes:
        literal: -1 and \\N are labels like any other.
        needs_labels: The table is of no use without a label column.
        may_label: Its label column is used if it has one, and so must not be in doubt.
        may_test_all: Its split column may mark every labelled row as test.
        or_usual, label_or_usual: The text or label column was named for another file, and this one may lack it.
    """

    text_column: str | None = None
    label_column: str | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    unlabelled_values: Sequence[str] = ()
    multi_label: str | None = None

    literal: bool = False
    needs_labels: bool = False
    may_label: bool = False
    may_test_all: bool = False
    or_usual: bool = False
    label_or_usual: bool = False

    def __post_init__(self) -> None:
        values = self.unlabelled_values
        object.__setattr__(
            self, "unlabelled_values", tuple(map(str, [values] if isinstance(values, str | int) else values))
        )
        if self.multi_label == "":
            raise InputError("--multi-label needs what stands between two labels, such as '|'.")

    def for_more_texts(self) -> "Hints":
        """Those for a file of unlabelled texts that goes with this one."""
        return replace(self, label_column=None, sheet=None, needs_labels=False, may_label=False, or_usual=True)

    def for_more_labels(self) -> "Hints":
        """Those for a file that `suggest` or `audit` wrote, and that comes back filled in."""
        return replace(
            self, header=True, sheet=None, encoding=None, needs_labels=True, or_usual=True, label_or_usual=True
        )
