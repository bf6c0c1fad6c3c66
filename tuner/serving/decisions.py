"""From probabilities to labels, confidences and refusals, for every kind of classifier."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["DecisionRule", "Readings", "class_shares", "least_share", "rank_names", "references_needed"]

_FEWEST_REFERENCES = 4
_LEAST_SHARE = 1e-12  # the inverse of a far smaller one would overflow

Probabilities = NDArray[np.float64]  # [texts, classes]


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


@dataclass(frozen=True)
class DecisionRule:
    """How a classifier turns its probabilities into answers.

    Attributes:
        multi_label: Whether a text gets every class that is likelier than not, rather than the likeliest.
        none_applies: Whether it may then get no class.
        least_sure_confidence: Whether its confidence is then that of the least sure decision.
    """

    classes: Sequence[str]
    multi_label: bool = False
    none_applies: bool = False
    least_sure_confidence: bool = False

    def decide(self, probabilities: Probabilities) -> NDArray[np.bool_]:
        """The classes that each text gets. [texts, classes]"""
        best: NDArray[np.bool_] = probabilities.argmax(axis=1)[:, None] == np.arange(len(self.classes))
        if not self.multi_label:
            return best
        likely = probabilities > 0.5
        return likely if self.none_applies else likely | best

    def labels(self, probabilities: Probabilities) -> list[Any]:
        """Each text's label or, where it may have several, the list of them."""
        classes = np.array(self.classes, dtype=object)
        if self.multi_label:
            return [classes[marks].tolist() for marks in self.decide(probabilities)]
        return list(classes[probabilities.argmax(axis=1)])

    def confidences(self, probabilities: Probabilities) -> NDArray[np.float64]:
        """The probability of the likeliest class or, with several labels to a text, that every decision is right."""
        if not self.multi_label:
            return np.asarray(probabilities.max(axis=1))
        by_class = np.where(self.decide(probabilities), probabilities, 1 - probabilities)
        return np.asarray(by_class.min(axis=1) if self.least_sure_confidence else by_class.prod(axis=1))

    def answer(
        self, readings: Readings, top: int | None, abstain: float | None, min_confidence: float | None
    ) -> dict[str, list[Any]]:
        """The cells of each column of the answers. A refused text has None for its label."""
        probabilities = readings.probabilities
        columns: dict[str, NDArray[Any]] = {"confidence": self.confidences(probabilities).round(4)}
        refused = ~readings.readable
        if min_confidence:  # a class's share, however large, is no confidence about this text
            refused |= ~readings.known | (columns["confidence"] < min_confidence)
        if top:
            ranking = np.argsort(-probabilities, axis=1, kind="stable").T
            for rank, ranked in enumerate(ranking[1:top], 2):
                label, confidence = rank_names(rank)
                columns[label] = np.array(self.classes, dtype=object)[ranked]
                columns[confidence] = probabilities[np.arange(len(ranked)), ranked].round(4)
        if abstain:
            columns["novelty"] = readings.novelty.round(4)
            refused |= columns["novelty"] > 1 - abstain
        labels = [None if refuse else label for label, refuse in zip(self.labels(probabilities), refused, strict=True)]
        return {"predicted_label": labels} | {name: column.tolist() for name, column in columns.items()}


def rank_names(rank: int) -> tuple[str, str]:
    """The columns of the class that is ranked second, third and so on."""
    return f"top_{rank}_label", f"top_{rank}_confidence"


def class_shares(counts: Collection[int]) -> NDArray[np.float64]:
    """What stands for the probabilities of a text that holds nothing known, from each class's number of labels."""
    labels = np.array(list(counts)) + (not any(counts))
    return np.asarray(labels / labels.sum())


def references_needed(share: float) -> int:
    """A text like n others fits worse than them all once in n + 1 times, so no smaller share can be kept."""
    return max(math.ceil(round(1 / max(share, _LEAST_SHARE), 6)) - 1, _FEWEST_REFERENCES)


def least_share(references: int) -> float:
    """The smallest share, in thousandths, on which a classifier with so many texts to compare with can abstain."""
    return math.ceil(1000 / (references + 1)) / 1000
