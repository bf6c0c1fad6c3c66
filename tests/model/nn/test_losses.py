import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from model.nn.losses import cluster_loss, instance_loss, neighbour_components


def together(labels):
    return np.asarray(labels)[:, None] == np.asarray(labels)[None, :]


def on_a_circle(angles):
    angles = torch.as_tensor(angles, dtype=torch.float64)
    return torch.stack([angles.cos(), angles.sin()], dim=1)


@given(seed=st.integers(0, 10_000), count=st.integers(2, 80), width=st.integers(2, 5), tied=st.booleans())
def test_components_are_scipys(seed, count, width, tied):
    rng = np.random.default_rng(seed)
    # Small integers give exact ties, copies and zero vectors.
    halves = rng.integers(-1, 2, (2, count, width)).astype(float) if tied else rng.normal(size=(2, count, width))
    for vectors, found in zip(halves, neighbour_components(torch.tensor(halves)), strict=True):
        near = np.where(np.eye(count), -np.inf, vectors @ vectors.T).argmax(axis=1)
        edges = coo_array((np.ones(count), (np.arange(count), near)), (count, count))
        np.testing.assert_array_equal(together(found), together(connected_components(edges, directed=False)[1]))


@pytest.mark.parametrize("count", [2, 3, 31, 32, 33, 64, 65])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_longest_chain_is_one_component(count, direction):
    angles = (np.arange(count) / count) ** 2  # each gap is wider than the one before
    assert len(neighbour_components(on_a_circle(angles[::direction].copy())).unique()) == 1


def test_instance_loss_by_hand():
    # Each text equals its copy, and is at right angles to the two others.
    loss = instance_loss(torch.eye(2).repeat(2, 1), temperature=0.5)
    assert loss.item() == pytest.approx(-math.log(math.e**2 / (math.e**2 + 2)), rel=1e-5)


def test_each_half_is_supervised_by_the_other():
    originals, copies = on_a_circle([0, 0.1, 3, 3.1]), on_a_circle([0, 3, 0.1, 3.1])
    vectors = torch.cat([originals, copies])
    assert cluster_loss(vectors, torch.cat([copies, originals]), 0.1).item() == pytest.approx(0, abs=1e-6)
    assert cluster_loss(vectors, vectors, 0.1).item() > 10
