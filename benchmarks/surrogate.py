"""A stand-in for training, fitted to real per-seed scores, so that searches can be repeated many times.

seed_scores.csv holds the searched parameters and validation accuracies of this search:

    shorttune search --dataset tagmynews --model mi-delight --model propagate --trials 64 --seeds 4 --no-prune

`python -m benchmarks.surrogate runs/tagmynews` writes it again from that search's folder.
"""

import csv
import json
import math
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from graphs.support import digest
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.experiment.strategy import Strategy
from tuner.searching.search_plan import SearchPlan
from tuner.selection.candidates import SearchSpace
from tuner.selection.space import FamilySpace
from tuner.store.searches import Search

__all__ = ["SEEDS", "Surrogate", "scripted_plan", "stored_families"]

SEEDS = 10
_TABLE = Path(__file__).with_name("seed_scores.csv")


class Surrogate:
    """score(config, seed) = a Gaussian process of the config + the seed's difficulty + noise.

    The last two are normal, with the deviations that a two-way analysis of the real table gives.
    """

    def __init__(self, space: FamilySpace) -> None:
        self.space = space
        rows = [row for row in _read() if row["family"] == space.family]
        scores = np.array([json.loads(row["accuracies"]) for row in rows])
        means = scores.mean(axis=1)
        difficulty = scores.mean(axis=0) - scores.mean()
        residuals = scores - means[:, None] - difficulty
        self.noise = math.sqrt((residuals**2).sum() / ((len(scores) - 1) * (scores.shape[1] - 1)))
        self._seed_spread = float(difficulty.std(ddof=1))
        points = np.array([self._point(json.loads(row["params"])) for row in rows])
        kernel = ConstantKernel() * Matern(np.ones(points.shape[1]), (0.3, 10), nu=2.5) + WhiteKernel(0.05)
        with warnings.catch_warnings(action="ignore"):  # a parameter without effect ends at its bound
            self._process = GaussianProcessRegressor(kernel, normalize_y=True).fit(points, means)

    def scores(self, params: Mapping[str, Any], repeat: int) -> list[float]:
        """A config's ten scores in one repeat. Every method gets the same ones."""
        point = self._point(params)
        difficulty = np.random.default_rng(repeat).normal(0, self._seed_spread, SEEDS)
        noise = np.random.default_rng(int(digest(point, repeat), 16)).normal(0, self.noise, SEEDS)
        return [float(score) for score in self._process.predict([point])[0] + difficulty + noise]

    def _point(self, params: Mapping[str, Any]) -> list[float]:
        point = []
        for name, domain in self.space.parameters.items():
            if domain.choices:
                point.append(domain.choices.index(params[name]) / max(len(domain.choices) - 1, 1))
            else:
                value, low, high = (math.log(x) if domain.log else x for x in (params[name], domain.low, domain.high))
                point.append((value - low) / (high - low))
        return point


def scripted_plan(space: FamilySpace, repeat: int, trials: int, *, prune: bool = True) -> SearchPlan:
    """A search whose queue is told invented scores. `repeat` seeds its sampler, and the corpus only fills the plan."""
    data = Dataset(source="demo")
    return SearchPlan(
        name="replay",
        dataset=data,
        corpus=data.load(),
        space=SearchSpace([space], Strategy()),
        protocol=Protocol(split_seed=repeat),
        trials=trials,
        prune=prune,
    )


def stored_families() -> list[str]:
    """The families in the table."""
    return list(dict.fromkeys(row["family"] for row in _read()))


def _read() -> list[dict[str, str]]:
    with _TABLE.open(newline="") as file:
        return list(csv.DictReader(file))


def _write(search: Search) -> None:
    with _TABLE.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(("family", "params", "accuracies"))
        for trial in search.trials():
            if trial.state == "complete":
                params = {name: trial.params[name] for name in search.header.space[trial.family]}
                table.writerow((trial.family, json.dumps(params), json.dumps([round(x, 5) for x in trial.scores])))


if __name__ == "__main__":
    _write(Search(Path(sys.argv[1])))
