import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, top_k_accuracy_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import tuner
from graphs.views.encoder import DEFAULT_ENCODER
from tests.support import made_up_rows

TEXTS, LABELS = map(list, zip(*made_up_rows(30), strict=True))
NUMBERS = np.array([{"health": 10, "money": 2, "sport": -3}[label] for label in LABELS])


def estimator(**options):
    return tuner.ShortTextClassifier(encoder="none", **options)


def test_labels_keep_their_type_and_numeric_order_also_through_a_pickle_and_a_folder(tmp_path):
    fitted = estimator().fit(TEXTS, NUMBERS)
    assert fitted.classes_.tolist() == [-3, 2, 10] and fitted.predict(TEXTS).dtype.kind == "i"
    assert top_k_accuracy_score(NUMBERS, fitted.predict_proba(TEXTS), k=1) == fitted.score(TEXTS, NUMBERS) > 0.85
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    fitted.save(tmp_path / "saved")
    assert tuner.load_classifier(tmp_path / "saved").predict(TEXTS).tolist() == list(map(str, fitted.predict(TEXTS)))
    assert fitted.predict(["goal referee", ""], abstain=0.1).tolist() == [-3, None]


def test_it_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["body"]]), clone(estimator(class_names=False)))
    frame = pd.DataFrame({"id": 1, "body": TEXTS})
    assert cross_val_score(pipeline, frame, LABELS, cv=3, scoring="f1_macro", error_score="raise").min() > 0.7
    with pytest.raises(NotFittedError):
        pipeline[-1].predict(TEXTS)


def test_every_way_of_giving_unlabelled_texts_is_the_same():
    known = NUMBERS[:45].tolist()
    expected = estimator().fit(TEXTS[:45], known, unlabelled=TEXTS[45:]).predict_proba(TEXTS)
    for labels in ([*known, *[None] * 45], pd.Series([*known, *[pd.NA] * 45], dtype="Int64"), [*known, *[99] * 45]):
        fitted = estimator(unlabelled_value="99").fit(pd.Series(TEXTS), labels)
        assert fitted.classes_.tolist() == [-3, 2, 10]
        np.testing.assert_allclose(fitted.predict_proba(TEXTS), expected)


def test_several_labels_come_back_as_they_were_given():
    texts = [*TEXTS, *(f"{a} {b}" for a, b in zip(TEXTS, TEXTS[::-1], strict=True))]
    lists = [*([label] for label in LABELS), *(sorted({a, b}) for a, b in zip(LABELS, LABELS[::-1], strict=True))]
    marks = (binarizer := MultiLabelBinarizer()).fit_transform(lists)
    from_marks = estimator().fit(texts, marks).predict(texts)
    from_lists = estimator(class_names=False).fit(texts, lists).predict(texts)
    assert f1_score(marks, from_marks, average="micro") > 0.9
    np.testing.assert_array_equal(binarizer.transform(from_lists), from_marks)


@pytest.mark.parametrize(
    ("labels", "message"), [(LABELS[1:], "90 texts and 89 labels"), ([1, "a"] * 45, "several types")]
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(TEXTS, labels)


def test_a_matrix_may_have_a_column_or_a_row_without_any_label():
    marks = np.insert(MultiLabelBinarizer().fit_transform([[label] for label in LABELS]), 1, 0, axis=1)
    fitted = estimator().fit(TEXTS, marks)
    assert fitted.classes_.tolist() == [0, 1, 2, 3] and not fitted.predict_proba(TEXTS)[:, 1].any()
    assert fitted.score(TEXTS, marks) > 0.8
    marks[:45] = 0
    assert fitted.score(TEXTS, marks) == np.mean((fitted.predict(TEXTS) == marks).all(axis=1)) <= 0.5


def test_names_take_the_type_of_the_labels_or_say_why_they_cannot(tmp_path, pretrained):
    (names := tmp_path / "names.json").write_text('{"2": "money", "7": "weather"}')
    fitted = tuner.ShortTextClassifier(pretrained(DEFAULT_ENCODER), class_names=str(names)).fit(TEXTS, NUMBERS)
    assert fitted.classes_.tolist() == [-3, 2, 7, 10]
    with pytest.raises(ValueError, match="cross_val_predict"):
        cross_val_predict(estimator(class_names={"money": "banks"}), TEXTS, LABELS, method="predict_proba")
