"""Test scores of the seeds of a final or an ablation. Only the driver has the labels for them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphs.data.corpus import Corpus
from model.family import Published
from model.intervals import Answers, Estimate, estimate
from model.metrics import METRICS, TEST_METRICS, class_scores
from model.task import Split
from tuner.experiment.config import Config
from tuner.experiment.protocol import PAPERS_LABELS_PER_CLASS
from tuner.store.record import Predictions, Result

__all__ = ["estimates", "published", "scored", "seed_rows", "sizes"]


def scored(result: Result, predictions: Predictions, corpus: Corpus) -> tuple[Result, Predictions]:
    """The result with test scores in place of those on validation, and the predictions with the test labels."""
    labels = corpus.targets(predictions.rows)
    rest = dict(result)
    validation = {metric: rest.pop(metric) for metric in METRICS if metric in rest}
    scores = class_scores(labels, predictions.predicted, len(corpus.classes))
    return rest | scores | {"validation": validation}, replace(predictions, labels=labels)


def estimates(seeds: Sequence[Predictions], corpus: Corpus) -> dict[str, Estimate]:
    """Each test metric of an arm. Those of two arms are paired."""
    texts = corpus.first_copies
    scores = estimate([Answers(texts[s.rows], s.labels, s.predicted) for s in seeds], len(texts), len(corpus.classes))
    return {metric: scores[metric] for metric in TEST_METRICS}


def published(corpus: Corpus, config: Config, rows: Mapping[str, Published]) -> dict[str, dict[str, float]]:
    """Each row's scores on this corpus as fractions, if it is a benchmark with the papers' number of labels."""
    if not corpus.draw or config.protocol.labels_per_class not in (None, PAPERS_LABELS_PER_CLASS):
        return {}
    return {
        name: {metric: round(percent / 100, 4) for metric, percent in zip(TEST_METRICS, row[corpus.name], strict=True)}
        for name, row in rows.items()
        if corpus.name in row
    }


def sizes(split: Split) -> dict[str, int]:
    """How many texts a seed trains, validates and is tested on."""
    return {"train": len(split.train), "validation": len(split.validation), "test": len(split.test)}


def seed_rows(results: Sequence[Result]) -> list[Result]:
    """What a summary shows of each seed."""
    return [{key: result[key] for key in ("seed", *TEST_METRICS, "steps", "seconds")} for result in results]
