"""What holds for every family and variant."""

import tracemalloc

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.networks import train
from benchmarks.oracle import trainer
from tests.model.support import (
    CLASSES,
    EMPTY,
    every_variant,
    random_artifacts,
    small,
    split_of,
    trained_probabilities,
)

VARIANTS = every_variant()
variants = pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
TEXTS, WORDS = 1200, 1500


class Sides(TorchDispatchMode):
    """Finds the largest square that fits in any dense tensor that torch makes."""

    largest = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided and tensor.dim() > 1:
                self.largest = max(self.largest, sorted(tensor.shape)[-2])
        return result


def arrays_of(artifacts):
    return {(view.key, name): array for view in artifacts.views.values() for name, array in view.arrays().items()}


@variants
def test_shared_arrays_are_unchanged_by_training(settings):
    artifacts = random_artifacts(settings)
    for array in arrays_of(artifacts).values():
        array.flags.writeable = False  # as in the object store; torch would write all the same
    trained_probabilities(artifacts, settings)
    np.testing.assert_equal(arrays_of(artifacts), arrays_of(random_artifacts(settings)))


@variants
def test_every_text_gets_finite_probabilities_whatever_it_is_asked_with(settings):
    artifacts = random_artifacts(settings)
    assert not any(view.pooling[[EMPTY]].nnz for view in artifacts.graphs.values())
    network = train(artifacts, settings, CLASSES, split_of()).network
    probabilities = network.probabilities(np.arange(artifacts.texts))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for rows in ([EMPTY], [30, 7, 30]):
        np.testing.assert_allclose(network.probabilities(np.array(rows)), probabilities[rows], atol=1e-5)


@variants
def test_no_matrix_is_square_in_the_texts_or_the_words(settings):
    settings = settings.model_copy(update={"max_steps": 1})
    artifacts = random_artifacts(settings, texts=TEXTS, words=WORDS)
    with Sides() as sides:
        train(artifacts, settings, CLASSES, split_of())
    assert 0 < sides.largest < TEXTS


@pytest.mark.parametrize("name", ["mi-delight-text-view", "shine-text-view", "shine-single-gnn", "propagate-words"])
def test_numpy_holds_no_square_matrix_either(name):
    settings = VARIANTS[name].model_copy(update={"max_steps": 1})
    trained_probabilities(random_artifacts(settings), settings)  # so that no import is counted
    artifacts = random_artifacts(settings, texts=TEXTS, words=WORDS)
    tracemalloc.start()
    try:
        train(artifacts, settings, CLASSES, split_of())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * TEXTS**2


def test_the_literal_model_does_make_square_matrices():
    settings = small("shine")
    epoch = trainer(random_artifacts(settings, texts=100), settings, CLASSES, split_of().train)
    with Sides() as sides:
        epoch()
    assert sides.largest == 100
