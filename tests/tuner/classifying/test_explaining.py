"""`predict --explain`."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import tuner
from tests.support import TOPICS, made_up_rows, write_csv
from tuner.classifying.explaining import telling_words, without, words_of

WEIGHTS = {"refund": (3, 0), "fee": (2, 0), "please": (0.1, 0), "late": (-1, 1), "退": (4, 0), "😡": (0, 2)}


def by_weights(texts):
    """A classifier whose reasons are known."""
    sums = [np.sum([(0, 0), *(WEIGHTS.get(word.lower(), (0, 0)) for word in words_of(text))], axis=0) for text in texts]
    return expit(np.array(sums) - 0.5)


@pytest.mark.parametrize(
    ("text", "labels", "because"),
    [
        ("Please, a late fee! Refund it, refund it.", [True, False], ["Refund", "fee"]),
        ("a late fee refund", [True, True], ["refund", "late", "fee"]),
        ("我要退款", [True, False], ["退"]),
        ("so slow😡😡", [False, True], ["😡"]),
        ("nothing of note", [False, False], []),
        ("?!", [True, False], []),
    ],
)
def test_the_words_are_those_that_speak_for_the_label(text, labels, because):
    assert telling_words(by_weights, [text], np.array([labels])) == [because]


@pytest.mark.parametrize("length", [33, 200, 1500])
def test_a_long_text_takes_few_deletions(length):
    words = [f"w{at}" for at in range(length)]
    words[length // 3], words[-1] = "fee", "refund"
    asked = []
    because = telling_words(
        lambda texts: asked.extend(texts) or by_weights(texts), [" ".join(words)], np.array([[True, False]])
    )
    assert (because, len(asked) <= 100) == ([["refund", "fee"]], True)


@given(st.text("ab É'-,\n好😡"), st.integers(0, 3))
def test_deleting_words_leaves_the_others(text, count):
    words = words_of(text)
    assert not {word.casefold() for word in words_of(without(text, words[:count]))} & {
        word.casefold() for word in words[:count]
    }
    assert without(text, []).split() == text.split()


def test_a_graph_network_names_words_of_its_class_and_a_refused_text_has_none(cli, saved, tmp_path):
    source = write_csv(tmp_path / "a.csv", [*made_up_rows(10, seed=2), ("", "sport")])
    *rows, empty = csv.DictReader(
        io.StringIO(cli("predict", "--classifier", saved.classifier, "--input", source, "--explain").out)
    )
    assert np.mean([row["because"].split(", ")[0] in TOPICS[row["predicted_label"]].split() for row in rows]) > 0.85
    assert (empty["predicted_label"], empty["because"]) == ("", "")


@pytest.mark.parametrize("family", ["shine", "mi-delight"])
def test_an_earlier_classifier_explains_and_answers_as_without(family):
    stored = Path(__file__).parents[2] / "released" / "format-1" / "classifiers"
    classifier = tuner.load_classifier(stored / family)
    texts = [text for text, _ in made_up_rows(2)]
    answer = classifier.answer(texts, explain=True)
    because = answer.pop("because")
    assert answer == classifier.answer(texts)
    assert all(words and set(words) <= set(text.split()) for words, text in zip(because, texts, strict=True))
