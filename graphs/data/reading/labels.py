"""From the cells of the label and split columns to classes and held-out rows."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import NONE_APPLIES
from graphs.data.reading.cells import SQL_NULL, as_written, clean_label, is_blank
from graphs.data.reading.grids import Request
from graphs.data.reading.limits import MAX_CLASSES
from graphs.support import InputError

__all__ = [
    "REFUSALS",
    "SPLIT_NAMES",
    "VERDICT",
    "check_classes",
    "check_repeated",
    "corrections",
    "encode_labels",
    "encode_split",
    "label_key",
    "labels_in",
    "minus_one_is_class",
]

SPLIT_NAMES = ("train", "training", "validation", "valid", "val", "dev", "test")
VERDICT = "answer"  # Prodigy's column for whether the label beside it holds
REFUSALS = ("reject", "ignore")
_PLACEHOLDERS = {"?", "-", "na", "n/a", "#n/a", "nan", "null", "unlabelled", "unlabeled", "unsup", "todo", "tbd"}
_FEWEST_TO_TELL = 8
_MOST_LONE = 0.8
_CLASS_NAME = re.compile(r"[^\s\d,;]+( [^\s\d,;]+){0,3}")  # not an id or a sentence
_NEGATIVE_NUMBER = re.compile(r"-\d*[.,]?\d+")
_QUOTED = re.compile("'[^']*'" + '|"[^"]*"')
_QUOTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED.pattern})\s*,?\s*)*\]")  # a list that pandas has saved as CSV

Labelled = Iterable[tuple[str, list[str]]]  # texts with their labels


def labels_in(cells: Sequence[object], request: Request) -> list[list[str]]:
    """Each cell's labels, cleaned: none if it is unlabelled, and `NONE_APPLIES` for an empty list."""
    separator = request.hints.multi_label
    clean = cache(clean_label)
    blank = {"", *map(label_key, map(clean, request.hints.unlabelled_values))}
    null = "" if request.hints.literal else SQL_NULL
    rows = []
    for cell in cells:
        parts: Sequence[object] = list(cell) if isinstance(cell, list | tuple | set | np.ndarray) else [cell]
        if any(isinstance(part, dict | list) for part in parts):
            raise InputError(f"{request.source} has the label {str(cell)[:40]}. Give each text one plain label.")
        if separator and isinstance(cell, str):
            is_list = _QUOTED_LIST.fullmatch(cell.strip())
            parts = [part[1:-1] for part in _QUOTED.findall(cell)] if is_list else cell.split(separator)
        cleaned = map(clean, map(as_written, parts or [NONE_APPLIES if request.hints.layouts else ""]))
        rows.append([label for label in cleaned if label != null and label_key(label) not in blank])
    return rows


def corrections(had: Labelled, returned: Labelled, source: str) -> dict[str, list[str]]:
    """The labels that a returned file gives each known text. Where its copies differ, the edited one counts."""
    before, after = (defaultdict[str, Counter[frozenset[str]]](Counter) for _ in range(2))
    spelt = {}
    for counts, rows in ((before, had), (after, returned)):
        for text, labels in rows:
            key = frozenset(map(label_key, labels))
            spelt[key] = labels
            counts[text][key] += 1
    corrected: dict[str, list[str]] = {}
    for text in filter(before.__contains__, after):
        edited = list(after[text] if len(after[text]) == 1 else after[text] - before[text])
        if len(edited) > 1:
            shown = " and ".join(repr(label) for key in edited for label in spelt[key])
            raise InputError(f"{source} gives copies of the text {text[:60]!r} the labels {shown}. Label them alike.")
        corrected.update((text, spelt[key]) for key in edited)
    return corrected


def encode_labels(labels: Sequence[Sequence[str]], request: Request) -> tuple[list[list[int]], list[str]]:
    """Each row's indices into the sorted classes, and the classes. Spellings are merged across case."""
    labels = _without_minus_one(labels, request)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, count in Counter(label for row in labels for label in row).items():
        spellings[label_key(label)][label] = count
    # The commonest spelling names the class; ties go by alphabet, so that row order does not matter.
    names = {key: max(sorted(seen, reverse=True), key=seen.__getitem__) for key, seen in spellings.items()}
    classes = sorted(names.values())
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{request.source} has {len(classes):,} classes, such as {classes[0][:40]!r}; "
            f"the limit is {MAX_CLASSES:,}. Merge rare classes, or choose another --label-column."
        )
    for key, seen in spellings.items():
        if len(seen) > 1:
            merged = f"Merged the labels {sorted(seen)}, which differ only in case or width"
            request.notices.append(f"{merged}, as {names[key]!r}.")
    request.notices.extend(f"{request.source}: {doubt}" for doubt in _doubts(classes, request))
    index = {label: classes.index(names[key]) for key, seen in spellings.items() for label in seen}
    return [sorted({index[label] for label in row}) for row in labels], classes


