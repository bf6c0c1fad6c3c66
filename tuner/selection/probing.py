"""Try inner layers and n-grams on the labelled texts alone, so that the corpus gets only the views that matter."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus, text_digests
from graphs.support import stage
from graphs.views.artifacts import Artifacts
from graphs.views.passes import one_pass
from graphs.views.view import Texts, View
from model.members import Member
from model.metrics import Probabilities
from model.task import Labelled, Rows, Task
from tuner.selection.blending import FEWEST_TO_WEIGH, Evidence, weigh

__all__ = ["PROBES", "Probed", "probe"]

# What is tried beside each encoder's output, as parameters of a text view.
PROBES = [
    *(
        {"text_vectors": "encoder-layer", "encoder_depth": depth, "encoder_pooling": pooling}
        for depth in (0.5, 0.8)
        for pooling in ("mean", "first", "start")
    ),
    {"text_vectors": "hashed-ngrams"},
]
_MOST_TEXTS = 1000
_SAMPLE = 400  # of more than that
_LEAST_SHARE = 0.1
_MOST_KEPT = 3  # of a heat
_ENCODERS_IN_A_HEAT = 2


@dataclass(frozen=True)
class Probed:
    """The probes that are `kept`, and the `places` of the labels that chose them.

    Attributes:
        held_out: For those labels, the left-out probabilities of each probe that is not kept.
    """

    kept: list[Member]
    places: Rows
    held_out: dict[Member, Probabilities]


def probe(
    probes: Sequence[Member], rivals: Sequence[Member], corpus: Corpus, whole: Texts, train: Labelled, metric: str
) -> Probed:
    """Keep those that get a share in a blend with the `rivals`, which the corpus gets in any case."""
    places = np.arange(len(train))
    if len(train) > _MOST_TEXTS:  # by their content, so that a few more labels leave the sample much the same
        places = np.sort(np.argsort(text_digests(corpus.texts[row] for row in train.rows))[:_SAMPLE])
    sample = train.take(places)
    evidence = Evidence.of(corpus, sample, whole.class_names, metric)
    if not probes or len(np.unique(evidence.texts[evidence.judged])) < FEWEST_TO_WEIGH:
        return Probed([], places[:0], {})
    # Smoothing needs the whole corpus.
    rivals = [each for each in rivals if each.family.screens and not getattr(each.settings, "text_smoothing", 0)]
    candidates = [*rivals, *probes]
    texts = Texts([corpus.texts[row] for row in sample.rows], whole.class_names, whole.whole)
    own = replace(sample, rows=np.arange(len(sample)))
    views = [view for each in candidates for view in each.settings.views().values()]
    held_out = {}
    with one_pass(views), stage("Trying inner layers and n-grams", len(candidates)) as advance:
        for member in candidates:
            held_out[member] = member.left_out(Task(_artifacts(member, texts), len(corpus.classes), own)).cross_fitted
            advance(1)
    kept = []
    for heat in _heats(candidates):
        chosen = weigh(heat, [held_out[each] for each in heat], evidence)
        shares = zip(chosen.members, chosen.weights, strict=True)
        kept += [heat[at] for at, share in shares if heat[at] not in rivals and share >= _LEAST_SHARE][:_MOST_KEPT]
    return Probed(kept, places, {each: held_out[each] for each in probes if each not in kept})


def _heats(candidates: Sequence[Member]) -> list[list[Member]]:
    """Those of a few encoders at a time. Among many, like layers would split a share until none had enough.

    What has no encoder, such as n-grams, is in the first.
    """
    encoder_of = {each: dict(each.settings).get("encoder") for each in candidates}
    encoders = [name for name in dict.fromkeys(encoder_of.values()) if name]
    heats: dict[int, list[Member]] = defaultdict(list)
    for candidate, name in encoder_of.items():
        heats[encoders.index(name) // _ENCODERS_IN_A_HEAT if name else 0].append(candidate)
    return list(heats.values())


def _artifacts(member: Member, texts: Texts) -> Artifacts:
    """Its views of a few texts, which are too quick to build to be worth a place in the cache."""
    views: dict[str, View[Any]] = {}
    for name, view in member.settings.views().items():
        view.source = view.derives_from and views[view.derives_from]
        view.key = view.cache_key(texts) or ""
        if view.key:
            view.build(texts)
            views[name] = view
    return Artifacts(len(texts.texts), member.settings.augmented, views)
