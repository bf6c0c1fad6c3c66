"""Which encoder suits a dataset?

The default config of `propagate` is trained with each, on ten pools, and scored on the development texts outside
the pool. Only development texts are encoded, which takes a fifth of the time.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from benchmarks.measuring import unused_rows
from benchmarks.networks import train
from benchmarks.results.records import Record
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from graphs.views.options import DEFAULT_ENCODER
from model.metrics import measure
from model.registry import make_settings
from model.task import Labelled
from tuner.experiment.protocol import Protocol, Splitter
from tuner.reporting.wording import spread

__all__ = ["DATASETS", "NAME", "study", "table"]

NAME = "encoders"
DATASETS = ("twitter-clean", "mr", "snippets")
_ENCODERS = (DEFAULT_ENCODER, "intfloat/e5-small-v2", "sentence-transformers/all-mpnet-base-v2", "intfloat/e5-base-v2")
_POOLS = 10


def study(dataset: str) -> Record:
    """Each pool's accuracy with each encoder."""
    corpus = load_dataset(dataset)
    return {encoder: list(_accuracies(corpus, encoder)) for encoder in _ENCODERS}


def table(studies: Record) -> Iterator[list[str]]:
    """A row for each encoder. The first is the header."""
    yield ["Encoder", *studies]
    for encoder in next(iter(studies.values())):
        pools = (found[encoder] for found in studies.values())
        yield [f"`{encoder}`", *(spread(fmean(scores), stdev(scores)) for scores in pools)]


def _accuracies(corpus: Corpus, encoder: str) -> Iterator[float]:
    settings = make_settings("propagate", {"encoder": encoder})
    development = Splitter(corpus, Protocol()).development_rows()
    artifacts = ArtifactBuilder([corpus.texts[row] for row in development]).build(settings)

    def renumbered(part: Labelled) -> Labelled:
        return Labelled(np.searchsorted(development, part.rows), part.labels)

    for pool in range(_POOLS):
        splitter = Splitter(corpus, Protocol(seeds=1, split_seed=pool))
        [split] = splitter.search_splits()
        unused = unused_rows(splitter, split)
        split = replace(split, train=renumbered(split.train), validation=renumbered(split.validation))
        network = train(artifacts, settings, len(corpus.classes), split).network
        yield measure(network.probabilities(np.searchsorted(development, unused)), corpus.labels[unused])["accuracy"]
