"""A model once its members have learnt from the labels, and what it goes on to learn from the unlabelled texts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from graphs.algebra.vectors import Vectors
from model.members import Model
from model.metrics import Probabilities, as_probabilities
from model.self_training import FEWEST_PER_CLASS, learn_head, with_head
from model.task import Rows, Task, Weights, sample_rows

__all__ = ["TrainedModel"]

_MOST_UNLABELLED = 20_000  # more would teach a linear head nothing new


@dataclass(frozen=True)
class TrainedModel:
    """A model, with each member's task and what it has learnt from it.

    Attributes:
        head: That of `model.self_training`, if it has one. It takes the members' distinct text views side by side.
        taught: By row, the members' answers that the head learnt from. Most test texts are among those, and a tuned
            encoder would need minutes to answer them again.
    """

    model: Model
    tasks: Sequence[Task]
    weights: Sequence[Weights]
    head: Weights = field(default_factory=dict)
    taught: Mapping[int, Probabilities] = field(default_factory=dict)

    def predict(self, rows: Rows) -> Probabilities:
        """For rows of the corpus. [rows, classes]"""
        is_taught = np.isin(rows, list(self.taught))
        mixed = np.empty((len(rows), self.tasks[0].classes))
        if is_taught.any():
            mixed[is_taught] = [self.taught[row] for row in rows[is_taught]]
        if not is_taught.all():
            mixed[~is_taught] = self._mixed(rows[~is_taught])
        return with_head(self.head, mixed, self._vectors(rows)) if self.head else mixed

    def self_trained(self) -> Self:
        """With a head, if the model asks for one and the corpus has enough unlabelled texts."""
        train, classes = self.tasks[0].train, self.tasks[0].classes
        if not self.model.learn_unlabelled or train.multi_label or not self._text_views():
            return self
        rows = self._unlabelled_rows()
        if len(rows) < FEWEST_PER_CLASS * classes:
            return self
        # Each view counts as it does in the blend, or the head would follow topics where the classes are none.
        scales = np.concatenate(
            [np.full(view.vectors.shape[1], share**0.5, np.float32) for view, share in self._shares()]
        )
        vectors = self._vectors(rows) * scales
        mixed = self._mixed(rows)
        head = learn_head(mixed, vectors, self._vectors(train.rows) * scales, train.labels)
        head = {**head, "coefficients": scales[:, None] * head["coefficients"]}
        return replace(self, head=head, taught=dict(zip(rows.tolist(), mixed, strict=True)))

    def _mixed(self, rows: Rows) -> Probabilities:
        multi_label = self.tasks[0].train.multi_label
        answers = []
        for member, task, weights in zip(self.model.members, self.tasks, self.weights, strict=True):
            answer = member.family.predict(task, member.settings, weights, rows)
            answers.append(as_probabilities(answer, len(rows), task.classes, multi_label))
        return self.model.mix(answers, multi_label)

    def _text_views(self) -> dict[str, Any]:
        return {task.artifacts.text.key: task.artifacts.text for task in self.tasks if task.artifacts.text}

    def _shares(self) -> list[tuple[Any, float]]:
        """Each text view, with the summed weight of the members that take it."""
        shares: dict[str, float] = defaultdict(float)
        for member, task in zip(self.model.members, self.tasks, strict=True):
            if task.artifacts.text:
                shares[task.artifacts.text.key] += member.weight
        return [(view, shares[key]) for key, view in self._text_views().items()]

    def _vectors(self, rows: Rows) -> Vectors:
        return np.hstack([view.vectors[rows] for view in self._text_views().values()])

    def _unlabelled_rows(self) -> Rows:
        """One row for each distinct text that it did not learn from, in an order that the file's has no say in."""
        task = self.tasks[0]
        view = next(iter(self._text_views().values()))
        _, first, texts = np.unique(view.vectors[: task.artifacts.texts, :16], True, True, axis=0)
        rows = np.delete(first, texts.ravel()[task.train.rows])
        rows = rows[sample_rows(len(rows), task.classes)]
        return np.asarray(rows[:: 1 + len(rows) // _MOST_UNLABELLED])
