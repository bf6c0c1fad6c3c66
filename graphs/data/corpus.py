"""A dataset in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graphs.support import digest

__all__ = ["UNLABELLED", "Corpus"]

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts and their labels, in the order of the source.

    Attributes:
        labels: For each text, an index into `classes`, or `UNLABELLED`.
        held_out: The rows that a file's `split` column reserves for testing, if it has one.
        draw: How a benchmark's labels are drawn; None for a user's file, where every label counts.
        report: Counts of what the reader met, such as empty texts and repeats.
        notices: What the reader did that the user should know, such as merging two labels.
    """

    name: str
    texts: list[str]
    labels: NDArray[np.int64]
    classes: list[str]
    held_out: NDArray[np.bool_] | None = None
    draw: Literal["per_class", "proportional"] | None = None
    report: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the texts, labels and split, whatever file they came from."""
        held_out = None if self.held_out is None else self.held_out.tolist()
        return digest(self.texts, self.labels.tolist(), self.classes, held_out)

    def class_counts(self) -> dict[str, int]:
        """The number of labelled texts in each class."""
        counts = np.bincount(self.labels[self.labels != UNLABELLED], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))
