"""Choose a search's blend from its trials' stored probabilities. Nothing is trained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.trial import create_trial

from graphs.support import InputError, say
from model.intervals import Answers, Estimate, estimate
from model.members import BLEND, Member
from model.metrics import TEST_METRICS, Labels, Probabilities, decide_like, measure
from model.task import Split
from tuner.selection.blending import Blend, Evidence, choose_blend
from tuner.store.searches import Search
from tuner.store.trials import Trial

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
    stored = {trial.name: each for trial in candidates if (each := _probabilities(search, trial)) is not None}
    candidates = [trial for trial in candidates if trial.name in stored]
    if not candidates:
        return None
    labels = np.concatenate([split.validation.labels for split in splits])
    rows = np.concatenate([split.validation.rows for split in splits])
    texts_per_class = len(texts) / stored[candidates[0].name].shape[1]
    evidence = Evidence(labels, texts[rows], np.ones(len(rows), bool), search.metric, texts_per_class)

    def blend_of(trials: Sequence[Trial]) -> tuple[Blend, list[Trial], list[Probabilities]]:
        """The blend, its members' trials, and its answers on each seed."""
        members = {trial.name: Member.parse(trial.family, trial.params) for trial in trials}
        trials = [trial for trial in trials if evidence.allows(members[trial.name])] or trials
        blend = choose_blend(
            [members[trial.name] for trial in trials],
            [stored[trial.name] for trial in trials],
            evidence,
            learn_unlabelled=search.header.strategy.learn_unlabelled,
        )
        by_seed = np.split(blend.held_out, np.cumsum([len(split.validation) for split in splits])[:-1])
        return blend, [trials[place] for place in blend.places], by_seed

    blend, chosen, by_seed = blend_of(candidates)
    larger = [encoder.name for encoder in search.header.strategy.larger]
    of_fit = [trial for trial in candidates if trial.screened and trial.params.get("encoder") not in larger]
    fit_by_seed = by_seed if len(of_fit) in (0, len(candidates)) else blend_of(of_fit)[2]
    results = {
        f"seed {split.seed}": {"seed": split.seed} | measure(held_out, split.validation.labels)
        for split, held_out in zip(splits, by_seed, strict=True)
    }
    notes = {
        "params": blend.model.params,
        "views": {key: key for trial in chosen for key in trial.views.values()},
        "members": [trial.name for trial in chosen],
        "candidates": names,
        "against_fit": _lead(by_seed, fit_by_seed, splits, texts, search.metric) if of_fit else None,
    }
    mean = float(np.mean([result[search.metric] for result in results.values()]))
    return search.start(BLEND, create_trial(value=mean, user_attrs=notes | results))


def _lead(
    ours: Sequence[Probabilities], theirs: Sequence[Probabilities], splits: Sequence[Split], texts: Labels, metric: str
) -> dict[str, Any]:
    """The paired difference on the seeds' validation texts. Log loss has no interval, so accuracy stands in for it."""
    metric = metric if metric in TEST_METRICS else "accuracy"

    def scores(by_seed: Sequence[Probabilities]) -> Estimate:
        answers = [
            Answers(texts[split.validation.rows], split.validation.labels, decide_like(each, split.pool.labels))
            for split, each in zip(splits, by_seed, strict=True)
        ]
        return estimate(answers, len(texts), by_seed[0].shape[1])[metric]

    return {"metric": metric} | scores(ours).lead_over(scores(theirs))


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
