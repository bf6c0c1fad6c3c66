"""Ask a saved classifier, of whatever kind, for all that its students need."""

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.support import stage
from graphs.views.passes import one_pass, through_the_cache
from graphs.views.view import NONE
from tuner.classifying.classifier import BATCH, Classifier
from tuner.distilling.transfer_set import TransferSet, TransferTexts

__all__ = ["answered", "encoders_of"]


def encoders_of(teacher: Classifier) -> list[str]:
    """The sentence encoders that it was trained with, each at the commit that it had then."""
    needs = (need for view in teacher.views.values() for need in view.needs())
    names = sorted({name for name, remedy in needs if remedy.get("encoder") == NONE})
    return [name for name in names if not any(other.startswith(f"{name}@") for other in names)]


def answered(texts: TransferTexts, teacher: Classifier) -> TransferSet:
    """The teacher's answers. Texts that a `fit` or a search has encoded on this machine are not encoded again."""
    manifest = teacher.manifest
    readings = []
    with through_the_cache(), stage("Asking the teacher", len(texts.texts)) as advance:
        for start in range(0, len(texts.texts), BATCH):
            batch = texts.texts[start : start + BATCH]
            readings.append(teacher._read(batch, with_novelty=bool(manifest.novelty_views)))
            advance(len(batch))
    return TransferSet(
        **vars(texts),
        probabilities=np.concatenate([each.probabilities for each in readings]),
        novelty=np.concatenate([each.novelty for each in readings]) if manifest.novelty_views else None,
        vectors=_vectors(texts, teacher),
        multi_label=bool(manifest.separator),
        none_applies=manifest.none_applies,
    )


def _vectors(texts: TransferTexts, teacher: Classifier) -> Vectors:
    from graphs.algebra.vectors import unit_rows
    views = [teacher.views[key] for key in teacher.manifest.novelty_views]
    parts = [unit_rows(view.training_vectors(texts.texts) - view.centre) for view in views]
    return np.hstack([np.empty((len(texts.texts), 0), np.float32), *parts])
