"""Sparse products with gradients, on any device.

They run on `embedding_bag`, which is several times as fast on a CPU as torch's CSR product and is
deterministic on CUDA. Each matrix carries its transpose, so no backward pass sorts or scatters.
"""

import warnings
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

__all__ = ["Sparse", "as_tensor"]

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")


def as_tensor(array: NDArray[Any] | Tensor, device: torch.device) -> Tensor:
    """The array as a tensor, with torch's default floats. It may share the array's memory, so never change it."""
    if isinstance(array, Tensor):
        return array
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the object store is read-only
        kind = torch.get_default_dtype() if array.dtype.kind == "f" else None
        return torch.from_numpy(array).to(device, kind, non_blocking=True)


class _Structure:
    """Where a compressed sparse matrix has its values."""

    def __init__(self, matrix: Any, device: torch.device) -> None:
        self.starts = as_tensor(matrix.indptr.astype(np.int32, copy=False), device)
        self.columns = as_tensor(matrix.indices.astype(np.int32, copy=False), device)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        # Detached inputs take embedding_bag's forward-only path.
        return functional.embedding_bag(
            self.columns,
            dense.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=values.detach().contiguous(),
            include_last_offset=True,
        )

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        zeros = left.new_zeros(len(self.columns))
        pattern = torch.sparse_csr_tensor(self.starts, self.columns, zeros, (len(left), len(right)))
        return torch.sparse.sampled_addmm(pattern, left, right.T, beta=0).values()  # type: ignore[no-any-return]


class Sparse:
    """A sparse matrix on a device. `values` are in the CSR order of the matrix it was made from."""

    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        places = csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape).tocsc()
        self.values = as_tensor(matrix.data, device)
        self._rows = _Structure(matrix, device)
        self._columns = _Structure(places, device)
        self._column_order = as_tensor(places.data, device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.weighted_product(self.values, dense)

    def weighted_product(self, values: Tensor, dense: Tensor) -> Tensor:
        """The product with other `values` in the same places. Differentiable in both arguments."""
        return cast(Tensor, _Product.apply(self, values, dense))

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """`left[i] · right[j]` for each stored place (i, j). Differentiable in both arguments."""
        return cast(Tensor, _Dots.apply(self, left, right))

    def _transposed_times(self, values: Tensor, dense: Tensor) -> Tensor:
        return self._columns.times(values.index_select(0, self._column_order), dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(matrix: Sparse, values: Tensor, dense: Tensor) -> Tensor:
        return matrix._rows.times(values, dense)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Sparse, Tensor, Tensor], output: Tensor) -> None:
        ctx.matrix = inputs[0]
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def vmap(info: Any, in_dims: Any, matrix: Sparse, values: Tensor, dense: Tensor) -> tuple[Tensor, int]:
        """One product serves all seeds of a pack, with their columns side by side."""
        assert in_dims[1] is None, "the seeds share the matrix"
        product = matrix.weighted_product(values, dense.movedim(in_dims[2], 1).flatten(1))
        return product.unflatten(1, (info.batch_size, -1)), 1

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        values, dense = ctx.saved_tensors
        for_values = ctx.matrix._rows.dots(grad.contiguous(), dense) if ctx.needs_input_grad[1] else None
        for_dense = ctx.matrix._transposed_times(values, grad) if ctx.needs_input_grad[2] else None
        return None, for_values, for_dense


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, left: Tensor, right: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(left, right)
        return matrix._rows.dots(left, right)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = ctx.saved_tensors
        return None, ctx.matrix._rows.times(grad, right), ctx.matrix._transposed_times(grad, left)
