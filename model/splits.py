"""The labels that one training run receives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

__all__ = ["Labelled", "Rows", "Split"]

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Labelled:
    """Rows of the corpus and their classes."""

    rows: Rows
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: NDArray[np.int64]) -> "Labelled":
        """The entries at `places`."""
        return Labelled(self.rows[places], self.labels[places])


@dataclass(frozen=True)
class Split:
    """A seed and its labels. `second_fold` marks one half of `validation`, for cross-fitting."""

    seed: int
    train: Labelled
    validation: Labelled
    second_fold: NDArray[np.bool_]
