"""What a few labels cannot decide: which configs to start from, and what each is worth in a blend.

`python -m benchmarks.portfolio` learns both from public sets, and writes portfolio.json.
"""

import statistics
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

__all__ = ["PORTFOLIO_FILE", "Portfolio", "Start", "shipped_portfolio"]

PORTFOLIO_FILE = Path(__file__).with_suffix(".json")


class Start(BaseModel):
    """A config, as changes to its family's defaults."""

    params: dict[str, Any]
    weight: float


class Portfolio(BaseModel):
    """The weights of `encoders` by name, and each family's `starts`."""

    encoders: dict[str, float]
    starts: dict[str, list[Start]]

    def prior_weight(self, family: str, params: Mapping[str, Any]) -> float:
        """Its encoder's times its start's. Any other config has 0, and must earn its place on the labels."""
        if params.get("text_vectors") != "encoder":
            return 0.0
        encoder = self.encoders.get(params["encoder"], statistics.median(self.encoders.values()))
        starts = (start for start in self.starts.get(family, ()) if start.params.items() <= params.items())
        return encoder * sum(start.weight for start in starts)


@cache
def shipped_portfolio() -> Portfolio:
    """The one that came with the package."""
    return Portfolio.model_validate_json(PORTFOLIO_FILE.read_bytes())
