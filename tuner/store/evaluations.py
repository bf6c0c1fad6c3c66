"""A final or an ablation as its journal records it: some configs ("arms") on the same final seeds.

The first line is the header. Each further line is one arm's result on one seed, a failure, a note that a
result is discarded, or a summary.

Its folder's name holds a digest of the data, the configs and their families' revisions, so the same command resumes
and a changed one starts afresh.
"""

from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel

from model.members import Model
from tuner.experiment.config import Config
from tuner.store.journal import JOURNAL
from tuner.store.line_record import LineRecord
from tuner.store.record import Header

__all__ = ["Arm", "Evaluation", "EvaluationHeader", "Kind", "finals_in"]

Kind = Literal["final", "ablation"]


class Arm(BaseModel):
    """A named config. `labels_per_class` overrides the protocol's, and `refits` is as in a `Job`."""

    name: str
    model: str
    params: dict[str, Any]
    labels_per_class: int | None = None
    refits: bool = False

    def to_model(self) -> Model:
        """What it trains, checked."""
        return Model.parse(self.model, self.params)


class EvaluationHeader(Header):
    """The config, and the arms that it gives."""

    kind: Kind
    classes: list[str]
    config: Config
    arms: list[Arm]
    seeds: int


class Evaluation(LineRecord[EvaluationHeader]):
    """A final or an ablation. Its results go by the names of its arms and baselines."""

    _header_kind = EvaluationHeader
    _kinds = get_args(Kind)

    def failure(self, name: str) -> str | None:
        """Why an arm lacks a seed, if it does."""
        return self.last_failure(name) if len(self.results(name)) < self.header.seeds else None

    def summary(self) -> dict[str, Any] | None:
        """The JSON of `final` or `ablate`, once the evaluation has ended."""
        return self.journal.read()[-1].get("summary") if self.begun else None

    def conclude(self, summary: dict[str, Any]) -> dict[str, Any]:
        """Record the summary, which holds JSON values only, and return it."""
        if summary != self.summary():
            self.journal.append([{"summary": summary}])
        return summary


def finals_in(folder: Path) -> list[Evaluation]:
    """The finals under one name in the workdir, oldest first."""
    finals = (Evaluation(path.parent) for path in folder.glob(f"finals/*/{JOURNAL}"))
    return sorted((final for final in finals if final.begun), key=lambda final: final.header.started)
