import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from model.blending import choose_weights, cross_fit, mix


def judges(skills, rows=600, classes=4, seed=0):
    """Members with independent mistakes, and the true labels."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    scores = [skill * np.eye(classes)[labels] + rng.normal(size=(rows, classes)) for skill in skills]
    return softmax(np.array(scores), axis=2).astype(np.float32), labels


@given(st.integers(0, 99), st.lists(st.floats(0.01, 1), min_size=1, max_size=4), st.floats(0.1, 10))
def test_a_mix_is_probabilities_and_follows_members_that_agree(seed, weights, sharpness):
    members, _ = judges([1] * len(weights), rows=20, seed=seed)
    mixed = mix(members, weights, sharpness)
    assert (mixed >= 0).all() and np.allclose(mixed.sum(axis=1), 1)
    agreed = (members.argmax(axis=2) == members[0].argmax(axis=1)).all(axis=0)
    assert (mixed.argmax(axis=1) == members[0].argmax(axis=1))[agreed].all()


def test_a_mix_is_the_normalised_product():
    mixed = mix([np.array([[0.8, 0.2]]), np.array([[0.4, 0.6]])], [0.5, 0.5], 2)
    assert mixed == pytest.approx(np.array([[0.32, 0.12]]) / 0.44)


def test_useless_members_and_copies_are_dropped_and_the_best_is_heaviest():
    members, labels = judges([0, 1, 2, 0])
    chosen = choose_weights(np.concatenate([members, members[1:2]]), labels, np.arange(600))
    assert chosen.members in ([2, 1], [2, 4])
    assert sum(chosen.weights) == pytest.approx(1) and chosen.weights[0] > chosen.weights[1]


def test_at_most_four_members_stay():
    members, labels = judges([0.6] * 8)
    assert len(choose_weights(members, labels, np.arange(600)).members) == 4


def test_a_blend_of_independent_members_beats_each():
    members, labels = judges([1, 1, 1])
    accuracy = (cross_fit(members, labels, np.arange(600)).argmax(axis=1) == labels).mean()
    assert accuracy > (members.argmax(axis=2) == labels).mean(axis=1).max() + 0.1


def test_cross_fitting_finds_no_skill_where_there_is_none_though_texts_repeat():
    fitted, crossed = [], []
    for seed in range(8):
        members, labels = judges([0] * 12, rows=20, classes=2, seed=seed)
        members, labels, texts = np.tile(members, (1, 5, 1)), np.tile(labels, 5), np.tile(np.arange(20), 5)
        chosen = choose_weights(members, labels, texts)
        fitted.append((mix(members[chosen.members], chosen.weights, 1).argmax(axis=1) == labels).mean())
        crossed.append((cross_fit(members, labels, texts).argmax(axis=1) == labels).mean())
    assert np.mean(crossed) < 0.55 < 0.6 < np.mean(fitted)
