"""One trial of a search, as it is read from the journal."""

import statistics
from dataclasses import dataclass
from typing import Any

from optuna.trial import FrozenTrial

__all__ = ["Trial"]


@dataclass(frozen=True)
class Trial:
    """One config and what it has reported.

    Attributes:
        number: Its place in its family's study.
        state: running, complete, pruned or failed. A trial that was interrupted stays running.
        params: All of its parameters. `frozen.params` has only the searched ones.
        seeds: One result for each seed so far, in order.
        scores: The objective's value in each of them.
    """

    family: str
    number: int
    state: str
    params: dict[str, Any]
    seeds: list[dict[str, Any]]
    scores: list[float]
    reason: str | None
    frozen: FrozenTrial

    @property
    def name(self) -> str:
        """A readable name that is unique in the search."""
        return f"{self.family}-{self.number:03d}"

    @property
    def views(self) -> dict[str, str]:
        """The key of each of its views."""
        return dict(self.frozen.user_attrs["views"])

    @property
    def members(self) -> dict[str, dict[str, Any]]:
        """Of a blend: each member's model, weight and parameters, by the name of its trial."""
        return dict(zip(self.frozen.user_attrs["members"], self.params["members"], strict=True))

    @property
    def screened(self) -> bool:
        """Whether it is one of those that choose the encoder, which are outside the budget."""
        return "screened" in self.frozen.user_attrs

    @property
    def is_preview(self) -> bool:
        """Whether it is a screen's trial that saw only labelled texts, and stands in until the corpus is encoded."""
        return "preview" in self.frozen.user_attrs

    @property
    def is_default(self) -> bool:
        """Whether it is its family's default config: the first trial, or a later attempt after that failed."""
        return self.number == 0 or "default" in self.frozen.user_attrs

    @property
    def mean(self) -> float:
        """The mean validation score."""
        return statistics.fmean(self.scores)

    @property
    def std(self) -> float:
        """The sample deviation of the validation score over seeds."""
        return statistics.stdev(self.scores) if len(self.scores) > 1 else 0.0
