"""Why does the faithful MI-DELIGHT fall short of its published accuracy?

The best config of each `--space papers` search is changed in one way at a time towards what the authors' code does,
and scored on the development texts outside the pool. No label of the evaluation part is read.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import torch

from benchmarks.measuring import run_seeds, unused_rows
from benchmarks.networks import train
from benchmarks.results import records
from benchmarks.results.records import Record
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from model.metrics import measure
from model.registry import make_settings
from model.settings import Settings
from model.task import Labelled
from tuner.experiment.protocol import Protocol, Splitter
from tuner.reporting.wording import score

__all__ = ["DATASETS", "NAME", "study", "table"]

NAME = "gaps"
DATASETS = ("snippets", "tagmynews")
_SEEDS = 3
_TUNED, _PEEKING = "As tuned", "Best of 1,000 steps on the scored labels"
_CHANGES: dict[str, dict[str, Any]] = {
    _TUNED: {},
    "Contrast 1,024 texts a step, not 256": {"contrast_batch": 1024},
    "No ReLU, parallel heads, one-hot and pretrained words": {
        "activation": "none",
        "heads": "parallel",
        "word_features": "one_hot_and_pretrained",
    },
}


def study(dataset: str) -> Record:
    """Each seed's accuracy under each change."""
    searched = records.read(f"{dataset}-papers")
    if searched is None:
        raise SystemExit(f"The study {NAME!r} starts from {dataset}-papers. Measure that first.")
    corpus, params = load_dataset(dataset), searched["families"]["mi-delight"]["params"]
    found = {
        name: run_seeds(corpus, make_settings("mi-delight", params | change), _SEEDS).accuracies
        for name, change in _CHANGES.items()
    }
    return found | {_PEEKING: list(_peeking(corpus, make_settings("mi-delight", params)))}


def table(studies: Record) -> Iterator[list[str]]:
    """Rows of mean accuracy, each change with its mean gain and the range of that over seeds."""

    def cell(found: Record, name: str) -> str:
        gains = 100 * np.subtract(found[name], found[_TUNED])
        gain = "" if name == _TUNED else f" ({gains.mean():+.1f}; {gains.min():+.1f} to {gains.max():+.1f})"
        return score(fmean(found[name])) + gain

    yield ["MI-DELIGHT", *studies]
    for name in next(iter(studies.values())):
        yield [name, *(cell(found, name) for found in studies.values())]


def _peeking(corpus: Corpus, settings: Settings) -> Iterator[float]:
    """Never stop early, and keep the checkpoint that is most accurate on the very texts that are scored."""
    torch.set_num_threads(1)
    settings = settings.model_copy(update={"patience": settings.model_dump()["max_steps"], "mistake_weight": 1e6})
    artifacts, splitter = ArtifactBuilder(corpus.texts).build(settings), Splitter(corpus, Protocol(seeds=_SEEDS))
    for split in splitter.search_splits():
        rows = unused_rows(splitter, split)
        scored = replace(split, validation=Labelled(rows, corpus.labels[rows]), second_fold=rows % 2 == 1)
        run = train(artifacts, settings, len(corpus.classes), scored)
        yield measure(run.network.probabilities(rows), corpus.labels[rows])["accuracy"]
