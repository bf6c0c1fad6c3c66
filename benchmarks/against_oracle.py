"""A whole training run on Ohsumed, against one epoch of the dense oracle."""

import statistics
import time
from collections.abc import Iterator

import torch

from benchmarks.measuring import PAPERS, Row, isolated, run_seeds
from benchmarks.oracle import trainer
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from model.settings import Settings
from tuner.experiment.protocol import Protocol, Splitter

_SEEDS, _EPOCHS = 4, 2


def rows() -> Iterator[Row]:
    """One row per paper."""
    corpus = load_dataset("ohsumed")
    for family in PAPERS:
        settings = make_settings(family, {})
        epoch = isolated(_oracle_epoch, corpus, settings)
        seeds = isolated(run_seeds, corpus, settings, _SEEDS)
        ratio, accuracy = seeds.seconds / epoch, statistics.fmean(seeds.accuracies)
        yield Row(
            f"One {family} seed on Ohsumed, in oracle epochs",
            f"{ratio:.2f} ({seeds.seconds:.1f} s for {seeds.steps:.0f} steps, against {epoch:.1f} s; "
            f"development accuracy {accuracy:.1%})",
        )


def _oracle_epoch(corpus: Corpus, settings: Settings) -> float:
    """The fastest epoch on two threads. Its products are dense, so thinner graphs would not speed them up."""
    torch.set_num_threads(2)
    artifacts = ArtifactBuilder(corpus.texts).build(settings)
    labelled = Splitter(corpus, Protocol()).search_splits()[0].train
    epoch = trainer(artifacts, settings, len(corpus.classes), labelled)
    times = []
    for _ in range(_EPOCHS):
        started = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - started)
    return min(times)
