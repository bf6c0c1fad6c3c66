import numpy as np
import pytest

from model.metrics import confusion_matrix, macro_f1
from tuner.evaluating.intervals import bootstrap, difference, interval
from tuner.store.record import Predictions


def answers(labels, predicted):
    return Predictions(np.arange(len(labels)), labels, predicted, np.empty((0, 3)), np.empty(0))


def right_on(count, labels):
    return answers(labels, np.where(np.arange(len(labels)) < count, labels, (labels + 1) % 3))


def test_identical_seeds_leave_the_binomial_uncertainty_of_the_texts():
    labels = np.arange(400) % 3
    seed = right_on(200, labels)
    draws = bootstrap([seed] * 10, 400, 3)
    assert interval(draws["accuracy"]) == pytest.approx([0.5 - 0.049, 0.5 + 0.049], abs=0.005)
    assert draws["macro_f1"].mean() == pytest.approx(macro_f1(confusion_matrix(labels, seed.predicted, 3)), abs=0.005)


def test_with_many_texts_the_seeds_uncertainty_remains():
    labels = np.arange(4000) % 3
    shares = np.linspace(0.3, 0.9, 10)
    draws = bootstrap([right_on(4000 * share, labels) for share in shares], 4000, 3)
    assert draws["accuracy"].std() == pytest.approx(shares.std() / np.sqrt(10), rel=0.1)


@pytest.mark.parametrize(("gain", "verdict"), [(20, "better"), (0, "tie"), (-20, "worse")])
def test_pairing_finds_a_small_steady_difference_among_unequal_seeds(gain, verdict):
    labels, counts = np.arange(1000) % 3, np.arange(300, 900, 60)
    ours, theirs = (bootstrap([right_on(count + more, labels) for count in counts], 1000, 3) for more in (gain, 0))
    found = difference((counts + gain) / 1000, counts / 1000, ours["accuracy"], theirs["accuracy"])
    assert (found["mean"], found["verdict"]) == (pytest.approx(gain / 1000), verdict)
