"""Choose a blend among candidates by their held-out probabilities. Nothing is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, identity
from model.blending import Panel, Weighting, choose_weights, cross_fit, mix
from model.calibration import calibrated, fit_sharpness
from model.members import Member, Model
from model.metrics import Labels, Probabilities, yes_or_no
from model.portfolio import shipped_portfolio
from model.task import Labelled, Rows

__all__ = ["FEWEST_TO_WEIGH", "Blend", "Evidence", "choose_blend", "weigh"]

FEWEST_TO_WEIGH = 10  # with fewer texts to judge by, the prior weights stand
_FEWEST_TO_SMOOTH = 20  # texts per class; in a smaller corpus, only many labels can show that smoothing does no harm
_MANY_LABELS = 100
_SHARPNESS_SPREAD = 0.4  # of its logarithm, in a blend of calibrated members; from draws of public sets


@dataclass(frozen=True)
class Evidence:
    """The labels that candidates are judged by.

    Attributes:
        texts: A number for each row, which copies of a text share.
        judged: The rows that say something about the candidates.
        texts_per_class: In the whole corpus.
    """

    labels: Labels
    texts: Labels
    judged: NDArray[np.bool_]
    metric: str
    texts_per_class: float

    @classmethod
    def of(cls, corpus: Corpus, train: Labelled, class_names: Sequence[str], metric: str) -> Self:
        """For leaving out each of these labels in turn. `class_names` is empty for a class without a name."""
        marks = corpus.marks(train.rows)
        examples = marks.sum(axis=0) + np.array([bool(name) for name in class_names] or 0)
        # Numbered by their content, so that the order of the rows changes no fold.
        identities = [identity(corpus.texts[row]) for row in corpus.first_copies[train.rows]]
        # A class's only example cannot be told from the others, so it says nothing about the candidates.
        judged = (marks & (examples > 1)).any(axis=1) | ~marks.any(axis=1)
        texts = np.unique(identities, return_inverse=True)[1]
        return cls(train.labels, texts, judged, metric, len(corpus.texts) / len(corpus.classes))

    def take(self, places: Rows) -> Self:
        """The rows at `places`."""
        return replace(self, labels=self.labels[places], texts=self.texts[places], judged=self.judged[places])

    def allows(self, candidate: Member) -> bool:
        """Whether a candidate may join a blend that has others to choose from."""
        is_small = self.texts_per_class < _FEWEST_TO_SMOOTH and len(set(self.texts[self.judged])) < _MANY_LABELS
        return not (is_small and candidate.family.screens and dict(candidate.settings).get("text_smoothing"))


@dataclass(frozen=True)
class Blend:
    """The `model`, its members' `places` among the candidates, and its `held_out` probabilities."""

    model: Model
    places: list[int]
    held_out: Probabilities


def weigh(candidates: Sequence[Member], probabilities: Sequence[Probabilities], evidence: Evidence) -> Weighting:
    """The candidates that deserve a weight, by their held-out `probabilities` [rows, classes]."""
    panel, judged = _panel(candidates, probabilities, evidence)
    return choose_weights(panel.take(judged))


def choose_blend(
    candidates: Sequence[Member],
    probabilities: Sequence[Probabilities],
    evidence: Evidence,
    *,
    at_hand: int | None = None,
    learn_unlabelled: bool = False,
) -> Blend:
    """A calibrated blend. Each row's held-out answer has members and weights that were chosen without its text.

    Args:
        at_hand: Only the first so many candidates can be members. The others were ruled out by these same labels, so
            the held-out answers still choose among all, or they would profit from that choice.
    """
    shape = probabilities[0].shape
    multi_label = evidence.labels.ndim == 2
    panel, judged = _panel(candidates, probabilities, evidence)
    possible = replace(panel, probabilities=panel.probabilities[:at_hand], prior=panel.prior[:at_hand])
    can_weigh = len(np.unique(panel.texts[judged])) >= FEWEST_TO_WEIGH
    chosen = choose_weights(possible.take(judged)) if can_weigh else Weighting.of(possible.prior)
    held_out = mix(list(panel.probabilities[chosen.members]), chosen.weights, 1.0)
    sharpness = 1.0
    if can_weigh:
        held_out[judged] = cross_fit(panel.take(judged))
        logits = np.log(held_out[judged], dtype=np.float32)
        # The classes of one text are questions of their own, but its copies are not.
        worth = (shape[1] if multi_label else 1) / np.bincount(panel.texts)[panel.texts[judged]]
        sharpness = fit_sharpness(logits, panel.labels[judged], worth, 1.0, _SHARPNESS_SPREAD)
        held_out = calibrated(held_out, 1 / sharpness)
    weights = zip(chosen.members, chosen.weights, strict=True)
    members = [replace(candidates[place], weight=round(weight, 4)) for place, weight in weights]
    # The corpus's shares favour its common classes, which macro-F1 does not.
    model = Model(members, round(sharpness, 4), learn_unlabelled and not multi_label and evidence.metric != "macro_f1")
    return Blend(model, chosen.members, held_out[:, 1].reshape(shape) if multi_label else held_out)


def _panel(
    candidates: Sequence[Member], probabilities: Sequence[Probabilities], evidence: Evidence
) -> tuple[Panel, NDArray[np.bool_]]:
    """The panel of all rows, and those that are judged. With several labels to a text, each class is a row."""
    prior = np.array(
        shipped_portfolio().prior_weights([(each.family.name, dict(each.settings)) for each in candidates])
    )
    labels, texts, judged = evidence.labels, evidence.texts, evidence.judged
    if labels.ndim == 1:
        return Panel(np.array(probabilities, np.float32), prior, labels, texts, evidence.metric == "macro_f1"), judged
    classes = labels.shape[1]
    answers = np.array([yes_or_no(each) for each in probabilities], np.float32)
    return Panel(answers, prior, labels.ravel().astype(np.int64), np.repeat(texts, classes)), np.repeat(judged, classes)
