"""Ask a saved classifier, of whatever kind, for all that its students need."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.support import stage
from graphs.views.passes import through_the_cache
from graphs.views.vector import VectorView
from graphs.views.view import NONE
from model.metrics import Probabilities
from model.task import Rows
from tuner.classifying.classifier import BATCH, Classifier

__all__ = ["Answers", "ask", "encoders_of"]


class Answers(NamedTuple):
    """A row for each text.

    Attributes:
        vectors: The teacher's own, side by side. They tell a student more about a text than its class does.
    """

    probabilities: Probabilities
    novelty: NDArray[np.float64]
    vectors: Vectors

    @staticmethod
    def joined(parts: Sequence["Answers"]) -> "Answers":
        """One after another."""
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Rows) -> "Answers":
        """Those for some of the texts."""
        return Answers(self.probabilities[rows], self.novelty[rows], self.vectors[rows])


def encoders_of(teacher: Classifier) -> dict[str, str]:
    """Its sentence encoders at the commits that it was trained with, by a short name that holds no path."""
    needs = (need for view in teacher.views.values() for need in view.needs())
    names = sorted({name for name, remedy in needs if remedy.get("encoder") == NONE})
    return {Path(name).name.partition("@")[0]: name for name in names}  # NAME@COMMIT sorts after NAME, and stays


def ask(teacher: Classifier, texts: Sequence[str]) -> Answers:
    """Texts that a `fit` or a search has encoded on this machine are not encoded again."""
    batches = []
    with through_the_cache(), stage("Asking the teacher", len(texts)) as advance:
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            readings = teacher.readings(batch)
            batches.append(Answers(readings.probabilities, readings.novelty, _vectors(teacher, batch)))
            advance(len(batch))
    return Answers.joined(batches)


def _vectors(teacher: Classifier, texts: Sequence[str]) -> Vectors:
    views = [teacher.views[key] for key in teacher.manifest.novelty_views]
    parts = [unit_rows(view.training_vectors(texts) - view.centre) for view in views if isinstance(view, VectorView)]
    return np.hstack([np.empty((len(texts), 0), np.float32), *parts])
