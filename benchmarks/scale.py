"""More labels and more texts than TagMyNews has."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.measuring import PAPERS, Row, Seeds, isolated, peak_megabytes, run_seeds
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.text.tokens import stop_words, tokenise
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from model.settings import Settings

_LABELLED_ROWS = 50_000
_LETTERS = np.array(list("aeioubdgklmnprst"))
_NAME_COUNT = 20  # rarer words stand for names, which change from one year of news to the next


def label_rows() -> Iterator[Row]:
    """A seed on 50,000 fully labelled rows, against one with 20 labels per class. No encoder in either."""
    small = load_dataset("tagmynews")
    large = replace(grown(small, _LABELLED_ROWS), draw=None)
    for family in PAPERS:
        settings = make_settings(family, {"encoder": "none"})
        few, many = (isolated(_timed_seed, corpus, settings) for corpus in (small, large))
        ratio = many.seconds / few.seconds
        yield Row(
            f"One {family} seed on 50,000 labelled rows, against TagMyNews",
            f"{ratio:.1f}× ({many.seconds:.0f} s for {many.steps:.0f} steps, against {few.seconds:.1f} s)",
        )


def text_rows() -> Iterator[Row]:
    """`prepare` from an empty cache and one seed, on TagMyNews and on ten times as many texts."""
    small = load_dataset("tagmynews")
    configs = [make_settings(family, {"encoder": "none"}) for family in PAPERS]
    costs = []
    for corpus in (small, grown(small, 10 * len(small.texts))):
        with tempfile.TemporaryDirectory() as folder:
            cache = {"TUNER_CACHE": folder}
            *prepared, words = isolated(_prepare, corpus, configs, variables=cache)
            seeds = [isolated(_timed_seed, corpus, config, variables=cache) for config in configs]
        costs.append((words, [prepared, *((seed.seconds, seed.megabytes) for seed in seeds)]))
    (few_words, before), (many_words, after) = costs
    yield Row("Ten times the texts: words in the graph", f"{many_words:,} against {few_words:,}")
    for what, old, new in zip(("prepare", *(f"one {family} seed" for family in PAPERS)), before, after, strict=True):
        slower, larger = new[0] / old[0], new[1] / old[1]
        yield Row(
            f"Ten times the texts: {what}",
            f"{slower:.1f}× the time ({new[0]:.0f} s), {larger:.1f}× the memory ({new[1]:,.0f} MB)",
        )


def grown(corpus: Corpus, size: int) -> Corpus:
    """The corpus and altered copies of it, in which the vocabulary keeps growing as Heaps' law has it.

    A copy joins the halves of two texts of one class. Each round respells a third of the rare words.
    """
    rng = np.random.default_rng(0)
    tokens = [tokenise(text) for text in corpus.texts]
    counts = Counter(word for text in tokens for word in text)
    rare = sorted({word for word, count in counts.items() if count < _NAME_COUNT} - stop_words())
    peers = [np.flatnonzero(corpus.labels == label) for label in range(len(corpus.classes))]
    texts = list(corpus.texts)
    while len(texts) < size:
        ending = "".join(rng.choice(_LETTERS, 3))
        respelt = {word: word + ending for word in rare if rng.random() < 1 / 3}
        for first, label in zip(tokens, corpus.labels, strict=True):
            second = tokens[peers[label][rng.integers(len(peers[label]))]]
            words = first[: len(first) // 2] + second[len(second) // 2 :]
            texts.append(" ".join(respelt.get(word, word) for word in words))
    return replace(corpus, texts=texts[:size], labels=np.resize(corpus.labels, size))


def _timed_seed(corpus: Corpus, settings: Settings) -> Seeds:
    return run_seeds(corpus, settings, 1, scored=False)


def _prepare(corpus: Corpus, configs: list[Settings]) -> tuple[float, float, int]:
    started = time.perf_counter()
    builder = ArtifactBuilder(corpus.texts)
    built = [builder.build(config.model_copy(update={"text_view": True})) for config in configs]
    return time.perf_counter() - started, peak_megabytes(), built[-1].graphs["word"].nodes
