"""Labels that were blanked in a file of `audit`. In any other file, a blank only means that nobody has got to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphs.data.corpus import returned_identity
from graphs.data.reading.cells import is_blank
from graphs.data.reading.grids import Row
from graphs.data.reading.labels import Labelled, label_key
from graphs.data.reading.tables import Table

__all__ = ["erased_texts"]

_AUDIT_COLUMN = "likelier_label"  # numbered, if the data had a column of this name


def erased_texts(table: Table, rows: Sequence[Row], had: Labelled, returned: Labelled) -> set[str]:
    """The texts that lose their label. Blanking one of a text's conflicting labels leaves it the other."""
    at = table.label_index
    if at is None or not any(column.startswith(_AUDIT_COLUMN) for column in table.columns):
        return set()
    before = _labels_by_text(had)
    after = _labels_by_text(returned)
    blanked = {returned_identity(table.text(row)) for row in rows if is_blank(row[at])}
    return {text for text in blanked if before[text] and after[text] in (set(), before[text])}


def _labels_by_text(rows: Iterable[tuple[str, list[str]]]) -> defaultdict[str, set[str]]:
    labels_by_text = defaultdict[str, set[str]](set)
    for text, labels in rows:
        labels_by_text[text].update(map(label_key, labels))
    return labels_by_text
