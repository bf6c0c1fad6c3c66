"""Tokenised texts in batches of like length, which need little padding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from model.task import Rows

__all__ = ["Batches"]

_JITTER = 0.15  # of a length, so that a text has other companions in each epoch


class Batches:
    """A text beyond the tokenizer's window is cut there."""

    def __init__(self, tokenizer: Tokenizer, texts: Sequence[str], device: str) -> None:
        self._ids = [torch.tensor(each.ids or [0]) for each in tokenizer.encode_batch_fast(list(texts))]
        self._lengths = np.array([len(ids) for ids in self._ids])
        self._device = device

    def inputs(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """Token ids and their mask. [rows, tokens] each"""
        ids = pad_sequence([self._ids[row] for row in rows], batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.from_numpy(self._lengths[rows])[:, None]
        return ids.to(self._device), mask.long().to(self._device)

    def by_length(self, rows: Rows, size: int) -> list[Rows]:
        """The shortest first."""
        return _cut(rows[np.argsort(self._lengths[rows], kind="stable")], size)

    def shuffled(self, rows: Rows, size: int, rng: np.random.Generator) -> Iterator[Rows]:
        """One epoch."""
        lengths = self._lengths[rows] * rng.uniform(1 - _JITTER, 1 + _JITTER, len(rows))
        batches = _cut(rows[np.argsort(lengths)], size)
        return (batches[place] for place in rng.permutation(len(batches)))


def _cut(rows: Rows, size: int) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // size))
