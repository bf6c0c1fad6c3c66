"""A final or an ablation as its journal records it: some configs ("arms") on the same final seeds.

The first line is the header. Each further line is one arm's result on one seed, whose predictions lie
in a NumPy file beside the journal, or else a summary of the lines above it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from graphs.storage import atomic_path, check_format, digest
from tuner.config import Config
from tuner.journal import Journal

__all__ = ["Arm", "Evaluation", "Header", "Kind", "Predictions"]

EVALUATION_FORMAT = 1
Kind = Literal["final", "ablation"]


class Arm(BaseModel):
    """A named config. `labels_per_class` overrides the protocol's for this arm."""

    name: str
    model: str
    params: dict[str, Any]
    labels_per_class: int | None = None


class Header(BaseModel):
    """What is fixed when an evaluation begins."""

    format: int = EVALUATION_FORMAT
    kind: Kind
    id: str
    started: float
    corpus: str
    classes: list[str]
    notices: list[str]
    config: Config
    arms: list[Arm]
    seeds: int
    artifacts: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Predictions:
    """One arm's answers on one seed.

    Attributes:
        rows: The test texts, with their true `labels` and `predicted` classes.
        validation: Cross-fitted probabilities for the texts of `validation_labels`. Empty for a baseline.
    """

    rows: NDArray[np.int64]
    labels: NDArray[np.int64]
    predicted: NDArray[np.int64]
    validation: NDArray[np.float32]
    validation_labels: NDArray[np.int64]


class Evaluation:
    """Reads a final or an ablation, and lets its driver add to it."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        check_format(journal.read()[0], EVALUATION_FORMAT, journal.path)
        self.header = Header.model_validate(journal.read()[0])

    def results(self, arm: str) -> list[dict[str, Any]]:
        """An arm's or baseline's results so far, by seed."""
        return sorted((line for line in self.journal.read() if line.get("arm") == arm), key=lambda line: line["seed"])

    def predictions(self, arm: str) -> list[Predictions]:
        """The predictions behind `results(arm)`."""
        found = []
        for result in self.results(arm):
            with np.load(self._path(arm, result["seed"]), allow_pickle=False) as arrays:
                found.append(Predictions(**arrays))
        return found

    def summary(self) -> dict[str, Any] | None:
        """The summary, once the evaluation has ended."""
        summary: dict[str, Any] | None = self.journal.read()[-1].get("summary")
        return summary

    def add(self, arm: str, result: dict[str, Any], predictions: Predictions) -> None:
        """Record a result. Its predictions are on disk before the journal names it."""
        with atomic_path(self._path(arm, result["seed"])) as scratch:
            np.savez_compressed(scratch, allow_pickle=False, **vars(predictions))
        self.journal.append([{"arm": arm} | result])

    def conclude(self, summary: dict[str, Any]) -> None:
        """Record the summary, as JSON values."""
        if summary != self.summary():
            self.journal.append([{"summary": summary}])

    def _path(self, arm: str, seed: int) -> Path:
        return self.journal.folder / f"{digest(arm)}-{seed}.npz"
