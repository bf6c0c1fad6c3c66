"""Which family gets the next trial."""

from collections import Counter
from collections.abc import Mapping, Sequence

from model.registry import find_family
from tuner.store.searches import Trial

__all__ = ["by_gain", "in_turn"]

_RECENT = 4  # trials
_LEAST_GAIN = 0.003  # nats per text, over the recent trials
_MOST_TRIALS = 30


def in_turn(families: Sequence[str], spent: Sequence[Trial]) -> str | None:
    """The family that is furthest from its equal share."""
    counts = Counter(trial.family for trial in spent)
    return min(families, key=counts.__getitem__, default=None)


def by_gain(families: Sequence[str], spent: Sequence[Trial], gains: Mapping[str, float]) -> str | None:
    """One that is short of its `least_trials`, or else the one whose recent trials gave the blend most per second."""
    trials = {family: [trial for trial in spent if trial.family == family] for family in families}
    if short := [family for family in families if len(trials[family]) < find_family(family).least_trials]:
        return in_turn(short, spent)
    rates = {}
    for family, own in trials.items():
        gain = sum(gains.get(trial.name, 0) for trial in own[-_RECENT:])
        if gain >= _LEAST_GAIN and len(own) < _MOST_TRIALS:
            rates[family] = gain / sum(seed["seconds"] for trial in own[-_RECENT:] for seed in trial.seeds)
    return max(rates, key=rates.__getitem__, default=None)
