"""How optimistic is the best validation score, which metric picks the best config, and do more trials hurt?

The default config of `propagate` and random ones from the default space are trained on several pools. Each is
also scored on the development texts outside the pool. No label of the evaluation part is read.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from benchmarks.measuring import unused_rows
from benchmarks.networks import train
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from model.metrics import METRICS, measure, sign
from model.settings import Settings
from tuner.experiment.protocol import Protocol, Splitter
from tuner.searching.sampling import suggest
from tuner.selection.space_files import load_space

__all__ = ["DATASETS", "NAME", "study", "table"]

NAME = "overtuning"
DATASETS = ("mr", "snippets", "ohsumed", "tagmynews")
_CONFIGS, _POOLS, _SEEDS = 30, 3, 4
_BUDGETS, _ORDERS = (5, 10, 20, _CONFIGS), 200
_UNUSED = "unused"


def study(dataset: str) -> dict[str, Any]:
    """For each metric and budget, the winner's accuracy on validation and on unused texts, in percent."""
    scores = _scores(dataset)
    rng = np.random.default_rng(0)
    orders = np.array([[0, *(1 + rng.permutation(_CONFIGS - 1))] for _ in range(_ORDERS)])
    pools = np.arange(_POOLS)

    def winners(metric: str, budget: int) -> dict[str, float]:
        tried = orders[:, :budget]
        chosen = np.take_along_axis(tried, (sign(metric) * scores[metric][tried]).argmax(axis=1), axis=1)
        return {name: round(100 * float(scores[name][chosen, pools].mean()), 2) for name in ("accuracy", _UNUSED)}

    return {
        "default": winners("accuracy", 1),
        **{metric: {str(budget): winners(metric, budget) for budget in _BUDGETS} for metric in METRICS},
    }


def table(studies: dict[str, dict[str, Any]]) -> Iterator[list[str]]:
    """Rows of accuracy on unused texts, with the lead of validation accuracy over it. The first is the header."""

    def row(chosen_by: str, budget: int, cells: list[dict[str, float]]) -> list[str]:
        pairs = np.array([(cell[_UNUSED], cell["accuracy"] - cell[_UNUSED]) for cell in cells])
        return [chosen_by, str(budget), *(f"{score:.1f} ({gap:+.1f})" for score, gap in [*pairs, pairs.mean(axis=0)])]

    yield ["Chosen by", "Trials", *studies, "Mean"]
    yield row("nothing: the default", 1, [found["default"] for found in studies.values()])
    for metric in METRICS:
        for budget in _BUDGETS if metric == Protocol().metric else _BUDGETS[-1:]:
            yield row(f"`{metric}`", budget, [found[metric][str(budget)] for found in studies.values()])


def _scores(dataset: str) -> dict[str, np.ndarray]:
    """Each validation metric, and accuracy on unused texts, as means over seeds [configs, pools]."""
    torch.set_num_threads(1)
    corpus = load_dataset(dataset)
    builder = ArtifactBuilder(corpus.texts)
    scores = {name: np.zeros((_CONFIGS, _POOLS)) for name in (*METRICS, _UNUSED)}
    splitters = [Splitter(corpus, Protocol(seeds=_SEEDS, split_seed=pool)) for pool in range(_POOLS)]
    for number, settings in enumerate(_configs()):
        artifacts = builder.build(settings)
        for pool, splitter in enumerate(splitters):
            for split in splitter.search_splits():
                run, unused = train(artifacts, settings, len(corpus.classes), split), unused_rows(splitter, split)
                found = measure(run.fit.cross_fitted, split.validation.labels)
                found[_UNUSED] = measure(run.network.probabilities(unused), corpus.labels[unused])["accuracy"]
                for name, value in found.items():
                    scores[name][number, pool] += value / _SEEDS
    return scores


def _configs() -> Iterator[Settings]:
    (space,) = load_space("default", ["propagate"])
    yield space.default()
    for seed in range(1, _CONFIGS):
        suggestion = suggest(space, [], (), seed)  # with no history, the sampler draws at random
        assert suggestion is not None
        yield suggestion.settings
