"""Rebuild model/portfolio.json, and judge the method with each set left out in turn.

    python -m benchmarks.portfolio FOLDER STORE

FOLDER holds the files that docs/data.md names. Predictions are kept in STORE, so a second run trains nothing.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.few_labels.drawing import SETS
from benchmarks.portfolio.learning import Weights, accuracy, learn
from benchmarks.portfolio.predictions import FAMILY, GRID, stored_draws
from model.portfolio import PORTFOLIO_FILE, Portfolio, Start
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace


def main() -> None:
    """Write the file, and print accuracies in percent."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--space", default="large", help="whose encoders get weights")
    given = parser.parse_args()
    of_fit, wanted = (
        SearchSpace.load(Candidates(dataset="", space=name)).strategy.encoders for name in ("default", given.space)
    )
    encoders = list(dict.fromkeys([*of_fit, *wanted]))
    sets = {name: stored_draws(name, encoders, given.folder, given.store) for name in SETS}

    learnt = learn(sets, len(of_fit))
    portfolio = Portfolio(
        encoders={each.name: round(weight, 3) for each, weight in zip(encoders, learnt.encoders, strict=True)},
        starts={
            FAMILY: [Start(params=GRID[at], weight=round(learnt.configs[at], 3)) for at in learnt.configs.nonzero()[0]]
        },
    )
    PORTFOLIO_FILE.write_text(portfolio.model_dump_json(indent=2) + "\n")

    usual = np.array([each["locality"] == 0.5 for each in GRID], float)
    only_fit = np.arange(len(encoders)) < len(of_fit)
    scores = {}
    for name, draws in sets.items():
        without = learn({other: each for other, each in sets.items() if other != name}, len(of_fit))
        priors = {"equal": Weights(np.ones(len(encoders)), usual), "learnt on the other sets": without}
        scores[name] = {
            (line_up, kind): 100 * accuracy(draws, replace(prior, encoders=prior.encoders * taken))
            for line_up, taken in (("fit", only_fit), (given.space, 1))
            for kind, prior in priors.items()
        }
    table = pd.DataFrame(scores)
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


if __name__ == "__main__":
    main()
