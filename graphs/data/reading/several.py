"""Whether a text may have several labels, or none that applies, where the user has not said so."""

from collections.abc import Iterable, Sequence

from graphs.data.corpus import NONE_APPLIES
from graphs.data.reading.labels import label_key
from graphs.data.reading.tables import Table
from graphs.support import InputError

__all__ = ["free_separator", "has_several", "settle_empty_lists"]

_AS_UNLABELLED = f"--unlabelled-value '{NONE_APPLIES}'"


def has_several(table: Table, labels: Sequence[Sequence[str]]) -> bool:
    """Whether a row has several labels, or has said no to every class. Empty lists alone may be unlabelled rows."""
    if any(len(set(map(label_key, row))) > 1 for row in labels if len(row) > 1):
        return True
    return bool(table.labels and table.labels.denies) and [NONE_APPLIES] in labels


def free_separator(labels: Iterable[str]) -> str:
    """What can join several of these labels, as none of them holds it."""
    characters = set("".join(set(labels)))
    return next((each for each in "|;,#" if each not in characters), "\N{BROKEN BAR}")


def settle_empty_lists(table: Table, labels: list[list[str]], several: bool) -> list[list[str]]:
    """With `several` labels to a text they mean that none applies, and otherwise that the text is unlabelled."""
    hints = table.request.hints
    empty = labels.count([NONE_APPLIES]) if hints.layouts else 0
    if not empty:
        return labels
    rows = f"{empty:,} row(s) of {table.source}"
    as_none = "--multi-label '|'"
    if not several:
        table.notices.append(f"{rows} have no label, and are unlabelled. If no class applies to them, add {as_none}.")
        return [[] if row == [NONE_APPLIES] else row for row in labels]
    is_sure = hints.multi_label or (table.labels and table.labels.denies)
    if not is_sure and 2 * empty > sum(map(bool, labels)):
        raise InputError(
            f"{rows}, which is most, have an empty list of labels. If nobody has labelled them yet, add "
            f"{_AS_UNLABELLED}. If no class applies to them, add {as_none}."
        )
    table.notices.append(f"No class applies to {rows}. If they are only unlabelled, add {_AS_UNLABELLED}.")
    return labels
