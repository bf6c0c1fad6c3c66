"""A distillation as its journal records it: the students that were proposed, and how each did.

The first line is the header. Each further line proposes a student, or is its result, a failure, or a note that a
result is discarded. Beside the journal lies each student's exported graph. No text is kept.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tuner.store.line_record import LineRecord
from tuner.store.record import Header, Predictions, Result

__all__ = ["Distillation", "DistillationHeader", "Exported", "Proposal"]


class DistillationHeader(Header):
    """Its `artifacts` is a digest of the teacher and the texts."""

    kind: Literal["distillation"] = "distillation"
    teacher: str
    texts: int


@dataclass(frozen=True, kw_only=True)
class Exported(Predictions):
    """The bytes of a student's files, and what it and its teacher make of the held-out texts.

    Attributes:
        teacher_novelty: Empty if the teacher cannot tell it, or has learnt those texts.
    """

    model: NDArray[np.uint8]
    tokenizer: NDArray[np.uint8]
    logits: NDArray[np.float32]
    novelty: NDArray[np.float32]
    known: NDArray[np.bool_]
    teacher_novelty: NDArray[np.float64]


@dataclass(frozen=True)
class Proposal:
    """A student of the ladder, or one that Optuna has `searched`. Its `result` is None until it is measured."""

    name: str
    params: dict[str, Any]
    searched: bool
    result: Result | None


class Distillation(LineRecord[DistillationHeader]):
    """Its arms are students, with one seed each."""

    _header_kind = DistillationHeader
    _predictions_kind = Exported
    _kinds = ("distillation",)

    def propose(self, name: str, params: dict[str, Any], *, searched: bool) -> None:
        """Record a student that is to be trained."""
        self.journal.append([{"proposed": name, "params": params, "searched": searched}])

    def students(self) -> list[Proposal]:
        """In the order of their proposal."""
        lines = [line for line in self.journal.read() if "proposed" in line]
        return [
            Proposal(
                line["proposed"], line["params"], line["searched"], next(iter(self.results(line["proposed"])), None)
            )
            for line in lines
        ]

    def exported(self, name: str) -> Exported:
        """A measured student's files."""
        (exported,) = self.predictions(name)
        assert isinstance(exported, Exported), "that is its `_predictions_kind`"
        return exported