def encode_split(cells: Sequence[object], labelled: NDArray[np.bool_], request: Request) -> NDArray[np.bool_] | None:
    """Which rows a split column reserves for testing. Only unlabelled rows may leave it blank."""
    parts = ["" if is_blank(cell) else clean_label(cell).lower() for cell in cells]
    remedy = "Rename the column to have it ignored."
    for cell, part, has_label in zip(cells, parts, labelled, strict=True):
        if part not in SPLIT_NAMES and (part or has_label):
            raise InputError(
                f"The split column of {request.source} holds {as_written(cell)[:40]!r}; "
                f"each labelled row needs train, validation, dev or test. {remedy}"
            )
    held_out = np.array([part == "test" for part in parts], dtype=np.bool_)
    if not held_out[labelled].any():
        request.notices.append(f"{request.source} marks no labelled row as test, so its split column is ignored.")
        return None
    if held_out[labelled].all() and not request.hints.may_test_all:
        raise InputError(f"The split column of {request.source} needs labelled rows in both train and test. {remedy}")
    return held_out


def label_key(label: str) -> str:
    """The same for labels that differ only in case or width."""
    return unicodedata.normalize("NFKC", label).lower()


def minus_one_is_class(labels: Iterable[str]) -> bool:
    """Whether -1 is a point on the scale of these cleaned labels. Otherwise it marks unlabelled texts."""
    others = {label.removeprefix("+") for label in labels} - {"-1"}
    return others in ({"1"}, {"0", "1"}) or any(map(_NEGATIVE_NUMBER.fullmatch, others))


def check_classes(classes: Sequence[str], source: str, notices: Sequence[str] = ()) -> None:
    """Refuse too few classes to tell apart. The reader's `notices` may tell why there are no more."""
    why = "".join(f"\n{notice}" for notice in notices)
    if not classes:
        raise InputError(f"{source} has no labels. Label some texts, or choose another --label-column.{why}")
    if len(classes) == 1:
        raise InputError(f"{source} has only one class, {classes[0]!r}. Label texts of at least one other.{why}")


def check_repeated(labels: Sequence[Sequence[str]], has_usual_name: bool, source: str) -> None:
    """Refuse a column in which nearly every row is its own class, unless it plainly has one example of each."""
    counts = Counter(label_key(label) for row in labels for label in row)
    lone = [row[0] for row in labels if row and all(counts[label_key(label)] == 1 for label in row)]
    if len(labels) < _FEWEST_TO_TELL or len(lone) <= _MOST_LONE * len(labels):
        return
    if not (has_usual_name and all(map(_CLASS_NAME.fullmatch, lone))):
        raise InputError(
            f"{len(lone):,} of the {len(labels):,} rows of {source} would each be a class of its own, such as "
            f"{lone[0][:40]!r}. Check --label-column and --separator. If each class has one example, label more, "
            "or name the classes with --class-names."
        )


def _without_minus_one(labels: Sequence[Sequence[str]], request: Request) -> Sequence[Sequence[str]]:
    """Unless it is a class. scikit-learn and Hugging Face write -1 for a text without a label."""
    marked = sum("-1" in row for row in labels)
    if not marked or request.hints.literal or minus_one_is_class({label for row in labels for label in row}):
        return labels
    request.notices.append(
        f"{request.source}: the label -1 of {marked:,} row(s) is read as no label. If it is a class, rename it."
    )
    return [[label for label in row if label != "-1"] for row in labels]


def _doubts(classes: list[str], request: Request) -> Iterator[str]:
    """Classes that may be something else. They are kept as they are, since they may well be meant."""
    for label in classes:
        is_beside_zero_and_one = label == "-1" and set(classes) == {"-1", "0", "1"} and not request.hints.literal
        if label.lower() in _PLACEHOLDERS or is_beside_zero_and_one:
            yield (
                f"{label!r} is read as a class. "
                f"If it means that a text has no label, add --unlabelled-value {shlex.quote(label)}."
            )
    for label in classes:
        bare = label.rstrip(".,;:!。")
        if bare != label and label_key(bare) in map(label_key, classes):
            yield f"{label!r} and {bare!r} are two classes. If they are one, spell them alike."
    for separator in "" if request.hints.multi_label else "|;,+/&#":
        joined = ((label, [part.strip() for part in label.split(separator)]) for label in classes if separator in label)
        if several := [
            label for label, parts in joined if separator == "|" or (all(parts) and set(parts) & set(classes))
        ]:
            yield (
                f"{several[0]!r} is read as one class. "
                f"If it is several labels, use `shorttune fit --multi-label {shlex.quote(separator)}`."
            )
