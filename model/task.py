"""The rows and labels that one seed may see, and what comes of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.views.artifacts import Artifacts

__all__ = ["DivergedError", "Fit", "Labelled", "Rows", "Split", "Task", "Weights", "deal_folds", "sample_rows"]

Rows = NDArray[np.int64]
Weights = Mapping[str, NDArray[Any]]
_NO_ROWS = np.empty(0, np.int64)
_FOLDS = 5
_MOST_CELLS = 4_000_000


class DivergedError(ArithmeticError):
    """The loss or the predictions stopped being finite."""


@dataclass(frozen=True)
class Labelled:
    """Rows of the corpus and their classes.

    Attributes:
        labels: Indices or, for a family's `multi_label`, truth values [rows, classes].
        weights: For a family that `takes_weights`, how much each row counts, if not all alike.
    """

    rows: Rows
    labels: NDArray[Any]
    weights: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def multi_label(self) -> bool:
        """Whether a text may have several classes."""
        return self.labels.ndim == 2

    def take(self, places: NDArray[np.int64]) -> "Labelled":
        """The entries at `places`."""
        return Labelled(self.rows[places], self.labels[places], None if self.weights is None else self.weights[places])


@dataclass(frozen=True)
class Split:
    """A seed and its labels.

    Attributes:
        validation: May be `train` itself. Each text is then predicted without its own label.
        second_fold: Marks one half of `validation`, for cross-fitting.
        test: The rows that a final seed predicts. Their labels stay with the driver.
    """

    seed: int
    train: Labelled
    validation: Labelled
    second_fold: NDArray[np.bool_]
    test: Rows = field(default_factory=_NO_ROWS.copy)

    @property
    def leaves_one_out(self) -> bool:
        """Whether it validates on its training texts."""
        return self.validation is self.train

    @property
    def pool(self) -> Labelled:
        """Its training and validation labels together."""
        parts = self.train, self.validation
        return Labelled(np.concatenate([part.rows for part in parts]), np.concatenate([part.labels for part in parts]))


@dataclass(frozen=True)
class Task:
    """What a family is given. The arrays are shared between processes, so never change one in place.

    Attributes:
        train: The labels to learn from; none when a saved classifier predicts.
        steps: In a refit, the median of the `Fit.steps` that the final seeds gave.
        device: In torch's terms.
        memory: How many bytes of the device several seeds may fill at once; 0 where that does not pay.
    """

    artifacts: Artifacts
    classes: int
    train: Labelled = field(default_factory=lambda: Labelled(_NO_ROWS, _NO_ROWS))
    seed: int = 0
    steps: int = 0
    device: str = "cpu"
    memory: int = 0


@dataclass(frozen=True)
class Fit:
    """What one seed has learnt.

    Attributes:
        cross_fitted: Probabilities for the validation texts. No text's own label may have helped to
            choose the weights behind its row. [texts, classes]
        steps: The training step of `weights`, out of `steps_run`; 0 in a family without steps.
        statistics: Figures that are worth recording with the seed.
        notice: What the user should be told about how it was trained.
    """

    weights: Weights
    cross_fitted: NDArray[np.float64]
    steps: int = 0
    steps_run: int = 0
    statistics: Mapping[str, float] = field(default_factory=dict)
    notice: str | None = None


def deal_folds(labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each text's fold, dealt out class by class. scikit-learn's folds refuse classes as small as ours."""
    return np.argsort(np.argsort(labels, kind="stable")) % _FOLDS


def sample_rows(rows: int, classes: int) -> Rows:
    """All rows or, where their probabilities would fill the memory, a sample that is large enough to judge by."""
    return np.sort(np.random.default_rng(0).permutation(rows)[: _MOST_CELLS // classes])
