import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.searching.pruning import estimate, is_losing, leader_baseline, paired_noise

LEADER = [0.60, 0.80, 0.70, 0.65, 0.75, 0.70, 0.72, 0.68, 0.70, 0.70]


@pytest.mark.parametrize(
    ("scores", "losing"),
    [
        ([0.40], True),  # hopeless after one seed
        ([0.60], False),  # far below the leader's mean, but level on this hard seed
        ([0.595], False),
        ([score - 0.012 for score in LEADER[:8]], True),  # a small gap, once few seeds are left to close it
        ([score - 0.3 for score in LEADER], False),  # it has finished
    ],
)
def test_verdicts(scores, losing):
    assert is_losing(scores, LEADER, noise=0.03, seeds=10) is losing


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=9), st.floats(0, 1))
def test_a_trial_that_is_never_behind_is_never_pruned(gains, noise):
    assert not is_losing([score + gain for score, gain in zip(LEADER, gains, strict=False)], LEADER, noise, 10)


def test_a_margin_stops_a_tie_but_not_a_clear_gain():
    tie, gain = ([score + lead for score in LEADER[:6]] for lead in (0.001, 0.01))
    assert not is_losing(tie, LEADER, 0.02, 10)
    assert is_losing(tie, LEADER, 0.02, 10, margin=0.005)
    assert not is_losing(gain, LEADER, 0.02, 10, margin=0.005)


def test_the_baseline_has_the_leaders_mean_but_not_its_luck():
    assert leader_baseline([[0.9, 0.7], [0.5, 0.7]]) == pytest.approx([0.8, 0.8])
    assert leader_baseline([LEADER]) == pytest.approx(LEADER)


def test_the_estimate_corrects_for_a_hard_seed():
    assert estimate([0.61], LEADER) == pytest.approx(0.71)


def test_the_pooled_noise_finds_the_true_one_whatever_the_trials_means():
    rng = np.random.default_rng(0)
    trials = [np.array(LEADER[:4]) + rng.normal(rng.uniform(-0.3, 0), 0.02, 4) for _ in range(400)]
    assert paired_noise([], map(list, trials), LEADER) == pytest.approx(0.02, rel=0.1)


def test_nothing_is_pruned_before_the_noise_is_known():
    assert paired_noise([], [], LEADER[:1]) == math.inf
    assert not is_losing([0.0], LEADER[:1], math.inf, 10)


@pytest.mark.parametrize("complete", [1, 2, 3, 6])
def test_the_noise_is_that_which_a_new_trial_meets_however_few_are_complete(complete):
    rng, found, met = np.random.default_rng(0), [], []
    for _ in range(1500):
        *done, early, new = (rng.normal(0, 0.05, 10) + rng.normal(0, 0.02, (complete + 2, 10))).tolist()
        leader = leader_baseline(done)
        found.append(paired_noise(done, [early[:5]], leader) ** 2)
        met.append(np.var(np.subtract(new, leader), ddof=1))
    assert math.sqrt(np.mean(found) / np.mean(met)) == pytest.approx(1, abs=0.03)
