"""scikit-learn's `y` in each of its forms: a label, a list of labels, or a row of zeros and ones for each text."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from graphs.data.reading.cells import clean_label, is_blank
from graphs.data.reading.labels import minus_one_is_class
from graphs.support import InputError

__all__ = ["Form", "classless_rows", "form_of", "label_lists", "typed_like", "unlabelled_marks"]

Form = Literal["one", "lists", "matrix"]
_SEVERAL = (list, tuple, set, np.ndarray)


def form_of(y: Any, separator: str | None) -> Form:
    """As in scikit-learn, nested lists of one length are a matrix if they hold only zeros and ones."""
    if getattr(y, "ndim", 1) == 2:
        return "matrix" if y.shape[1] > 1 else "lists" if separator else "one"
    nested = [cell for cell in y if isinstance(cell, _SEVERAL)]
    widths = {len(cell) for cell in nested if not isinstance(cell, set)}
    is_table = len(nested) == len(y) and len(widths) == 1 and min(widths) > 1
    if is_table and all(value in (0, 1) for cell in nested for value in cell):
        return "matrix"
    return "lists" if nested or separator else "one"


def label_lists(y: Any, form: Form, separator: str | None) -> list[list[Any]]:
    """Each text's labels as Python's own values, without blanks. In a matrix they are the numbers of its columns."""
    if form == "matrix":
        marks = y.toarray() if hasattr(y, "toarray") else np.asarray(y if getattr(y, "ndim", 1) == 2 else list(y))
        if not np.isin(marks, (0, 1)).all():
            raise InputError("A matrix of labels holds only zeros and ones. For others, give a list for each text.")
        return [np.flatnonzero(row).tolist() for row in marks]
    lists = []
    for cell in np.asarray(y, object)[:, 0] if getattr(y, "ndim", 1) == 2 else y:
        parts = cell if isinstance(cell, _SEVERAL) else [cell]
        if separator and isinstance(cell, str):
            parts = [part.strip() for part in cell.split(separator)]
        lists.append([part.item() if isinstance(part, np.generic) else part for part in parts if not is_blank(part)])
    return lists


def classless_rows(y: Any, form: Form) -> NDArray[np.bool_]:
    """Which texts no class applies to: those with an empty list, or a row of zeros."""
    if form == "matrix":
        return np.array([not row for row in label_lists(y, form, None)], bool)
    cells = np.asarray(y, object)[:, 0] if getattr(y, "ndim", 1) == 2 else y
    return np.array([isinstance(cell, _SEVERAL) and not len(cell) for cell in cells], bool)


def unlabelled_marks(labels: set[Any], unlabelled_value: Any) -> set[Any]:
    """Those of the labels that mean none: `unlabelled_value`, and -1 unless it is a point on their scale."""
    given = {label for label in labels if unlabelled_value is not None and _same(label, unlabelled_value)}
    # cross_val_predict numbers all labels from 0 before the estimator sees them, and so hides the mark.
    if unlabelled_value is not None and not given and labels == set(range(len(labels))):
        message = (
            f"No label is {unlabelled_value!r}. If cross_val_predict has renumbered it, it would be learnt as a class. "
            "Keep unlabelled texts out of X, and give them as params={'unlabelled': texts}."
        )
        if isinstance(unlabelled_value, str) and not unlabelled_value.lstrip("-").isdigit():
            raise InputError(message)
        warnings.warn(message, stacklevel=3)
    others = labels - given
    if minus_one_is_class(map(clean_label, others)):
        return given
    return given | {label for label in others if _same(label, -1)}


def typed_like(labels: Iterable[Any], names: Iterable[Any]) -> Sequence[Any]:
    """The keys of `class_names` in the type of the labels. A file's keys are always strings."""
    spelt = {clean_label(label): label for label in labels}
    kind: Any = next((type(label) for label in spelt.values() if type(label) in (int, float, str)), lambda name: name)
    try:
        return [spelt[clean_label(name)] if clean_label(name) in spelt else kind(name) for name in names]
    except ValueError:
        raise InputError(
            "The labels are numbers, and the keys of class_names are not. Use the same for both, and numbers "
            "with cross_val_predict, which turns any labels into 0, 1, 2 and so on."
        ) from None


def _same(label: Any, other: Any) -> bool:
    return clean_label(label) == clean_label(other)
