"""Where does a larger encoder pay?

The default config of `propagate` is trained with each, and scored on the development texts outside the pool.
No label of the evaluation part is read.
"""

from collections.abc import Iterator
from statistics import fmean, stdev

from benchmarks.measuring import run_seeds
from benchmarks.results.records import Record
from graphs.datasets import load_dataset
from graphs.options import DEFAULT_ENCODER
from model.settings import make_settings
from tuner.printing import spread

__all__ = ["DATASETS", "LARGER_ENCODER", "NAME", "study", "table"]

NAME = "encoders"
DATASETS = ("mr", "snippets")
LARGER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
_SEEDS = 10


def study(dataset: str) -> Record:
    """Each seed's accuracy with each encoder."""
    corpus = load_dataset(dataset)
    return {
        encoder: run_seeds(corpus, make_settings("propagate", {"encoder": encoder}), _SEEDS).accuracies
        for encoder in (DEFAULT_ENCODER, LARGER_ENCODER)
    }


def table(studies: Record) -> Iterator[list[str]]:
    """A row for each encoder. The first is the header."""
    yield ["Encoder", *studies]
    for encoder in next(iter(studies.values())):
        seeds = (found[encoder] for found in studies.values())
        yield [encoder.rpartition("/")[2], *(spread(fmean(scores), stdev(scores)) for scores in seeds)]
