"""Choose a blend among candidates by their held-out probabilities. Nothing is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from model.blending import Weighting, choose_weights, cross_fit, mix
from model.calibration import calibrated, fit_sharpness
from model.members import Member, Model
from model.metrics import Labels, Probabilities, yes_or_no

__all__ = ["FEWEST_TO_WEIGH", "Blend", "choose_blend"]

FEWEST_TO_WEIGH = 10  # with fewer texts to judge by, the candidates count alike
_SHARPNESS_SPREAD = 0.4  # of its logarithm, in a blend of calibrated members; from draws of public sets


@dataclass(frozen=True)
class Blend:
    """The `model`, its members' `places` among the candidates, and its `held_out` probabilities."""

    model: Model
    places: list[int]
    held_out: Probabilities


def choose_blend(
    candidates: Sequence[Member],
    probabilities: Sequence[Probabilities],
    labels: Labels,
    texts: Labels,
    metric: str,
    judged: NDArray[np.bool_] | None = None,
    *,
    cautious: bool = False,
) -> Blend:
    """Each row is blended with weights that were chosen without its text.

    Args:
        probabilities: Each candidate's held-out ones. [rows, classes]
        texts: A number for each row, which copies of a text share.
        judged: The rows that say something about the candidates; by default all.
        cautious: For `fit`, whose candidates are alike and calibrated. The blend is then calibrated too.
    """
    shape = probabilities[0].shape
    judged = np.ones(len(labels), bool) if judged is None else judged
    multi_label = labels.ndim == 2
    if multi_label:
        probabilities = [yes_or_no(each) for each in probabilities]
        labels = labels.ravel().astype(np.int64)
        texts, judged = np.repeat(texts, shape[1]), np.repeat(judged, shape[1])
    # With several labels to a text, each class is a question of its own, and so counts alike already.
    balanced = metric == "macro_f1" and not multi_label
    evidence = np.array(probabilities, np.float32)[:, judged], labels[judged], texts[judged], balanced, cautious
    can_weigh = len(np.unique(texts[judged])) >= FEWEST_TO_WEIGH
    count = len(candidates)
    chosen = choose_weights(*evidence) if can_weigh else Weighting(list(range(count)), [1 / count] * count, 1.0)
    held_out = mix([probabilities[place] for place in chosen.members], chosen.weights, chosen.sharpness)
    if can_weigh:
        held_out[judged] = cross_fit(*evidence)
    sharpness = chosen.sharpness
    if cautious and can_weigh:
        logits = np.log(held_out[judged], dtype=np.float32)
        # The classes of one text are questions of their own, but its copies are not.
        worth = (shape[1] if multi_label else 1) / np.bincount(texts)[texts[judged]]
        sharpness = fit_sharpness(logits, labels[judged], worth, 1.0, _SHARPNESS_SPREAD)
        held_out = calibrated(held_out, 1 / sharpness)
    weights = zip(chosen.members, chosen.weights, strict=True)
    members = [replace(candidates[place], weight=round(weight, 4)) for place, weight in weights]
    model = Model(members, round(sharpness, 4))
    return Blend(model, chosen.members, held_out[:, 1].reshape(shape) if multi_label else held_out)
