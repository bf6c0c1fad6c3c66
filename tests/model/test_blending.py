import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from model.blending import Panel, choose_weights, cross_fit, mix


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


def panel(members, labels, prior=None, texts=None):
    prior = np.ones(len(members)) if prior is None else np.array(prior, float)
    return Panel(members, prior, labels, np.arange(len(labels)) if texts is None else texts)


def test_useless_members_are_dropped_and_the_best_is_heaviest():
    chosen = choose_weights(panel(*judges([0, 1, 2, 0])))
    assert chosen.members == [2, 1]
    assert sum(chosen.weights) == pytest.approx(1)


def test_a_few_labels_leave_the_prior_weights_and_many_overrule_them():
    few, many = (choose_weights(panel(*judges([0.5, 1], rows), prior=[4, 1])) for rows in (6, 2000))
    assert (few.members, many.members) == ([0, 1], [1, 0])
    assert few.weights[0] == pytest.approx(0.8, abs=0.15)


def test_a_candidate_without_prior_weight_joins_only_on_evidence():
    def joins(skill):
        draws = (judges([1, skill], 40, seed=seed) for seed in range(20))
        return np.mean([1 in choose_weights(panel(*each, prior=[1, 0])).members for each in draws])

    assert joins(0) < 0.3 < 0.9 < joins(1)


def test_members_that_are_all_worse_than_chance_keep_their_prior_weights():
    chosen = choose_weights(panel(*judges([-3, -3]), prior=[1, 3]))
    assert (chosen.members, chosen.weights) == ([1, 0], pytest.approx([0.75, 0.25]))


def test_a_blend_of_independent_members_beats_each():
    members, labels = judges([1, 1, 1])
    accuracy = (cross_fit(panel(members, labels)).argmax(axis=1) == labels).mean()
    assert accuracy > (members.argmax(axis=2) == labels).mean(axis=1).max() + 0.1


def test_cross_fitting_finds_no_skill_where_there_is_none_though_texts_repeat():
    fitted, crossed = [], []
    for seed in range(8):
        members, labels = judges([0] * 12, rows=20, classes=2, seed=seed)
        members, labels, texts = np.tile(members, (1, 5, 1)), np.tile(labels, 5), np.tile(np.arange(20), 5)
        chosen = choose_weights(panel(members, labels, texts=texts))
        fitted.append((mix(members[chosen.members], chosen.weights, 1).argmax(axis=1) == labels).mean())
        crossed.append((cross_fit(panel(members, labels, texts=texts)).argmax(axis=1) == labels).mean())
    assert np.mean(crossed) < 0.55 < 0.6 < np.mean(fitted)
