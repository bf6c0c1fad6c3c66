"""Lists of words, tags or entities as flat integer arrays, so that counting is vectorised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

__all__ = ["Sequences", "list_column"]


def list_column(lists: Sequence[Sequence[str]]) -> pa.Array:
    """One list of strings per text, as Arrow."""
    return pa.array(lists, pa.list_(pa.string()))


@dataclass(frozen=True)
class Sequences:
    """Text i is `ids[offsets[i]:offsets[i + 1]]`, and each id indexes a vocabulary of `size` items."""

    ids: NDArray[np.int64]
    offsets: NDArray[np.int64]
    size: int

    @classmethod
    def encode(cls, column: pa.Array, vocabulary: Sequence[str]) -> "Sequences":
        """Number the items of a list column, and drop those outside the vocabulary."""
        ids = pc.index_in(column.flatten(), pa.array(vocabulary, pa.string())).fill_null(-1).to_numpy()
        kept = ids >= 0
        ends = np.cumsum(pc.list_value_length(column).to_numpy())
        offsets = np.concatenate([[0], np.cumsum(kept)])[np.concatenate([[0], ends])]
        return cls(ids[kept].astype(np.int64), offsets, len(vocabulary))

    def counts(self) -> csr_array:
        """How often each item occurs in each text. Shape [texts, size]."""
        ones = np.ones(len(self.ids), np.float32)
        matrix = csr_array((ones, self.ids, self.offsets), (len(self.offsets) - 1, self.size), copy=True)
        matrix.sum_duplicates()
        return matrix

    def windows(self, width: int) -> "Sequences":
        """Every run of `width` items within a text. A shorter text is one window, an empty one none."""
        lengths = np.diff(self.offsets)
        per_text = np.where(lengths > 0, np.maximum(lengths - width + 1, 1), 0)
        starts = _ranges(self.offsets[:-1], per_text)
        widths = np.repeat(np.minimum(lengths, width), per_text)
        return Sequences(self.ids[_ranges(starts, widths)], np.concatenate([[0], np.cumsum(widths)]), self.size)


def _ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`arange(start, start + length)` for each pair, concatenated."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(np.arange(len(shifts)) + shifts)
