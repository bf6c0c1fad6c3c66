"""Rebuild a part of model/portfolio.json, and judge its method with each set left out in turn.

    python -m benchmarks.portfolio FOLDER STORE weights
    python -m benchmarks.portfolio FOLDER STORE starts

`weights` are those of the encoders and of `ridge`'s configs in a blend, and `starts` are the graph networks' first
configs. FOLDER holds the files that docs/data.md names. Predictions are kept in STORE, so a second run trains nothing.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.few_labels.drawing import SETS
from benchmarks.portfolio.learning import Weights, accuracy, learn
from benchmarks.portfolio.predictions import FAMILY, GRID, stored_draws
from benchmarks.portfolio.starts import STARTS, stored_field
from model.portfolio import PORTFOLIO_FILE, Portfolio, Start, shipped_portfolio
from tuner.experiment.strategy import Encoder
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace


def main() -> None:
    """Write the file, and print accuracies in percent."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("part", choices=("weights", "starts"))
    parser.add_argument("--space", default="large", help="whose encoders get weights")
    given = parser.parse_args()
    portfolio = shipped_portfolio().model_copy(deep=True)
    rebuild = _rebuild_weights if given.part == "weights" else _rebuild_starts
    table = 100 * rebuild(portfolio, given)
    PORTFOLIO_FILE.write_text(portfolio.model_dump_json(indent=2, exclude_defaults=True) + "\n")
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


def _rebuild_weights(portfolio: Portfolio, given: argparse.Namespace) -> pd.DataFrame:
    of_fit = _encoders("default")
    encoders = list(dict.fromkeys([*of_fit, *_encoders(given.space)]))
    sets = {name: stored_draws(name, encoders, given.folder, given.store) for name in SETS}

    learnt = learn(sets, len(of_fit))
    portfolio.encoders = {each.name: round(weight, 3) for each, weight in zip(encoders, learnt.encoders, strict=True)}
    portfolio.starts[FAMILY] = [
        Start(params=GRID[at], weight=round(learnt.configs[at], 3)) for at in learnt.configs.nonzero()[0]
    ]

    usual = np.array([each["locality"] == 0.5 for each in GRID], float)
    only_fit = np.arange(len(encoders)) < len(of_fit)
    scores = {}
    for name, draws in sets.items():
        without = learn({other: each for other, each in sets.items() if other != name}, len(of_fit))
        priors = {"equal": Weights(np.ones(len(encoders)), usual), "learnt on the other sets": without}
        scores[name] = {
            (line_up, kind): accuracy(draws, replace(prior, encoders=prior.encoders * taken))
            for line_up, taken in (("fit", only_fit), (given.space, 1))
            for kind, prior in priors.items()
        }
    return pd.DataFrame(scores)


def _rebuild_starts(portfolio: Portfolio, given: argparse.Namespace) -> pd.DataFrame:
    """On the default encoder that weighs most, as that is the one which a search most often passes on."""
    encoder = max(_encoders("default"), key=lambda each: portfolio.encoders[each.name])
    scores = {}
    for family, count in STARTS.items():
        field = stored_field(family, encoder, given.folder, given.store)
        portfolio.starts[family] = [Start(params=config) for config in field.starts(count)]
        scores[family, "random"] = field.by_chance(count)
        scores[family, "learnt on the other sets"] = field.left_out(count)
    return pd.DataFrame(scores, index=SETS).T


def _encoders(space: str) -> list[Encoder]:
    return SearchSpace.load(Candidates(dataset="", space=space)).strategy.encoders


if __name__ == "__main__":
    main()
