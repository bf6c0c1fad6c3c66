"""From the cells of the label and split columns to classes and held-out rows."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import UNLABELLED
from graphs.data.reading.cells import as_written, clean_label
from graphs.data.reading.limits import MAX_CLASSES
from graphs.support import InputError

__all__ = ["encode_labels", "encode_split"]

_IS_HELD_OUT = {
    "train": False,
    "training": False,
    "validation": False,
    "valid": False,
    "val": False,
    "dev": False,
    "test": True,
}


def encode_labels(cells: Sequence[object], source: str, notices: list[str]) -> tuple[NDArray[np.int64], list[str]]:
    """Each row's index into the sorted classes, and the classes. Spellings are merged across case."""
    if not all(isinstance(cell, str) for cell in cells):
        _check_single(cells, source)
    written = list(map(as_written, cells))
    counts = Counter(written)
    cleaned = {raw: label for raw in counts if (label := clean_label(raw))}
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for raw, label in cleaned.items():
        spellings[_key(label)][label] += counts[raw]
    # The commonest spelling names the class; ties go by alphabet, so that row order does not matter.
    names = {key: max(sorted(seen, reverse=True), key=seen.__getitem__) for key, seen in spellings.items()}
    classes = sorted(names.values())
    _check_classes(classes, source)
    notices.extend(
        f"Merged the labels {sorted(seen)}, which differ only in case or width, as {names[key]!r}."
        for key, seen in spellings.items()
        if len(seen) > 1
    )
    index = {raw: classes.index(names[_key(label)]) for raw, label in cleaned.items()}
    return np.array([index.get(raw, UNLABELLED) for raw in written], dtype=np.int64), classes


def encode_split(cells: Sequence[object], labels: NDArray[np.int64], source: str) -> NDArray[np.bool_]:
    """Which rows a split column reserves for testing. Only unlabelled rows may leave it blank."""
    parts = [clean_label(cell).lower() for cell in cells]
    labelled = labels != UNLABELLED
    remedy = "Rename the column to have the split drawn for you."
    for cell, part, has_label in zip(cells, parts, labelled, strict=True):
        if part not in _IS_HELD_OUT and (part or has_label):
            raise InputError(
                f"The split column of {source} holds {as_written(cell)[:40]!r}; "
                f"each labelled row needs train, validation, dev or test. {remedy}"
            )
    held_out = np.array([_IS_HELD_OUT.get(part, False) for part in parts], dtype=np.bool_)
    if held_out[labelled].all() or not held_out[labelled].any():
        raise InputError(f"The split column of {source} needs labelled rows in both train and test. {remedy}")
    return held_out


def _key(label: str) -> str:
    return unicodedata.normalize("NFKC", label).lower()


def _check_single(cells: Sequence[object], source: str) -> None:
    for cell in cells:
        if isinstance(cell, list | tuple | set | dict | np.ndarray):
            raise InputError(f"{source} has the label {str(cell)[:40]}. Give each text one plain label.")


def _check_classes(classes: list[str], source: str) -> None:
    if not classes:
        raise InputError(f"{source} has no labels. Label some texts, or choose another --label-column.")
    if len(classes) == 1:
        raise InputError(f"{source} has only one class, {classes[0]!r}. Label texts of at least one other.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{source} has {len(classes):,} classes, such as {classes[0][:40]!r}; the limit is "
            f"{MAX_CLASSES:,}. Merge rare classes, or choose another --label-column."
        )
