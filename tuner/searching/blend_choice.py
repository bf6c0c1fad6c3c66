"""Choose a search's blend from its trials' stored probabilities. Nothing is trained."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from optuna.trial import create_trial

from graphs.support import InputError, say
from model.blending import choose_weights, cross_fit
from model.metrics import Labels, measure
from model.task import Split
from tuner.experiment.members import BLEND
from tuner.store.searches import Search, Trial

__all__ = ["gains", "update_blend"]


def update_blend(search: Search, splits: Sequence[Split], texts: Labels) -> Trial | None:
    """Record a new blend if the candidates have changed: all that were screened, and each family's best.

    `texts` has one number for each row of the corpus, which identical texts share.
    """
    ranked = search.ranked(search.trials())
    bests = {trial.family: trial for trial in reversed(ranked)}
    candidates = [trial for trial in ranked if trial.screened or trial is bests[trial.family]]
    names, earlier = sorted(trial.name for trial in candidates), search.blends()[-1:]
    if not candidates or any(blend.frozen.user_attrs["candidates"] == names for blend in earlier):
        return None
    stored = {trial.name: found for trial in candidates if (found := _probabilities(search, trial)) is not None}
    if not (candidates := [trial for trial in candidates if trial.name in stored]):
        return None
    probabilities = np.stack(list(stored.values()))
    labels = np.concatenate([split.validation.labels for split in splits])
    rows = np.concatenate([split.validation.rows for split in splits])
    evidence = probabilities, labels, texts[rows], search.metric == "macro_f1"
    chosen = choose_weights(*evidence)
    by_seed = np.split(cross_fit(*evidence), np.cumsum([len(split.validation) for split in splits])[:-1])
    results = {
        f"seed {split.seed}": {"seed": split.seed} | measure(found, split.validation.labels)
        for split, found in zip(splits, by_seed, strict=True)
    }
    members = [candidates[place] for place in chosen.members]
    parts = [
        {"model": trial.family, "weight": round(weight, 4), "params": trial.params}
        for trial, weight in zip(members, chosen.weights, strict=True)
    ]
    notes = {
        "params": {"members": parts, "sharpness": round(chosen.sharpness, 4)},
        "views": {key: key for trial in members for key in trial.views.values()},
        "members": [trial.name for trial in members],
        "candidates": names,
    }
    mean = float(np.mean([result[search.metric] for result in results.values()]))
    return search.start(BLEND, create_trial(value=mean, user_attrs=notes | results))


def _probabilities(search: Search, trial: Trial) -> NDArray[np.float32] | None:
    try:
        return np.concatenate([seed.validation for seed in search.predictions(trial.name)])
    except InputError:
        say(f"The stored predictions of {trial.name} are damaged, so the blend is chosen without that trial.")
        return None


def gains(search: Search) -> dict[str, float]:
    """By how much each trial lowered the blend's least cross-fitted log loss so far, when it joined."""
    found: dict[str, float] = {}
    least, known = np.inf, set[str]()
    for blend in search.blends():
        loss, notes = float(np.mean([seed["log_loss"] for seed in blend.seeds])), blend.frozen.user_attrs
        found.update(dict.fromkeys(set(notes["members"]) - known if known else (), max(0.0, least - loss)))
        least, known = min(least, loss), known | set(notes["candidates"])
    return found
