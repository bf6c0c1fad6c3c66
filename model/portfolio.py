"""What a few labels cannot decide: which configs to start from, and what each is worth in a blend.

`python -m benchmarks.portfolio` learns both from public sets, and writes portfolio.json.
"""

import statistics
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from graphs.views.encoder import EncoderView

__all__ = ["PORTFOLIO_FILE", "Portfolio", "Start", "shipped_portfolio"]

PORTFOLIO_FILE = Path(__file__).with_suffix(".json")


class Start(BaseModel):
    """A config, as changes to its family's defaults. Without a `weight` it must earn its place in a blend."""

    params: dict[str, Any]
    weight: float = 0.0


class Portfolio(BaseModel):
    """The weights of `encoders` by name, and each family's `starts`."""

    encoders: dict[str, float]
    starts: dict[str, list[Start]]

    def configs(self, family: str) -> list[dict[str, Any]]:
        """The parameters of a family's starts."""
        return [start.params for start in self.starts.get(family, ())]

    def prior_weights(self, candidates: Sequence[tuple[str, Mapping[str, Any]]]) -> list[float]:
        """For each family and its parameters: its encoder's weight times its start's.

        Any other candidate has 0, and must earn its place on the labels. If the user's settings have left none of the
        starts, the encoders' weights count alone.
        """
        by_encoder = [self._encoder_weight(params) for _, params in candidates]
        by_start = [
            sum(start.weight for start in self.starts.get(family, ()) if start.params.items() <= params.items())
            for family, params in candidates
        ]
        weights = [encoder * start for encoder, start in zip(by_encoder, by_start, strict=True)]
        return weights if any(weights) else by_encoder

    def _encoder_weight(self, params: Mapping[str, Any]) -> float:
        if params.get("text_vectors") != EncoderView.name:
            return 0.0
        return self.encoders.get(params["encoder"], statistics.median(self.encoders.values()))


@cache
def shipped_portfolio() -> Portfolio:
    """The one that came with the package."""
    return Portfolio.model_validate_json(PORTFOLIO_FILE.read_bytes())
