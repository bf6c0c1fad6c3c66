import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from model.nn.sparse import Sparse
from tests.model.support import CPU

sides = st.integers(1, 9)
cases = given(
    seed=st.integers(0, 10_000), rows=sides, columns=sides, width=sides, density=st.sampled_from([0.3, 0.0, 0.1, 1.0])
)


def random_matrix(seed, rows, columns, density):
    torch.manual_seed(seed)
    matrix = random_array((rows, columns), density=density, format="csr", rng=np.random.default_rng(seed))
    return matrix, tuple(torch.tensor(axis, dtype=torch.int64) for axis in matrix.tocoo().coords)


def assert_same_with_gradients(found, expected, inputs):
    torch.testing.assert_close(found, expected)
    upstream = torch.randn_like(expected)
    torch.testing.assert_close(*(torch.autograd.grad(result, inputs, upstream) for result in (found, expected)))


@cases
def test_product_is_the_dense_product(seed, rows, columns, width, density):
    matrix, _ = random_matrix(seed, rows, columns, density)
    dense = torch.randn(width, columns, requires_grad=True).T  # not contiguous
    expected = torch.tensor(matrix.toarray(), dtype=torch.float32) @ dense
    assert_same_with_gradients(Sparse(matrix, CPU) @ dense, expected, [dense])


@cases
def test_weighted_product_is_differentiable_in_its_weights(seed, rows, columns, width, density):
    matrix, places = random_matrix(seed, rows, columns, density)
    values, dense = torch.randn(matrix.nnz, requires_grad=True), torch.randn(columns, width, requires_grad=True)
    expected = torch.zeros(rows, columns).index_put(places, values) @ dense
    assert_same_with_gradients(Sparse(matrix, CPU).weighted_product(values, dense), expected, [values, dense])


@cases
def test_dots_are_entries_of_the_dense_product(seed, rows, columns, width, density):
    matrix, places = random_matrix(seed, rows, columns, density)
    left, right = (torch.randn(count, width, requires_grad=True) for count in (rows, columns))
    assert_same_with_gradients(Sparse(matrix, CPU).dots(left, right), (left @ right.T)[places], [left, right])
