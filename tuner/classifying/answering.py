"""From probabilities to the columns that `predict` adds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.support import InputError
from tuner.classifying.manifest import Manifest

__all__ = ["Question", "chosen", "confidences"]


@dataclass(frozen=True)
class Question:
    """What is asked besides the label. Each is a flag of `predict`."""

    top: int | None = None
    abstain: float | None = None
    min_confidence: float | None = None

    def check(self, manifest: Manifest) -> None:
        """Refuse what this classifier cannot answer."""
        if self.top is not None and not 1 <= self.top <= len(manifest.classes):
            raise InputError(
                f"--top cannot be {self.top}: it should lie between 1 and the {len(manifest.classes)} classes."
            )
        if self.abstain is not None and not 0 < self.abstain < 1:
            raise InputError(
                f"--abstain cannot be {self.abstain}: it should be a share above 0 and below 1, such as 0.05."
            )
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence cannot be {self.min_confidence}: it should lie between 0 and 1.")
        if self.abstain and not manifest.novelty_views:
            cause = (
                "was saved by an earlier release" if manifest.format < 3 else "has too few labels or no text vectors"
            )
            raise InputError(
                f"This classifier cannot abstain, as it {cause}. Save a new one with `shorttune fit` or "
                "`final --save`, or use --min-confidence."
            )

    @property
    def columns(self) -> list[str]:
        """The names of what is added."""
        ranks = [f"top_{rank}_{part}" for rank in range(2, (self.top or 1) + 1) for part in ("label", "confidence")]
        return ["predicted_label", "confidence", *ranks, *(["novelty"] if self.abstain else [])]

    def answer(
        self, manifest: Manifest, probabilities: NDArray[np.float64], novelty: NDArray[np.float64] | None
    ) -> dict[str, list[Any]]:
        """Each column's cells. A refused text has None for its label, and one with several labels a list."""
        classes, several = np.array(list(manifest.classes), dtype=object), bool(manifest.separator)
        sure, order = confidences(probabilities, several).round(4), np.argsort(-probabilities, axis=1, kind="stable")
        labels = [classes[row].tolist() for row in chosen(probabilities)] if several else classes[order[:, 0]].tolist()
        cells, refused = [], sure < (self.min_confidence or 0)
        for rank in range(1, self.top or 1):
            cells += [classes[order[:, rank]], np.take_along_axis(probabilities, order[:, [rank]], 1)[:, 0].round(4)]
        if self.abstain and novelty is not None:
            cells.append(novelty.round(4))
            refused |= cells[-1] > 1 - self.abstain
        kept = [None if refuse else label for label, refuse in zip(labels, refused, strict=True)]
        return dict(zip(self.columns, [kept, sure.tolist(), *(column.tolist() for column in cells)], strict=True))


def chosen(probabilities: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Where a text may have several labels: those that are likelier than not, and always the likeliest."""
    return np.asarray((probabilities > 0.5) | np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)])


def confidences(probabilities: NDArray[np.float64], several: bool) -> NDArray[np.float64]:
    """That of the likeliest class or, with `several` labels, of the least sure decision on any class."""
    if not several:
        return np.asarray(probabilities.max(axis=1))
    return np.asarray(np.where(chosen(probabilities), probabilities, 1 - probabilities).min(axis=1))
