import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import racing
from tuner.searching.pruning import MARGIN, Race

LEADER = [0.60, 0.80, 0.70, 0.65, 0.75, 0.70, 0.72, 0.68, 0.70, 0.70]
SCORES = st.lists(st.integers(0, 40).map(lambda right: right / 40), min_size=1, max_size=10)


def field(noise, count=8):
    """The leader, and complete trials far behind it that share its hard and easy seeds."""
    return [LEADER, *(np.random.default_rng(0).normal(-0.1, noise, (count, 10)) + LEADER).tolist()]


def is_losing(scores, others, margin=0):
    return Race([*others, scores], 10).is_losing(scores, margin)


@pytest.mark.parametrize(
    ("scores", "losing"),
    [
        ([0.30], True),  # hopeless after one seed
        ([0.60], False),  # far below the leader's mean, but level on this hard seed
        ([score - 0.012 for score in LEADER[:8]], True),  # a small gap, once few seeds are left to close it
        ([score - 0.3 for score in LEADER], False),  # it has finished
    ],
)
def test_verdicts(scores, losing):
    assert is_losing(scores, field(0.01)) is losing


def test_the_noisier_the_seeds_the_more_of_them_it_takes():
    behind = [score - 0.06 for score in LEADER]
    needed = [next(n for n in range(1, 10) if is_losing(behind[:n], field(noise))) for noise in (0.005, 0.06)]
    assert needed[0] < needed[1]


def test_a_default_that_was_lucky_on_the_first_seed_prunes_no_better_config():
    default = [0.8, 0.55, 0.6, 0.525, 0.6, 0.625, 0.55, 0.575, 0.6, 0.6]
    trials = [default]
    for first in (0.625, 0.65, 0.6, 0.675):
        assert not is_losing([first], trials)
        trials.append([first])


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=9), st.floats(0, 0.05))
def test_a_trial_that_is_never_behind_is_never_pruned(gains, noise):
    assert not is_losing([score + gain for score, gain in zip(LEADER, gains, strict=False)], field(noise))


def test_a_margin_stops_a_tie_but_not_a_gain():
    tie, gain = ([score + lead for score in LEADER[:8]] for lead in (0.001, 0.012))
    assert not is_losing(tie, field(0.005))
    assert is_losing(tie, field(0.005), MARGIN)
    assert not is_losing(gain, field(0.005), MARGIN)


def test_the_estimate_corrects_for_a_seed_that_is_hard_for_all_but_little_for_the_luck_of_one():
    assert Race(field(0.01), 10).estimate([0.61]) == pytest.approx(0.71, abs=0.015)
    assert 0.61 < Race([LEADER], 10).estimate([0.61]) < 0.64


def test_the_noise_is_found_whatever_the_trials_levels_and_lengths():
    rng = np.random.default_rng(0)
    trials = [rng.normal(rng.uniform(-0.3, 0), 0.02, 10) + LEADER for _ in range(400)]
    assert Race([list(each[: rng.integers(11)]) for each in trials], 10).noise == pytest.approx(0.02, rel=0.1)


def test_nothing_is_pruned_before_the_noise_is_known():
    assert not is_losing([0.0], [[0.7, 0.7, 0.7]])
    assert not is_losing([0.0], [[]])


@given(st.lists(SCORES, min_size=1, max_size=6), st.floats(-1, 1))
def test_the_leader_stays_a_whole_trial_is_its_mean_and_only_differences_count(trials, shift):
    race = Race(trials, 10)
    shifted = Race([[score + shift for score in scores] for scores in trials], 10)
    assert not race.is_losing(race.leader, MARGIN)
    assert race.estimate(LEADER) == pytest.approx(np.mean(LEADER))
    assert shifted.estimate([shift]) - shift == pytest.approx(race.estimate([0]), abs=1e-6)


def test_on_80_texts_a_clearly_better_config_is_kept_and_half_of_the_seed_runs_are_saved():
    tally = racing.simulate(racing.FIELDS["two kinds, 10 points apart"], searches=25)
    assert tally.pruned < 0.01
    assert tally.saved > 0.5
    assert racing.after_a_lucky_default(200) < 0.01
