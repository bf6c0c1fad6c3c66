"""The accuracy that the default approximations give up, on 2,000 development texts of TagMyNews."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy import stats

from benchmarks.measuring import PAPERS, Row
from benchmarks.networks import family_of, train
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from model.metrics import measure
from model.registry import make_settings
from model.settings import Settings
from tuner.experiment.protocol import Protocol, Splitter

_TEXTS = 2000
_SEEDS = {"mi-delight": 10, "shine": 30}  # an exact MI-DELIGHT seed takes minutes
# With these, the losses and gradients are the oracle's: tests/model holds them to 1e-4.
# fast_matmul stays on for the sake of time: on the CPU of the reported figures it changes products by 1e-6.
_EXACT = {"graph_neighbours": 0, "feature_size": 0, "label_batch": 0}
_EXACT_IN = {"mi-delight": {"contrast_batch": 0}, "shine": {"document_neighbours": 0, "refresh_every": 1}}


def rows() -> Iterator[Row]:
    """One row per paper: exact less default, paired over seeds that each draw their own 20 + 20 labels."""
    whole = load_dataset("tagmynews")
    chosen = np.random.default_rng(0).choice(Splitter(whole, Protocol()).development_rows(), _TEXTS, replace=False)
    sample = replace(whole, texts=[whole.texts[row] for row in chosen], labels=whole.labels[chosen])
    for family in PAPERS:
        fast = _accuracies(sample, make_settings(family, {}))
        exact = _accuracies(sample, make_settings(family, _EXACT | _EXACT_IN[family]))
        low, high = stats.ttest_rel(exact, fast).confidence_interval()
        given_up = exact.mean() - fast.mean()
        yield Row(
            f"Points of accuracy that {family}'s approximations give up",
            f"{given_up:+.2f} [{low:+.2f}, {high:+.2f}] ({fast.mean():.2f} against {exact.mean():.2f})",
        )


def _accuracies(sample: Corpus, settings: Settings) -> np.ndarray:
    torch.set_num_threads(1)
    artifacts = ArtifactBuilder(sample.texts).build(settings)
    scores = []
    # The whole sample lies in the development part, so its own "test" texts are development texts.
    for final in Splitter(sample, Protocol()).final_splits(_SEEDS[family_of(settings).name]):
        network = train(artifacts, settings, len(sample.classes), final).network
        scores.append(100 * measure(network.probabilities(final.test), sample.labels[final.test])["accuracy"])
    return np.array(scores)
