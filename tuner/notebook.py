"""A search as an object, for notebooks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from graphs.support import InputError
from tuner import api
from tuner.evaluating.arms import FINAL_SEEDS
from tuner.options import StrPath
from tuner.runtime.slots import Compute

__all__ = ["SearchResult", "run_search"]

_FOR_THE_FINAL = {
    "offline",
    "workdir",
    "tracking_uri",
    "experiment",
    "storage",
    "cluster",
    "local",
    *Compute.model_fields,
}


class SearchResult:
    """A search that has ended. `run_search` makes one.

    Attributes:
        summary: The JSON of `shorttune search`.
        winner: The family of the best config.
        config: That config's file, for `shorttune final --config`.
    """

    def __init__(self, summary: dict[str, Any], options: Mapping[str, Any]) -> None:
        self.summary = summary
        self.winner: str = summary["winner"]
        self.config = Path(summary["best"][self.winner]["config"])
        self._options = options

    def __repr__(self) -> str:
        score = self.summary["best"][self.winner]["validation"]["mean"]
        return f"<SearchResult {self.winner}, validation {self.summary['metric']} {score:.3f}, {self.config}>"

    def final(self, *, save: StrPath | None = None, seeds: int = FINAL_SEEDS, **more: Any) -> dict[str, Any]:
        """`api.final` on the winner, with the search's workdir and compute. `save` names a folder for a classifier."""
        return api.final(self.config, save=save, seeds=seeds, **{**self._options, **more})


def run_search(
    dataset: Any,
    *,
    name: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    models: Sequence[str] = (),
    space: StrPath = "default",
    params: Mapping[str, Any] | None = None,
    english_resources: bool = True,
    trials: int | None = None,
    time_budget: float | None = None,
    seeds: int = 10,
    metric: Literal["accuracy", "macro_f1", "log_loss"] = "accuracy",
    offline: bool = False,
    workdir: StrPath = "runs",
    address: str | None = None,
    **more: Any,
) -> SearchResult:
    """`api.search`, with a result that leads on to a final. It raises a ValueError if no trial is complete."""
    arguments = {name: value for name, value in locals().items() if name != "more"} | more
    if more.get("dry_run"):
        raise InputError("A dry run has no result. Call tuner.api.search for one.")
    summary = api.search(**arguments)
    if summary["winner"] is None:
        raise InputError(summary["problem"])
    return SearchResult(summary, {key: value for key, value in arguments.items() if key in _FOR_THE_FINAL})
