import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from sklearn.metrics import accuracy_score, f1_score

from model.intervals import Answers, Estimate, estimate


def answers(right, texts=None):
    texts = np.arange(len(right)) if texts is None else texts
    return Answers(texts, texts % 3, (texts + ~right[texts]) % 3)


def accuracy(*seeds, texts=None):
    return estimate([answers(right, texts) for right in seeds], len(seeds[0]), 3)["accuracy"]


@pytest.mark.parametrize(("right", "rows"), [(200, 400), (57, 60), (40, 40), (0, 40)])
def test_identical_seeds_leave_agresti_and_coulls_interval(right, rows):
    centre = (right + 1.96**2 / 2) / (rows + 1.96**2)
    expected = np.clip(centre + np.array([-1.96, 1.96]) * np.sqrt(centre * (1 - centre) / (rows + 1.96**2)), 0, 1)
    assert accuracy(*[np.arange(rows) < right] * 10).summary()["ci95"] == pytest.approx(list(expected), abs=0.008)


def test_copies_of_the_texts_narrow_nothing():
    right = np.arange(100) < 70
    once, often = (accuracy(right, texts=np.tile(np.arange(100), copies)).summary() for copies in (1, 9))
    assert often["ci95"] == pytest.approx(once["ci95"])


@pytest.mark.parametrize("several", [False, True])
def test_the_scores_are_scikit_learns(several):
    rng = np.random.default_rng(0)
    true, predicted = rng.random((2, 90, 3)) < 0.4 if several else rng.integers(3, size=(2, 90))
    found = {
        name: each.summary()["mean"]
        for name, each in estimate([Answers(np.arange(90), true, predicted)], 90, 3).items()
    }
    f1 = {f"{kind}_f1": f1_score(true, predicted, average=kind) for kind in ("macro", "micro")}
    assert found == pytest.approx({"accuracy": accuracy_score(true, predicted), **f1})


@pytest.mark.parametrize(("gain", "verdict"), [(20, "better"), (0, "tie"), (-20, "worse")])
def test_pairing_finds_a_small_steady_difference_among_unequal_seeds(gain, verdict):
    ours, theirs = (accuracy(*(np.arange(1000) < count + more for count in range(300, 900, 60))) for more in (gain, 0))
    found = ours.lead_over(theirs)
    assert (found["mean"], found["verdict"]) == (pytest.approx(gain / 1000), verdict)


@given(st.integers(0, 999), st.integers(2, 4))
def test_p_agrees_with_the_interval(seed, seeds):
    ours, theirs = np.random.default_rng(seed).random((2, seeds, 60)) < np.array([0.7, 0.55])[:, None, None]
    found = accuracy(*ours).lead_over(accuracy(*theirs))
    assert (found["p"] < 0.05) == (found["verdict"] != "tie") == (not found["ci95"][0] <= 0 <= found["ci95"][1])


def simulated(rng, skill, spread, seeds, difficulty, copies, weights):
    """As `estimate` gives it, with the texts' weights drawn once."""
    right = (
        skill + rng.normal(0, spread, (seeds, 1)) + difficulty + rng.normal(0, 0.6, (seeds, len(copies))) > 0
    ) * copies
    return Estimate(
        right.sum(axis=1) / copies.sum(), right @ weights / (copies @ weights), copies.sum() ** 2 / (copies**2).sum()
    )


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize(
    ("texts", "spread", "repeats"), [(80, 0.1, False), (300, 0.12, False), (300, 0.12, True), (300, 0.3, True)]
)
def test_intervals_hold_their_level(seeds, texts, spread, repeats):
    rng, skills, covered = np.random.default_rng(0), np.array([0.9, 0.8]), []
    weights, truths = rng.standard_exponential((texts, 200)), ndtr(skills / np.sqrt(1.36 + spread**2))
    for _ in range(2000):
        shared = rng.normal(size=texts), rng.geometric(0.4, texts) * 1.0 if repeats else np.ones(texts), weights
        ours, theirs = (simulated(rng, skill, spread, seeds, *shared) for skill in skills)
        ends = np.array([ours.summary()["ci95"], ours.lead_over(theirs)["ci95"]])
        covered.append((ends[:, 0] <= (wanted := [truths[0], truths[0] - truths[1]])) & (ends[:, 1] >= wanted))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_a_discounted_estimate_is_that_of_fewer_texts():
    many, few = (accuracy(np.arange(rows) < 0.7 * rows) for rows in (400, 200))
    assert many.discounted(0.5).summary()["ci95"] == pytest.approx(few.summary()["ci95"], abs=0.005)
