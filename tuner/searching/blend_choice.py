"""Choose a search's blend from its trials' stored probabilities. Nothing is trained."""

from collections.abc import Sequence

import numpy as np
from optuna.trial import create_trial

from graphs.support import InputError, say
from model.members import BLEND, Member
from model.metrics import Labels, Probabilities, measure
from model.task import Split
from tuner.selection.blending import choose_blend
from tuner.store.searches import Search, Trial

__all__ = ["gains", "update_blend"]


def update_blend(search: Search, splits: Sequence[Split], texts: Labels) -> Trial | None:
    """Record a new blend if the candidates have changed: all that were screened, and each family's best.

    `texts` has one number for each row of the corpus, which identical texts share.
    """
    ranked = search.ranked(search.trials())
    bests = {trial.family: trial for trial in reversed(ranked)}
    candidates = [trial for trial in ranked if trial.screened or trial is bests[trial.family]]
    names = sorted(trial.name for trial in candidates)
    if any(blend.frozen.user_attrs["candidates"] == names for blend in search.blends()[-1:]):
        return None
    stored = {trial.name: _probabilities(search, trial) for trial in candidates}
    probabilities = [each for each in stored.values() if each is not None]
    candidates = [trial for trial in candidates if stored[trial.name] is not None]
    if not candidates:
        return None
    labels = np.concatenate([split.validation.labels for split in splits])
    rows = np.concatenate([split.validation.rows for split in splits])
    members = [Member.parse(trial.family, trial.params) for trial in candidates]
    blend = choose_blend(members, probabilities, labels, texts[rows], search.metric)
    by_seed = np.split(blend.held_out, np.cumsum([len(split.validation) for split in splits])[:-1])
    results = {
        f"seed {split.seed}": {"seed": split.seed} | measure(held_out, split.validation.labels)
        for split, held_out in zip(splits, by_seed, strict=True)
    }
    chosen = [candidates[place] for place in blend.places]
    notes = {
        "params": blend.model.params,
        "views": {key: key for trial in chosen for key in trial.views.values()},
        "members": [trial.name for trial in chosen],
        "candidates": names,
    }
    mean = float(np.mean([result[search.metric] for result in results.values()]))
    return search.start(BLEND, create_trial(value=mean, user_attrs=notes | results))


def _probabilities(search: Search, trial: Trial) -> Probabilities | None:
    try:
        return np.concatenate([seed.validation for seed in search.predictions(trial.name)])
    except InputError:
        say(f"The stored predictions of {trial.name} are damaged, so the blend is chosen without that trial.")
        return None


def gains(search: Search) -> dict[str, float]:
    """By how much each trial lowered the blend's least cross-fitted log loss so far, when it joined."""
    gained: dict[str, float] = {}
    known: set[str] = set()
    least = np.inf
    for blend in search.blends():
        loss = float(np.mean([seed["log_loss"] for seed in blend.seeds]))
        notes = blend.frozen.user_attrs
        gained |= dict.fromkeys(set(notes["members"]) - known if known else (), max(0.0, least - loss))
        least = min(least, loss)
        known |= set(notes["candidates"])
    return gained
