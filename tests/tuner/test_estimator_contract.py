"""The estimator takes what scikit-learn's own classifiers take, and means the same by it."""

import json

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_predict

from tests.support import TOPICS, made_up_rows
from tuner import ShortTextClassifier

TEXTS, LABELS = map(list, zip(*made_up_rows(20), strict=True))
NEW, TRUTH = map(list, zip(*made_up_rows(40, seed=1), strict=True))
NUMBERS = [list(TOPICS).index(label) for label in LABELS]


def model(**options):
    return ShortTextClassifier("none", **options)


def test_nested_lists_of_zeros_and_ones_are_a_matrix():
    matrix = np.eye(3, dtype=int)[NUMBERS]
    from_lists = model().fit(TEXTS, matrix.tolist())
    assert from_lists.classes_.tolist() == [0, 1, 2]
    assert (from_lists.predict(NEW) == model().fit(TEXTS, matrix).predict(NEW)).all()
    assert from_lists.score(TEXTS, np.roll(matrix, 1, axis=1).tolist()) < 0.2


def test_lists_of_other_lengths_are_labels():
    lists = [[0, 1] if number == 2 else [number] for number in NUMBERS]
    assert model().fit(TEXTS, lists).predict(["goal referee stadium", "nurse virus fever"]).tolist() == [[0], [0, 1]]


def test_a_weight_of_zero_makes_a_text_unlabelled_and_equal_weights_change_nothing():
    kept = np.arange(len(TEXTS)) % 3 > 0
    wrong = [label if keep else "sport" for label, keep in zip(LABELS, kept, strict=True)]
    blank = [label if keep else None for label, keep in zip(LABELS, kept, strict=True)]
    weighted = model().fit(TEXTS, wrong, 7 * kept)
    assert weighted.predict_proba(NEW) == pytest.approx(model().fit(TEXTS, blank).predict_proba(NEW))


def test_light_labels_count_for_less():
    noisy = np.arange(len(TEXTS)) % 5 < 2
    labels = [(number + 1) % 3 if wrong else number for number, wrong in zip(NUMBERS, noisy, strict=True)]
    truth = [list(TOPICS).index(label) for label in TRUTH]
    weighted = model().fit(TEXTS, labels, sample_weight=np.where(noisy, 0.01, 1)).score(NEW, truth)
    assert weighted > model().fit(TEXTS, labels).score(NEW, truth) + 0.1


def test_a_heavy_class_is_given_more_often():
    heavy = model().fit(TEXTS, LABELS, [10 if label == "sport" else 1 for label in LABELS])
    assert (heavy.predict(NEW) == "sport").sum() > (model().fit(TEXTS, LABELS).predict(NEW) == "sport").sum()


@pytest.mark.parametrize("weights", [TEXTS, [1, 2], [-1] * 60, [np.nan] * 60])
def test_what_is_no_weights_is_refused(weights):
    with pytest.raises(ValueError, match="sample_weight needs a number"):
        model().fit(TEXTS, LABELS, weights)


def test_numpys_numbers_are_parameters():
    grid = {"params": [{"text_smoothing": depth, "locality": np.float32(1)} for depth in np.arange(2)]}
    best = GridSearchCV(model(), grid, cv=2, error_score="raise").fit(TEXTS, LABELS).best_estimator_
    assert json.loads(json.dumps(best.members_))[0]["params"]["locality"] == 1


def test_classes_stay_sorted_with_one_that_only_a_file_names(tmp_path):
    (tmp_path / "names.json").write_text('{"bulletin": "today report says"}')
    fitted = model(class_names=str(tmp_path / "names.json")).fit(TEXTS, LABELS)
    assert fitted.classes_.tolist() == ["bulletin", "health", "money", "sport"]
    assert fitted.predict_proba(["goal referee stadium"]).argmax() == 3
    assert fitted.predict(["goal referee stadium"], min_confidence=0).tolist() == ["sport"]


@pytest.mark.parametrize(
    ("values", "classes"),
    [((-1, 1, 1), [-1, 1]), ((-1, 0, 1), [-1, 0, 1]), ((-1, -2, 3), [-2, -1, 3]), ((-1, 1, 2), [1, 2])],
)
def test_minus_one_is_a_class_only_on_a_scale(values, classes):
    assert model().fit(TEXTS, [values[number] for number in NUMBERS]).classes_.tolist() == classes


def test_an_empty_text_gets_a_class_unless_a_refusal_is_asked_for():
    fitted = model().fit(TEXTS, LABELS)
    assert fitted.predict([""])[0] in fitted.classes_
    assert fitted.predict([""], min_confidence=0.1).tolist() == [None]


def test_cross_validation_takes_unlabelled_texts_as_a_parameter():
    probabilities = cross_val_predict(model(), TEXTS, LABELS, cv=2, method="predict_proba", params={"unlabelled": NEW})
    assert probabilities.shape == (60, 3)
    assert (np.array(sorted(TOPICS))[probabilities.argmax(axis=1)] == LABELS).mean() > 0.7


def test_a_mark_that_cross_validation_has_renumbered_is_not_learnt_in_silence():
    marked = ["?" if place % 4 == 0 else label for place, label in enumerate(LABELS)]
    with pytest.raises(ValueError, match="params="):
        cross_val_predict(model(unlabelled_value="?"), TEXTS, marked, cv=2, method="predict_proba")
    with pytest.warns(UserWarning, match="params="):
        model(unlabelled_value=-1).fit(TEXTS, NUMBERS)
