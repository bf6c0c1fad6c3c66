"""`balance` in the networks."""

import numpy as np
import pytest

from model.task import Labelled, Split
from tests.model.support import random_artifacts, small, trained_probabilities

FAMILIES = ["mi-delight", "shine", "propagate"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("label_batch", [0, 5])
def test_it_changes_nothing_where_the_classes_are_even(family, label_batch):
    both = [small(family, balance=balance, label_batch=label_batch) for balance in (0.0, 1.0)]
    without, with_it = (trained_probabilities(random_artifacts(settings), settings) for settings in both)
    assert np.array_equal(without, with_it)


@pytest.mark.parametrize("family", FAMILIES)
def test_it_raises_a_rare_class(family):
    rows = np.array([row for row in range(24) if row % 3 < 2] + [5])
    train, validation = (Labelled(part, part % 3) for part in (rows, np.arange(24, 36)))
    split = Split(0, train, validation, np.arange(12) % 2 == 1)
    both = [small(family, balance=balance) for balance in (0.0, 1.0)]
    without, with_it = (trained_probabilities(random_artifacts(settings), settings, split) for settings in both)
    assert with_it[:, 2].mean() > without[:, 2].mean()
