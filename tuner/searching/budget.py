"""Which family gets the next trial or, under a time budget, the next slot."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from model.registry import find_family
from tuner.store.trials import Trial

__all__ = ["Claim", "by_gain", "charged_seconds", "in_turn", "pace", "trials_to_start"]

_RECENT = 4  # trials
_LEAST_GAIN = 0.003  # nats per text, over the recent trials
_MOST_TRIALS = 30
_FIRST_TRIAL_CHARGE = 0.25
_TURN_SECONDS = 10  # making way costs a moment too


class Claim(NamedTuple):
    """A family's claim to a slot under a time budget. The least is the strongest.

    Attributes:
        is_too_slow: Whether its next trial to end would, at its measured pace, not do so in the time that is left.
        jobs: How many it has running or queued.
        seconds: Its `charged_seconds`.
    """

    is_too_slow: bool
    jobs: int
    seconds: float
    can_start: bool

    def outranks(self, running: "Claim") -> bool:
        """Whether a trial of another family should give up its slot, between two seeds."""
        return (self.is_too_slow, self.seconds + _TURN_SECONDS) < (running.is_too_slow, running.seconds)


def charged_seconds(trials: Sequence[Trial]) -> float:
    """How long a family has trained. Its first trial counts for less, so that a slow family too comes to have one."""
    seconds = sum(seed.get("seconds", 0.0) for trial in trials for seed in trial.seeds)
    return float(seconds if any(trial.state == "complete" for trial in trials) else _FIRST_TRIAL_CHARGE * seconds)


def pace(trials: Sequence[Trial]) -> float:
    """The seconds that a further seed should take, or 0 while that is unknown. A first one also imports and loads."""
    seconds = [seed.get("seconds", 0.0) for trial in trials for seed in trial.seeds[1:]]
    return float(median(seconds)) if seconds else 0.0


def in_turn(families: Sequence[str], spent: Sequence[Trial]) -> str | None:
    """The family that is furthest from its equal share."""
    counts = Counter(trial.family for trial in spent)
    return min(families, key=counts.__getitem__, default=None)


def trials_to_start(families: Sequence[str], spent: Sequence[Trial], budget: int | None) -> Counter[str]:
    """How many more each family is sure of: its share of a `budget`, or else its `least_trials`."""
    had = Counter(trial.family for trial in spent)
    if budget is None:
        return Counter({family: find_family(family).least_trials for family in families}) - had
    owed: Counter[str] = Counter()
    rest = sorted(families, key=had.__getitem__)
    while rest:  # one that has had more than its share leaves less for the others
        share = (budget - len(spent) - owed.total() + sum(had[family] for family in rest)) // len(rest)
        family = rest.pop()
        owed[family] = max(0, share - had[family])
    return +owed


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
