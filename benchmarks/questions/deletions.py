"""Delete the words of `because`, or as many random ones, and see how far the label's probability falls."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.awkward.drawing import per_class, read_set
from graphs.data.reading.corpora import read_corpus
from tuner.api.fitting import fit_corpus
from tuner.classifying.explaining import without, words_of
from tuner.experiment.dataset import Dataset
from tuner.options import Fit

__all__ = ["measure"]

_LABELS_PER_CLASS = {"banking77": 10, "trec": 20, "emotion": 20}
_TEXTS = 150
_RANDOM_DRAWS = 3


def measure(folder: Path, encoder: str) -> Iterator[str]:
    """On test texts."""
    for name, labels in _LABELS_PER_CLASS.items():
        public = read_set(folder / f"{name}.csv")
        corpus = read_corpus(per_class(public.train, labels, 0, draw=0))
        classifier, _ = fit_corpus(Fit(encoder=encoder), Dataset(source=""), corpus)
        texts = public.test["text"].head(_TEXTS).tolist()
        because = [words or [] for words in classifier.answer(texts, explain=True)["because"]]
        rng = np.random.default_rng(0)
        at_random = [
            [rng.permutation(words_of(text))[: len(words)].tolist() for text, words in zip(texts, because, strict=True)]
            for _ in range(_RANDOM_DRAWS)
        ]
        before = classifier.predict_proba(texts)
        label = np.arange(len(texts)), before.argmax(axis=1)
        after = (classifier.predict_proba(list(map(without, texts, words))) for words in (because, *at_random))
        chosen, *others = (float((before - each)[label].mean()) for each in after)
        usual = float(np.mean(others))
        length = np.mean(list(map(len, because)))
        yield f"{name}: {length:.1f} words lower it by {chosen:.3f}, random ones by {usual:.3f}"
