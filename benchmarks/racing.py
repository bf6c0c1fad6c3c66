"""Race simulated configs on a pool of 80 texts, where seeds are at their noisiest and each config's truth is known."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from benchmarks.measuring import Row
from tuner.searching.pruning import CLEAR_LEAD, MARGIN, Race

__all__ = ["FIELDS", "Pool", "Tally", "after_a_lucky_default", "rows", "simulate"]

SEEDS = 10
_TEXTS = 80
_TRIALS = 30
_KINDS = 2  # configs of one kind, such as those with the text view, err more alike
_BEST = 0.72
_SKILLS = np.linspace(-4, 6, 101)
# Deviations on the probit scale. They give twitter-clean's noise: 6 points over seeds, 4 of them a config's own.
_OF_TEXT, _OF_TEXT_AND_KIND, _OF_SEED = 1.0, 0.4, 0.06
_OF_ANSWER, _OF_ANSWER_AND_KIND, _OF_ANSWER_AND_CONFIG = 0.5, 0.2, 0.3

# A field draws a config's kind and its true accuracy.
Field = Callable[[np.random.Generator], tuple[int, float]]


def _two_kinds(rng: np.random.Generator) -> tuple[int, float]:
    kind = int(rng.integers(_KINDS))
    return kind, _BEST - 0.1 * kind - abs(rng.normal(0, 0.04))


FIELDS: dict[str, Field] = {
    "two kinds, 10 points apart": _two_kinds,
    "evenly over 15 points": lambda rng: (int(rng.integers(_KINDS)), _BEST - rng.uniform(0, 0.15)),
    "all within 5 points": lambda rng: (int(rng.integers(_KINDS)), _BEST - rng.uniform(0, 0.05)),
}


class Pool:
    """Each seed validates on half of its texts. An answer is right if skill and luck outweigh the text's difficulty."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        ease = rng.normal(0, _OF_TEXT, _TEXTS) + rng.normal(0, _OF_TEXT_AND_KIND, (_KINDS, _TEXTS))
        validation = np.array([rng.permutation(_TEXTS)[: _TEXTS // 2] for _ in range(SEEDS)])
        luck = rng.normal(0, _OF_SEED, (SEEDS, 1)) + rng.normal(0, _OF_ANSWER, validation.shape)
        self._ease = ease[:, validation] + luck + rng.normal(0, _OF_ANSWER_AND_KIND, (_KINDS, *validation.shape))
        deviation = np.linalg.norm([_OF_SEED, _OF_ANSWER, _OF_ANSWER_AND_KIND, _OF_ANSWER_AND_CONFIG])
        self._accuracies = ndtr((ease[:, None] + _SKILLS[:, None]) / deviation).mean(axis=2)

    def scores(self, kind: int, accuracy: float) -> list[float]:
        """Those of a new config, whose mean over endless seeds on this pool would be `accuracy`."""
        skill = np.interp(accuracy, self._accuracies[kind], _SKILLS)
        margins = self._rng.normal(skill + self._ease[kind], _OF_ANSWER_AND_CONFIG)
        return list(map(float, (margins > 0).mean(axis=1)))


@dataclass(frozen=True)
class Tally:
    """The shares of clearly better configs that were pruned, and of all seed runs that were saved."""

    pruned: float
    saved: float


def simulate(field: Field, searches: int) -> Tally:
    """Beside each trial but the default races a config that is truly better than the leader. It leaves no trace."""
    pruned, runs = [], 0
    for search in range(searches):
        rng = np.random.default_rng(search)
        pool = Pool(rng)
        configs = [field(rng) for _ in range(_TRIALS)]
        trials = [pool.scores(*configs[0])]
        for config in configs[1:]:
            _, leading = configs[trials.index(list(Race(trials, SEEDS).leader))]
            better = pool.scores(int(rng.integers(_KINDS)), leading + CLEAR_LEAD)
            pruned.append(len(_raced(better, trials)) < SEEDS)
            trials.append(_raced(pool.scores(*config), trials))
        runs += sum(map(len, trials))
    return Tally(statistics.fmean(pruned), 1 - runs / (searches * _TRIALS * SEEDS))


def after_a_lucky_default(searches: int) -> float:
    """The share of better configs that are pruned by a lone default whose luckiest seed comes first."""
    pruned = []
    for search in range(searches):
        pool = Pool(np.random.default_rng(search))
        default, better = pool.scores(0, 0.6), pool.scores(1, 0.6 + CLEAR_LEAD)
        order = np.roll(np.arange(SEEDS), -np.argmax(default))
        pruned.append(len(_raced([better[seed] for seed in order], [[default[seed] for seed in order]])) < SEEDS)
    return statistics.fmean(pruned)


def rows() -> Iterator[Row]:
    """A row for each field of configs, and one for the lucky default."""
    for name, field in FIELDS.items():
        tally = simulate(field, 300)
        yield Row(
            f"Racing, {name}", f"{tally.pruned:.2%} of better configs pruned, {tally.saved:.0%} of seed runs saved"
        )
    yield Row("Racing after a lucky default", f"{after_a_lucky_default(3000):.2%} of better configs pruned")


def _raced(scores: list[float], trials: Sequence[list[float]]) -> list[float]:
    """The scores up to the one after which the trial is pruned."""
    for count in range(1, SEEDS):
        if Race([*trials, scores[:count]], SEEDS).is_losing(scores[:count], MARGIN):
            return scores[:count]
    return scores
