"""Every interval that `estimate` gives holds its level, in the cases where plain formulas fail."""

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binom

from model.intervals import Answers, estimate, estimate_left_out
from model.kernel_ridge import regress, scores

LEAST = 0.92  # of 200 trials, where 95% are expected
METRICS = ("accuracy", "macro_f1")


@pytest.fixture(autouse=True)
def _fewer_replicates(monkeypatch):
    monkeypatch.setattr("model.intervals._REPLICATES", 100)


def true_scores(shares, recalls):
    """Of a classifier whose mistakes fall on the other classes alike."""
    hits = shares * recalls
    missed = shares - hits
    given = hits + (missed.sum() - missed) / (len(shares) - 1)
    return {"accuracy": hits.sum(), "macro_f1": np.mean(2 * hits / (shares + given))}


def holds(result, truth):
    return np.nan if result["ci95"] is None else result["ci95"][0] <= truth <= result["ci95"][1]


def coverages(shares, recalls, rival_recalls, texts, seeds=1, spread=0.0):
    """Of the scores and of their differences, for each metric, among the intervals that are given."""
    rng = np.random.default_rng(0)
    shares = np.array(shares) / sum(shares)
    classes = len(shares)
    both = [np.broadcast_to(each, classes) for each in (recalls, rival_recalls)]
    ours, theirs = (true_scores(shares, each) for each in both)
    held = []
    for _ in range(200):
        true = rng.choice(classes, texts, p=shares)
        wrong = (true + rng.integers(1, classes, texts)) % classes
        difficulty = rng.normal(size=texts)
        estimates = []
        for recall in both:
            luck = difficulty + rng.normal(0, spread, (seeds, 1)) + rng.normal(0, 0.6, (seeds, texts))
            rights = ndtr(luck / np.sqrt(1.36 + spread**2)) < recall[true]
            answers = [Answers(np.arange(texts), true, np.where(right, true, wrong)) for right in rights]
            estimates.append(estimate(answers, texts, classes))
        for metric in METRICS:
            own, rival = (each[metric] for each in estimates)
            score, lead = (own.summary(), own.lead_over(rival)) if seeds > 1 else (own.alone(), own.lead_alone(rival))
            held += [holds(score, ours[metric]), holds(lead, ours[metric] - theirs[metric])]
    return np.nanmean(np.reshape(held, (-1, 4)), axis=0)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(([1] * 3, 0.98, 0.975, 80), id="near 98%"),
        pytest.param(([95, 5], [0.99, 0.2], [0.95, 0.6], 200), id="a rare class that is mostly missed"),
        pytest.param(([95, 5], [0.99, 0.85], [0.99, 0.7], 100), id="a rare class that is mostly found"),
        pytest.param(([1] * 30, 0.8, 0.6, 240), id="many small classes"),
        pytest.param(([1] * 3, 0.8, 0.75, 300, 2, 0.2), id="two seeds"),
        pytest.param(([1] * 3, 0.98, 0.96, 80, 3, 0.1), id="three seeds near 98%"),
    ],
)
def test_intervals_hold_their_level(case):
    assert coverages(*case).min() >= LEAST


def test_in_an_easy_case_they_are_no_wider_than_that_needs():
    assert coverages([1] * 3, 0.7, 0.65, 300) == pytest.approx([0.95] * 4, abs=0.035)


def with_mistakes(mistakes, texts=80, classes=2):
    true = np.arange(texts) % classes
    return estimate([Answers(np.arange(texts), true, (true + (np.arange(texts) < mistakes)) % classes)], texts, classes)


def test_the_exact_level_on_80_texts_holds_at_every_high_accuracy(monkeypatch):
    monkeypatch.setattr("model.intervals._REPLICATES", 1000)
    results = [with_mistakes(mistakes)["accuracy"].alone() for mistakes in range(25)]
    for truth in np.arange(0.9, 1, 0.002):
        assert binom.pmf(range(25), 80, 1 - truth) @ [holds(each, truth) for each in results] > 0.94


def test_one_seed_gives_no_interval_for_a_config():
    ours, theirs = with_mistakes(0)["accuracy"], with_mistakes(40)["accuracy"]
    assert ours.summary() == {"mean": 1, "std": 0, "ci95": None}
    assert ours.lead_over(theirs) == {"mean": 0.5, "ci95": None, "verdict": "tie", "p": None}
    assert ours.lead_alone(theirs)["verdict"] == "better"


def test_macro_f1_has_no_interval_with_three_texts_to_a_class():
    results = with_mistakes(10, texts=90, classes=30)
    assert results["macro_f1"].alone()["ci95"] is None
    assert results["accuracy"].alone()["ci95"] is not None


@pytest.mark.parametrize(("classes", "per_class", "signal"), [(4, 3, 1.5), (20, 2, 3.5), (20, 3, 3.0), (4, 20, 1.2)])
def test_the_estimate_of_fit_holds_its_level(classes, per_class, signal):
    rng = np.random.default_rng(0)

    def vectors_of(labels):
        vectors = signal * np.eye(32)[labels] + rng.normal(size=(len(labels), 32))
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    true, other = (np.repeat(np.arange(classes), count) for count in (per_class, 2000 // classes))
    other_vectors = vectors_of(other)
    held = []
    for _ in range(200):
        ridge = regress(vectors_of(true), np.eye(classes, dtype=bool)[true], 0.5)
        truth = np.mean(scores(ridge.weights, other_vectors, 0.5).argmax(axis=1) == other)
        answers = Answers(np.arange(len(true)), true, ridge.left_out.argmax(axis=1))
        held.append(holds(estimate_left_out(answers, len(true), classes)["accuracy"].alone(), truth))
    assert np.mean(held) >= LEAST
