import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from graphs.algebra.vectors import unit_rows
from model.class_shares import estimate_shares, shift_towards
from model.families.ridge.solver import predict, solve
from model.self_training import FEWEST_PER_CLASS, learn_head, with_head


def clouds(seed, shares, clouds_per_class=1, texts=3000, spread=3.5):
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares), texts, p=shares)
    centres = rng.normal(size=(len(shares), clouds_per_class, 64))
    points = centres[labels, rng.integers(clouds_per_class, size=texts)] + spread * rng.normal(size=(texts, 64))
    return unit_rows(points - points.mean(axis=0)), labels


def before_and_after(vectors, labels, per_class=10):
    """The probabilities of the unlabelled texts, and their classes."""
    classes = labels.max() + 1
    train = np.concatenate([np.flatnonzero(labels == label)[:per_class] for label in range(classes)])
    rest = np.setdiff1d(np.arange(len(labels)), train)
    before = predict(solve(vectors[train], labels[train], classes, 0.5, 0.65, 0).weights, vectors[rest], 0.5)
    head = learn_head(before, vectors[rest], vectors[train], labels[train])
    return before, with_head(head, before, vectors[rest]), labels[rest]


def gain(per_class=10, **data):
    draws = [before_and_after(*clouds(seed, **data), per_class) for seed in range(8)]
    return np.mean(
        [(after.argmax(1) == truth).mean() - (before.argmax(1) == truth).mean() for before, after, truth in draws]
    )


def test_many_unlabelled_texts_raise_the_accuracy():
    assert gain(shares=[1 / 3] * 3) > 0.03


@pytest.mark.parametrize(
    "data",
    [
        {"shares": [1 / 3] * 3, "texts": 3 * (10 + FEWEST_PER_CLASS)},
        {"shares": [1 / 50] * 50, "spread": 2},
        {"shares": [1 / 3] * 3, "clouds_per_class": 25, "spread": 0.7, "per_class": 40},
    ],
    ids=["small corpus", "many classes", "scattered classes"],
)
def test_it_does_no_harm_to(data):
    assert gain(**data) > -0.01


def test_it_leaves_the_mean_confidence_as_it_was():
    before, after, _ = before_and_after(*clouds(0, [1 / 3] * 3))
    assert after.max(axis=1).mean() == pytest.approx(before.max(axis=1).mean(), abs=0.02)


def answers(shares, prior, seed=0):
    """Those of a calibrated model that expects the classes' shares to be `prior`."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares), 4000, p=shares)
    evidence = 1.5 * np.eye(len(shares))[labels] + rng.normal(size=(len(labels), len(shares)))
    return softmax(1.5 * evidence + np.log(prior), axis=1)


def test_labels_that_were_drawn_evenly_give_way_to_the_corpus():
    probabilities = answers([0.7, 0.2, 0.1], [1, 1, 1])
    estimated = estimate_shares(probabilities, np.array([20, 20, 20]))
    assert probabilities.mean(axis=0)[0] + 0.05 < estimated[0] < 0.72


def test_labels_that_were_drawn_at_random_keep_the_head_start_of_rare_classes():
    probabilities = answers([0.7, 0.2, 0.1], np.array([0.7, 0.2, 0.1]) ** 0.35)
    assert estimate_shares(probabilities, np.array([42, 12, 6])) == pytest.approx(probabilities.mean(axis=0), abs=0.01)


@given(st.lists(st.floats(0.1, 1), min_size=3, max_size=3), st.integers(0, 9))
def test_a_shift_gives_the_shares_that_were_asked_for(sizes, seed):
    shares = np.array(sizes) / sum(sizes)
    probabilities = answers([0.5, 0.3, 0.2], [1, 1, 1], seed)
    shifted = softmax(np.log(probabilities) + shift_towards(probabilities, shares), axis=1)
    assert shifted.mean(axis=0) == pytest.approx(shares, abs=0.005)
