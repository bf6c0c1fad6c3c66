"""From probabilities to the columns that `predict` adds."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import NONE_APPLIES
from graphs.support import InputError
from model.metrics import Probabilities
from model.novelty import FEWEST_FOR_NOVELTY
from tuner.classifying.manifest import Manifest
from tuner.options import Answers

__all__ = [
    "Readings",
    "answer_columns",
    "check_abstaining",
    "check_answers",
    "column_names",
    "confidences",
    "decided_labels",
    "label_cell",
]


class Readings(NamedTuple):
    """What a classifier makes of some texts.

    Attributes:
        known: Whether a text holds anything that it knows. If not, the probabilities are the classes' shares.
        readable: False for a text that is empty, or in a script that it cannot read.
    """

    probabilities: Probabilities
    novelty: NDArray[np.float64]
    known: NDArray[np.bool_]
    readable: NDArray[np.bool_]


def check_answers(asked: Answers, manifest: Manifest) -> None:
    """Refuse what this classifier cannot answer."""
    classes = len(manifest.classes)
    if asked.top is not None and not 1 <= asked.top <= classes:
        raise InputError(f"--top cannot be {asked.top}: it should lie between 1 and the {classes} classes.")
    if asked.abstain is not None and not 0 < asked.abstain < 1:
        raise InputError(
            f"--abstain cannot be {asked.abstain}: it should be a share above 0 and below 1, such as 0.05."
        )
    if asked.min_confidence is not None and not 0 <= asked.min_confidence <= 1:
        raise InputError(f"--min-confidence cannot be {asked.min_confidence}: it should lie between 0 and 1.")
    if asked.abstain and not manifest.novelty_views:
        raise InputError(
            "This classifier cannot abstain, as it has too few labels or no text vectors, or was saved by an earlier "
            f"release. Save a new one with `shorttune fit` or `final --save`, from at least {_needed(asked.abstain):,} "
            "labelled texts, or use --min-confidence."
        )


def check_abstaining(share: float, references: int) -> None:
    """Refuse a share that cannot be kept with so few labelled texts."""
    needed = _needed(share)
    if references < needed:
        least = math.ceil(1000 / (references + 1)) / 1000
        raise InputError(
            f"--abstain {share:g} needs {needed:,} different labelled texts to compare with, and this classifier has "
            f"{references:,}. Label {needed - references:,} more and train again, or use --abstain {least:g} or more."
        )


def column_names(asked: Answers) -> list[str]:
    """The names of what is added."""
    ranks = [f"top_{rank}_{part}" for rank in range(2, (asked.top or 1) + 1) for part in ("label", "confidence")]
    others = {"novelty": asked.abstain, "because": asked.explain}
    return ["predicted_label", "confidence", *ranks, *filter(others.get, others)]


def answer_columns(asked: Answers, manifest: Manifest, readings: Readings) -> dict[str, list[Any]]:
    """The cells of each column but `because`. A refused text has None for its label, and one with several a list."""
    classes = np.array(list(manifest.classes), dtype=object)
    probabilities = readings.probabilities
    columns = [confidences(probabilities, manifest).round(4)]
    refused = ~readings.readable
    if asked.min_confidence:  # a class's share, however large, is no confidence about this text
        refused |= ~readings.known | (columns[0] < asked.min_confidence)
    for ranked in np.argsort(-probabilities, axis=1, kind="stable").T[1 : asked.top or 1]:
        columns += [classes[ranked], probabilities[np.arange(len(ranked)), ranked].round(4)]
    if asked.abstain:
        columns.append(readings.novelty.round(4))
        refused |= columns[-1] > 1 - asked.abstain
    labels = decided_labels(probabilities, manifest)
    kept = [None if refuse else label for label, refuse in zip(labels, refused, strict=True)]
    return dict(zip(column_names(asked), [kept, *(column.tolist() for column in columns)], strict=False))


def decided_labels(probabilities: Probabilities, manifest: Manifest) -> list[Any]:
    """Each text's label or, where it may have several, the list of them."""
    classes = np.array(list(manifest.classes), dtype=object)
    lists = [classes[marks].tolist() for marks in manifest.decide(probabilities)]
    return lists if manifest.separator else [label for (label,) in lists]


def label_cell(label: str | list[str] | None, manifest: Manifest) -> str | None:
    """An answer as a table holds it, so that it can be read back as a label."""
    return ((manifest.separator or "").join(label) or NONE_APPLIES) if isinstance(label, list) else label


def confidences(probabilities: Probabilities, manifest: Manifest) -> NDArray[np.float64]:
    """The probability of the likeliest class or, with several labels to a text, that every decision is right."""
    if not manifest.separator:
        return np.asarray(probabilities.max(axis=1))
    by_class = np.where(manifest.decide(probabilities), probabilities, 1 - probabilities)
    return np.asarray(by_class.min(axis=1) if manifest.least_sure_confidence else by_class.prod(axis=1))


def _needed(share: float) -> int:
    """A text like n others fits worse than them all once in n + 1 times, so no smaller share can be kept."""
    return max(math.ceil(round(1 / share, 6)) - 1, FEWEST_FOR_NOVELTY)
