import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.corpus import Corpus
from model.intervals import holm
from tuner.evaluating.ablation_scores import compare
from tuner.store.record import Predictions

CORPUS = Corpus("made-up", list(map(str, range(200))), np.arange(200) % 2, ["even", "odd"])


def answers(rows, wrong):
    labels = CORPUS.labels[rows]
    return Predictions(rows, labels, np.where(np.isin(rows, wrong), 1 - labels, labels), np.empty(0), np.empty(0))


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_rejects_what_the_step_down_procedure_does(p_values):
    rejected = []
    for rank, value in enumerate(sorted(p_values)):
        if value * (len(p_values) - rank) >= 0.05:
            break
        rejected.append(value)
    assert sorted(p for p, adjusted in zip(p_values, holm(p_values), strict=True) if adjusted < 0.05) == rejected


def test_pairing_finds_a_small_steady_loss_among_noisy_seeds():
    rows, errors = np.arange(200), (0, 40, 80, 20, 60)
    reference = [answers(rows, rows[:count]) for count in errors]
    found = compare([answers(rows, [*rows[:count], *rows[190:]]) for count in errors], reference, CORPUS)["accuracy"]
    assert (found["mean"], found["verdict"]) == (pytest.approx(-0.05), "worse")
    assert found["p"] < 0.01


def test_texts_that_only_one_side_tests_on_are_not_compared():
    ours, theirs = answers(np.arange(150), range(60)), answers(np.arange(50, 200), range(50, 60))
    for found in compare([ours] * 3, [theirs] * 3, CORPUS).values():
        assert found == {"mean": 0, "ci95": pytest.approx([0, 0], abs=0.03), "verdict": "tie", "p": 1}
