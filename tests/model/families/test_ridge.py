import numpy as np
import pytest
from scipy.special import softmax

from graphs.algebra.vectors import unit_rows
from graphs.views.builder import ArtifactBuilder
from model import kernel_ridge
from model.families.ridge import solver
from model.registry import find_family
from model.task import Labelled, Task
from tests.support import TOPICS, made_up_rows


def clouds(sizes, spread=0.25, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(0, spread, (len(labels), 16))
    return unit_rows((np.eye(16)[labels] + noise).astype(np.float32)), labels


def test_it_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_PENALTIES", (0.3,))
    monkeypatch.setattr(solver, "_SHARPNESS", (5, 5))
    (vectors, labels), (new, _) = clouds([7, 7, 7]), clouds([3, 3, 3], seed=1)
    fitted = np.linalg.solve(np.exp(vectors @ vectors.T - 1) + 0.3 * np.eye(21), np.eye(3)[labels] - 1 / 3)
    found = solver.predict(solver.solve(vectors, labels, 3, 1.0, 0.0, 0, debias=False).weights, new, 1.0)
    assert found == pytest.approx(softmax(5 * np.exp(new @ vectors.T - 1) @ fitted, axis=1), abs=1e-4)


def test_many_labels_are_spanned_by_a_few_with_the_same_answers(monkeypatch):
    (vectors, labels), (new, _) = clouds([200] * 3), clouds([100] * 3, seed=1)
    exact = solver.predict(solver.solve(vectors, labels, 3, 0.5, 0.5, 0).weights, new, 0.5)
    monkeypatch.setattr(kernel_ridge, "_LANDMARKS", 60)
    weights = solver.solve(vectors, labels, 3, 0.5, 0.5, 0).weights
    assert len(weights["landmarks"]) == 60
    assert (solver.predict(weights, new, 0.5).argmax(axis=1) == exact.argmax(axis=1)).mean() > 0.98


def test_balance_lets_a_rare_class_be_predicted():
    (vectors, labels), (new, truth) = clouds([300, 300, 4]), clouds([0, 0, 200], seed=1)
    plain, balanced = (
        (
            solver.predict(solver.solve(vectors, labels, 3, 0.5, balance, 0).weights, new, 0.5).argmax(axis=1) == truth
        ).mean()
        for balance in (0.0, find_family("ridge").default("balance"))
    )
    assert balanced > plain + 0.05 and balanced > 0.7


def test_one_label_in_each_class_and_identical_texts_are_enough():
    vectors, labels = clouds([1, 1, 1])
    weights = solver.solve(np.tile(vectors, (2, 1)), np.tile(labels, 2), 3, 0.5, 0.5, 0).weights
    assert solver.predict(weights, vectors, 0.5).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(("texts", "classes", "neighbours"), [(72, 12, 2), (400, 10, 10), (30_000, 7, 15)])
def test_the_screen_smooths_within_a_class(texts, classes, neighbours):
    assert {start["text_neighbours"] for start in find_family("ridge").screen(texts, classes)} == {neighbours}


def test_names_that_describe_the_classes_help_and_unknown_ones_change_nothing():
    texts, labels = zip(*made_up_rows(), strict=True)
    labels, family = np.array([list(TOPICS).index(label) for label in labels]), find_family("ridge")
    rows, settings = np.unique(labels, return_index=True)[1], family.configure({"encoder": "none"})

    def accuracy(names):
        task = Task(ArtifactBuilder(texts, names).build(settings), 3, Labelled(rows, labels[rows]))
        found = family.predict(task, settings, family.fit(task, settings), np.arange(len(texts)))
        return (found.argmax(axis=1) == labels).mean()

    assert accuracy(list(TOPICS.values())) > accuracy([]) + 0.1
    assert accuracy(["qqq", "", "zzz"]) == accuracy([])


@pytest.mark.parametrize("locality", [0.125, 50])
def test_landmarks_that_are_near_copies_of_a_few_texts_still_tell_those_apart(locality, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_LANDMARKS", 600)
    rng = np.random.default_rng(0)
    labels = np.arange(900) % 3
    vectors = unit_rows((rng.normal(size=(3, 64))[labels] + 1e-4 * rng.normal(size=(900, 64))).astype(np.float32))
    ridge = kernel_ridge.regress(vectors, np.eye(3, dtype=bool)[labels], locality)
    np.testing.assert_allclose(kernel_ridge.scores(ridge.weights, vectors, locality), np.eye(3)[labels], atol=0.05)
