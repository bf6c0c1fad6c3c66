import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from model.metrics import METRICS, as_probabilities, class_counts, decide, measure, sign

cases = given(seed=st.integers(0, 10_000), texts=st.integers(1, 40), classes=st.integers(2, 7))


@cases
def test_scores_are_scikit_learns(seed, texts, classes):
    rng = np.random.default_rng(seed)
    probabilities, labels = rng.dirichlet(np.ones(classes), texts), rng.integers(classes, size=texts)
    predicted = probabilities.argmax(axis=1)
    assert measure(probabilities, labels) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, predicted),
            "macro_f1": metrics.f1_score(labels, predicted, average="macro", zero_division=0),
            "log_loss": metrics.log_loss(labels, probabilities, labels=range(classes)),
        }
    )


@cases
def test_class_counts_are_the_margins_of_scikit_learns_confusion_matrix(seed, texts, classes):
    labels, predicted = np.random.default_rng(seed).integers(classes, size=(2, texts))
    expected = metrics.confusion_matrix(labels, predicted, labels=range(classes))
    margins = [expected.diagonal(), expected.sum(axis=1), expected.sum(axis=0)]
    np.testing.assert_array_equal(class_counts(labels, predicted, classes), margins)


@cases
def test_scores_with_several_labels_are_scikit_learns(seed, texts, classes):
    rng = np.random.default_rng(seed)
    probabilities, labels = rng.random((texts, classes)), rng.random((texts, classes)) < 0.4
    predicted = (probabilities > 0.5) | (probabilities == probabilities.max(axis=1, keepdims=True))
    np.testing.assert_array_equal(decide(probabilities, multi_label=True), predicted)
    if not labels.any(axis=1).all():  # where no class applies to some text, none need be given
        predicted = probabilities > 0.5
    met = np.flatnonzero((labels | predicted).any(axis=0))
    assert measure(probabilities, labels) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, predicted),
            "macro_f1": metrics.f1_score(labels, predicted, labels=met, average="macro") if len(met) else 0.0,
            "log_loss": metrics.log_loss(labels.ravel(), probabilities.ravel(), labels=[False, True]),
        }
    )


@pytest.mark.parametrize("metric", METRICS)
def test_sign_prefers_the_truth_and_a_sure_mistake_is_finite(metric):
    right, wrong = (measure(np.eye(2), np.array(labels))[metric] for labels in ([0, 1], [1, 0]))
    assert np.isfinite(wrong)
    assert sign(metric) * right > sign(metric) * wrong


@pytest.mark.parametrize("values", [[[0.5, 0.5]], [[2, -1], [1, 0]], [[np.nan, 1], [1, 0]], [[3, 1], [1, 0]], [0, 1]])
def test_what_a_family_predicts_must_be_probabilities(values):
    assert as_probabilities([[1, 0], [0.25, 0.75]], 2, 2).dtype == np.float64
    with pytest.raises(ValueError, match="the predictions"):
        as_probabilities(values, 2, 2)
