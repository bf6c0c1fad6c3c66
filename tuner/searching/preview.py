"""A first winner on a large corpus, from the labelled texts alone: encoding all the others can take many minutes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphs.data.corpus import Corpus
from graphs.views.artifacts import NAMES, TEXT
from graphs.views.builder import ArtifactBuilder
from graphs.views.encoder import EncoderView
from model.registry import Plugin
from model.settings import Settings
from model.task import Labelled, Rows, Split
from tuner.runtime.worker import Shared

__all__ = ["FEW_LABELS", "can_preview", "is_worth_a_preview", "preview_views"]

FEW_LABELS = 2000  # with so many, a seed of a screen takes a moment
_LEAST_SPARED = 2000  # texts


def is_worth_a_preview(corpus: Corpus, splits: Sequence[Split]) -> bool:
    """Whether it would spare most of the corpus, and enough texts to matter."""
    needed = len(_rows(_with_few_labels(corpus, splits)))
    return len(corpus.texts) - needed >= max(needed, _LEAST_SPARED)


def can_preview(config: Settings) -> bool:
    """Whether it takes no more from the unlabelled texts than the mean of their vectors."""
    views = config.views()
    if TEXT not in views or views.keys() - {TEXT, NAMES} or dict(config).get("text_smoothing"):
        return False
    return views[TEXT].name == EncoderView.name and bool(views[TEXT].needs())


def preview_views(
    configs: Sequence[Settings],
    corpus: Corpus,
    splits: Sequence[Split],
    builder: ArtifactBuilder,
    plugins: Sequence[Plugin],
) -> Shared:
    """Views of only the texts that the seeds need, under the keys of those that they stand in for."""
    splits = _with_few_labels(corpus, splits)
    rows = _rows(splits)
    own = ArtifactBuilder([corpus.texts[row] for row in rows], builder.corpus.class_names, builder.corpus.whole)
    built = own.build_all(configs)
    views = {
        builder.keys(config)[name]: view
        for config, artifacts in zip(configs, built, strict=True)
        for name, view in artifacts.views.items()
    }

    def renumbered(labelled: Labelled) -> Labelled:
        return replace(labelled, rows=np.searchsorted(rows, labelled.rows))

    by_seed = {
        split.seed: replace(split, train=renumbered(split.train), validation=renumbered(split.validation))
        for split in splits
    }
    return replace(Shared.of(built, len(corpus.classes), plugins), views=views, splits=by_seed)


def _with_few_labels(corpus: Corpus, splits: Sequence[Split]) -> list[Split]:
    """All seeds prefer the same texts for training, so that few have to be encoded."""
    ranks = np.random.default_rng(0).permutation(len(corpus.texts))
    return [
        replace(split, train=split.train.take(np.sort(np.argsort(ranks[split.train.rows])[:FEW_LABELS])))
        for split in splits
    ]


def _rows(splits: Sequence[Split]) -> Rows:
    return np.unique(np.concatenate([split.pool.rows for split in splits]))
