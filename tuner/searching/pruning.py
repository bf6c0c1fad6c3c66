"""Race a family's trials against its leader, seed by seed. Higher is better.

A score is taken as the config's level, plus an effect of the seed that all configs share, plus noise.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

__all__ = ["CLEAR_LEAD", "MARGIN", "Race"]

# A config that is this much better than the leader is to be kept, however unlucky its first seeds are.
CLEAR_LEAD = 0.05
# The nominal chance of overlooking such a lead at one verdict. It is this small because a trial meets nine, the
# leader was chosen for its luck too, and a new kind of config is noisier. benchmarks/racing.py measures the real one.
RISK = 0.00015
# How many standard errors a trial may lie behind, where seeds are too exact to hide a clear lead.
TOLERANCE = 0.5
# What a trial must promise to gain, in a search that spends only where it gains. A smaller lead is mostly luck.
MARGIN = 0.005
_LEAST_FREEDOM = 4  # with fewer scores, they may be equal by chance
_PRIOR_FREEDOM = 6  # the weight of the belief that configs share no luck
_LEAST_SHARED = 0.25  # of the spread: few trials can hide that seeds have an effect
_TINY = 1e-12  # scores may be exactly equal

Scores = Sequence[float]


class Race:
    """What a family's scores so far say of its seeds. Each trial has run the first few of the same `seeds`.

    Attributes:
        leader: The best of the trials that have run most seeds.
        noise: The deviation of one score around its config's level and its seed's effect.
        seed_effects: How much easier than usual each seed is. One trial's luck counts only in part.
    """

    def __init__(self, trials: Sequence[Scores], seeds: int) -> None:
        self._seeds = seeds
        self.leader = max(trials, key=lambda scores: (len(scores), sum(scores)), default=[])
        counts = np.array([len(scores) for scores in trials if len(scores) > 1], int)
        ran = np.arange(seeds) < counts[:, None]
        table = np.zeros(ran.shape)
        table[ran] = [score for scores in trials if len(scores) > 1 for score in scores]
        # The normal equations of the seeds' effects, once each trial's level is taken out.
        centred = ran * (table - (table.sum(axis=1) / counts)[:, None])
        information = np.diag(ran.sum(axis=0)) - (ran.T / counts) @ ran
        totals = centred.sum(axis=0)
        squares = float((centred**2).sum())
        self._freedom = int((counts - 1).sum())
        spread = squares / max(self._freedom, 1) + _TINY  # the variance over seeds of one config's scores
        explained = totals @ np.linalg.lstsq(information, totals, rcond=1e-9)[0]
        unexplained = max(0.0, squares - explained)
        # Until several trials show what they share, all of the spread counts as noise.
        residual_freedom = self._freedom - max(len(self.leader) - 1, 0)
        variance = (unexplained + _PRIOR_FREEDOM * spread) / (residual_freedom + _PRIOR_FREEDOM)
        self.noise = math.sqrt(variance)
        shared = max(spread - variance, _LEAST_SHARED * spread)
        inverse = np.linalg.inv(information + variance / shared * np.eye(seeds))
        self.seed_effects = inverse @ totals
        self._covariance = variance * inverse

    def estimate(self, scores: Scores) -> float:
        """What a trial would score on all seeds: a hard first seed is not held against it."""
        return float(np.mean(scores) + (self._weights(self._seeds) - self._weights(len(scores))) @ self.seed_effects)

    def lead(self, scores: Scores) -> float:
        """How far a trial is ahead of the leader."""
        return self.estimate(scores) - self.estimate(self.leader)

    def is_losing(self, scores: Scores, margin: float = 0) -> bool:
        """Whether a trial is unlikely to end `margin` ahead of the leader, and surely is not clearly better."""
        count = len(scores)
        if not 0 < count < self._seeds or self._freedom < _LEAST_FREEDOM or scores == self.leader:
            return False
        if all(own >= leading + margin for own, leading in zip(scores, self.leader, strict=False)):
            return False
        contrast = self._weights(count) - self._weights(len(self.leader))
        of_seeds = contrast @ self._covariance @ contrast
        # Both end on the same seeds, so the doubt about who ends ahead shrinks to nothing as those run out.
        end_error = math.sqrt(of_seeds + self.noise**2 * (1 / count + 1 / len(self.leader) - 2 / self._seeds))
        # The doubt about who is better does not: the leader's mean may be lucky too.
        true_error = math.sqrt(of_seeds + self.noise**2 * (1 / count + 1 / len(self.leader)))
        lead = self.lead(scores)
        may_win = lead + TOLERANCE * end_error >= margin
        may_be_clearly_better = lead + stdtrit(self._freedom, 1 - RISK) * true_error >= CLEAR_LEAD
        return not (may_win or may_be_clearly_better)

    def _weights(self, count: int) -> NDArray[np.float64]:
        """Those of a mean over the first seeds."""
        return (np.arange(self._seeds) < count) / count
