"""Paired comparison of a trial with the leader, on the seeds that both have run. Higher is better."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

__all__ = ["estimate", "is_losing", "leader_baseline", "paired_noise"]

# How many standard errors a trial may lie behind. docs/performance.md has the evidence for this value.
TOLERANCE = 0.5
# What a trial must promise to gain, in a search that spends only where it gains. A smaller lead is mostly luck.
MARGIN = 0.005
_PRIOR_SEEDS = 3

Scores = Sequence[float]


def leader_baseline(complete: Sequence[Scores]) -> list[float]:
    """The leader's score on each seed, without its luck: its mean, plus how easy that seed was for all trials.

    Against the leader's own scores, one lucky first seed would have every later trial pruned.
    """
    table = np.array(complete)
    return list(map(float, table.mean(axis=0) - table.mean() + table.mean(axis=1).max()))


def estimate(scores: Scores, leader: Scores) -> float:
    """What a trial would score on all of the leader's seeds: an unlucky first seed is not held against it."""
    return float(np.mean(leader) + _differences(scores, leader).mean())


def paired_noise(complete: Sequence[Scores], others: Iterable[Scores], leader: Scores) -> float:
    """The deviation of one seed's difference between a new trial and the leader, pooled over the study's trials.

    Pooling is what allows a verdict after a single seed. Until there are enough trials, the leader's own
    deviation stands in, as if two configs were uncorrelated.
    """
    if len(leader) < _PRIOR_SEEDS:
        return math.inf
    squares, freedom = 0.0, 0
    if complete:
        # They are part of the baseline, so they lie closer to it than a new trial, which also meets its error.
        squares = sum(_squares(scores, leader) for scores in complete) * (1 + 1 / len(complete))
        freedom = (len(complete) - 1) * (len(leader) - 1)
    for scores in filter(None, others):
        squares += _squares(scores, leader)
        freedom += min(len(scores), len(leader)) - 1
    lacking = max(0, _PRIOR_SEEDS - freedom)
    return math.sqrt((squares + lacking * 2 * float(np.var(leader, ddof=1))) / (freedom + lacking))


def is_losing(
    scores: Scores, leader: Scores, noise: float, seeds: int, tolerance: float = TOLERANCE, margin: float = 0
) -> bool:
    """Whether the trial is unlikely to be ahead by `margin` once it has run all `seeds`.

    Both end on the same finite set of seeds, so the uncertainty shrinks to nothing as they run out.
    """
    differences = _differences(scores, leader)
    if not 0 < len(differences) < seeds:
        return False
    return bool(differences.mean() + tolerance * noise * math.sqrt(1 / len(differences) - 1 / seeds) < margin)


def _differences(scores: Scores, leader: Scores) -> np.ndarray:
    shared = min(len(scores), len(leader))
    return np.asarray(np.subtract(scores[:shared], leader[:shared]))


def _squares(scores: Scores, leader: Scores) -> float:
    differences = _differences(scores, leader)
    return float(np.var(differences)) * len(differences)
