"""Random numbers for the seeds of a pack.

A number is a hash of its seed, its step and its place in the step, as in SplitMix64 (Steele et al., 2014). So it
does not depend on the other seeds, and a captured step draws new ones with no help from the host.
"""

import numpy as np
import torch
from torch import Tensor

__all__ = ["STEP", "Draws", "first_counter"]

STEP = 2**40  # what a counter grows by in a step
_DRAW = 2**32  # and in one draw
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_MIXING = ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1))


def first_counter(seed: int) -> int:
    """Where a seed's numbers begin."""
    return int(np.random.default_rng(seed).integers(2**62))


class Draws:
    """One seed's numbers in one step. `integers` and `choice` are called as those of NumPy's `Generator` are."""

    def __init__(self, counter: Tensor) -> None:
        self._counter = counter
        self._drawn = 0

    def words(self, count: int) -> Tensor:
        """`count` integers of 64 random bits."""
        self._drawn += _DRAW
        words = (self._counter + torch.arange(self._drawn, self._drawn + count, device=self._counter.device)) * _GOLDEN
        for shift, factor in _MIXING:
            words = (words ^ ((words >> shift) & (2 ** (64 - shift) - 1))) * factor  # the mask drops the sign's copies
        return words

    def integers(self, high: int, size: int) -> Tensor:
        """`size` integers from 0 to `high` - 1."""
        return self.words(size) % high

    def choice(self, high: int, size: int, replace: bool = True, below: Tensor | None = None) -> Tensor:
        """Without `replace` they differ, and `below` can lower `high` for this seed without changing a shape."""
        if replace:
            return self.integers(high, size)
        keys = self.words(high)
        if below is not None:
            keys = torch.where(torch.arange(high, device=keys.device) < below, keys, -(2**63))
        return keys.topk(size).indices
