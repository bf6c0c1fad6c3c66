"""Rows of a sparse matrix, chosen on the host or on the device.

Rows in a NumPy array are sliced by SciPy, which wastes no arithmetic and is the quickest way on a CPU. Rows in a
tensor are gathered on its device and padded to one length, so that no shape depends on which they are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from model.nn.sparse import Sparse, as_tensor
from model.task import Rows

__all__ = ["AnyRows", "Bags", "Pooling", "RowSource", "library_of"]

AnyRows = Rows | Tensor
_WIDEST = 512  # every text is padded to the longest, so beyond this the padding would be nearly all the work


def library_of(rows: AnyRows) -> Any:
    """torch or NumPy, for the functions that they spell alike."""
    return torch if isinstance(rows, Tensor) else np


@dataclass(frozen=True)
class Bags:
    """Each row's `columns` and `values`, padded with values of zero. [rows, width]"""

    columns: Tensor
    values: Tensor

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.weighted_product(self.values, dense)

    def weighted_product(self, values: Tensor, dense: Tensor) -> Tensor:
        """The product with other `values` in the same places."""
        return cast(Tensor, _PackedProduct.apply(self.columns, values, dense))


Pooling = Sparse | Bags


class RowSource:
    """Hands out rows of one matrix."""

    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        self.matrix = matrix
        self._device = device

    @property
    def pads_well(self) -> bool:
        """Whether its longest row is short enough for `Bags`."""
        return self._width <= _WIDEST

    def __getitem__(self, rows: AnyRows) -> Pooling:
        if not isinstance(rows, Tensor):
            return Sparse(self.matrix[rows], self._device)
        starts, columns, values = self._on_device
        places = starts[rows][:, None] + torch.arange(self._width, device=self._device)
        # Padding takes the columns of the rows that follow: all in one column would be a bottleneck for gradients.
        return Bags(columns[places], values[places] * (places < starts[rows + 1][:, None]))

    @cached_property
    def _width(self) -> int:
        return max(int(np.diff(self.matrix.indptr).max()), 1)

    @cached_property
    def _on_device(self) -> list[Tensor]:
        parts = self.matrix.indptr.astype(np.int64), self.matrix.indices.astype(np.int64), self.matrix.data
        return [as_tensor(np.pad(part, (0, self._width)), self._device) for part in parts]


class _PackedProduct(torch.autograd.Function):
    """torch would loop over a pack's seeds here. Gradients are those of the plain operators in `vmap`."""

    @staticmethod
    def forward(columns: Tensor, values: Tensor, dense: Tensor) -> Tensor:
        return functional.embedding_bag(columns, dense.contiguous(), mode="sum", per_sample_weights=values)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        """Nothing is kept."""

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], *inputs: Tensor) -> tuple[Tensor, int]:
        """Concatenate the seeds' bags, and their tables, so that one call serves them all."""
        seeds = info.batch_size
        *bags, dense = inputs
        columns, values = (
            part.expand(seeds, -1, -1) if axis is None else part.movedim(axis, 0)
            for part, axis in zip(bags, in_dims, strict=False)
        )
        if in_dims[2] is not None:
            dense = dense.movedim(in_dims[2], 0)
            columns = columns + dense.shape[1] * torch.arange(seeds, device=dense.device)[:, None, None]
            dense = dense.flatten(0, 1)
        return _PackedProduct.forward(columns.flatten(0, 1), values.flatten(0, 1), dense).unflatten(0, (seeds, -1)), 0
