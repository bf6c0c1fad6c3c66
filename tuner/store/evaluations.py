"""A final or an ablation as its journal records it: some configs ("arms") on the same final seeds.

The first line is the header. Each further line is one arm's result on one seed, or else a summary.
"""

from typing import Any, Literal

from pydantic import BaseModel

from tuner.experiment.config import Config
from tuner.experiment.members import Member, members_of
from tuner.store.record import Header, Record, Result

__all__ = ["Arm", "Evaluation", "EvaluationHeader", "Kind"]

Kind = Literal["final", "ablation"]


class Arm(BaseModel):
    """A named config. `labels_per_class` overrides the protocol's for this arm."""

    name: str
    model: str
    params: dict[str, Any]
    labels_per_class: int | None = None

    def members(self) -> list[Member]:
        """What it trains, checked."""
        return members_of(self.model, self.params)


class EvaluationHeader(Header):
    """The config, and the arms that it gives."""

    kind: Kind
    classes: list[str]
    config: Config
    arms: list[Arm]
    seeds: int


class Evaluation(Record[EvaluationHeader]):
    """A final or an ablation. Its results go by the names of its arms and baselines."""

    _header_kind = EvaluationHeader

    def begin(self, header: EvaluationHeader) -> None:
        self.journal.append([header.model_dump(mode="json")])

    def results(self, name: str) -> list[Result]:
        return sorted((line for line in self.journal.read() if line.get("arm") == name), key=lambda line: line["seed"])

    def summary(self) -> dict[str, Any] | None:
        """The JSON of `final` or `ablate`, once the evaluation has ended."""
        return self.journal.read()[-1].get("summary") if self.begun else None

    def conclude(self, summary: dict[str, Any]) -> dict[str, Any]:
        """Record the summary, which holds JSON values only, and return it."""
        if summary != self.summary():
            self.journal.append([{"summary": summary}])
        return summary

    def _stored_header(self) -> Any:
        return next((line for line in self.journal.read()[:1] if "kind" in line), None)

    def _append(self, name: str, result: Result) -> None:
        self.journal.append([{"arm": name} | result])
