"""A search as an object, for notebooks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphs.support import InputError
from tuner import api
from tuner.options import Splits, Training

__all__ = ["SearchResult", "run_search"]

_FOR_THE_FINAL = {*vars(Training()), "offline"} - {*vars(Splits()), "name"}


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

    def final(self, **options: Any) -> dict[str, Any]:
        """`api.final` on the winner, with the search's workdir and compute. `save` names a folder for a classifier."""
        return api.final(self.config, **{**self._options, **options})


def run_search(dataset: Any, **options: Any) -> SearchResult:
    """`api.search`, with a result that leads on to a final. It raises a ValueError if no trial is complete."""
    if options.get("dry_run"):
        raise InputError("A dry run has no result. Call tuner.api.search for one.")
    summary = api.search(dataset, **options)
    if summary["winner"] is None:
        raise InputError(summary["problem"])
    return SearchResult(summary, {key: value for key, value in options.items() if key in _FOR_THE_FINAL})
