import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from model.metrics import METRICS, as_probabilities, confusion_matrix, measure, sign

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
def test_confusion_matrix_is_scikit_learns(seed, texts, classes):
    labels, predicted = np.random.default_rng(seed).integers(classes, size=(2, texts))
    expected = metrics.confusion_matrix(labels, predicted, labels=range(classes))
    np.testing.assert_array_equal(confusion_matrix(labels, predicted, classes), expected)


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
