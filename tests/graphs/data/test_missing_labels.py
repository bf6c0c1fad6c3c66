"""What -1 and \\N mean in a file."""

import pandas as pd
import pytest

from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.support import InputError
from tests.support import write_csv


def read(tmp_path, labels, **hints):
    rows = [(f"text {row}", label) for row, label in enumerate(labels)]
    return read_corpus(write_csv(tmp_path / "data.csv", rows), Hints(**hints))


@pytest.mark.parametrize(
    "labels", [["-1", "1"], ["-1", "+1"], ["-1", "0", "1"], ["-1.0", "0.0", "1.0"], ["-2", "-1", "3"], ["-1", "-0.5"]]
)
def test_minus_one_is_a_class_on_a_scale(tmp_path, labels):
    corpus = read(tmp_path, labels)
    assert ("-1" in corpus.classes, len(corpus.labelled)) == (True, len(labels))


@pytest.mark.parametrize("others", [["0", "1", "2"], ["1", "2"], ["spam", "ham"], ["-ve", "+ve"]])
@pytest.mark.parametrize("mark", ["-1", "-1.0", " -1 "])
def test_elsewhere_it_means_unlabelled(tmp_path, others, mark):
    corpus = read(tmp_path, [mark, *others])
    assert (corpus.classes, corpus.labels[0]) == (sorted(others), -1)
    assert "the label -1 of 1 row(s) is read as no label" in corpus.notices[0]


def test_it_means_the_same_in_a_data_frame():
    assert read_corpus(pd.DataFrame({"text": list("abcd"), "label": [-1, 0, 1, 2]})).labels.tolist() == [-1, 0, 1, 2]


def test_a_refusal_for_want_of_classes_tells_of_it(tmp_path):
    with pytest.raises(InputError, match=r"only one class, '0'.*\n.*-1 of 1 row"):
        read(tmp_path, ["-1", "0"])


def test_the_flag_overrules_the_scale(tmp_path):
    assert read(tmp_path, ["-1", "0", "1"], unlabelled_values=["-1"]).classes == ["0", "1"]


def test_all_files_together_decide(tmp_path):
    first = write_csv(tmp_path / "first.csv", [("good", 1), ("fine", 0), ("bad", -2)])
    more = write_csv(tmp_path / "more.csv", [("poor", -1), ("great", 2)])
    assert read_corpus(first, labels=[more]).classes == ["-1", "-2", "0", "1", "2"]


def test_a_databases_null_reads_as_an_empty_cell(tmp_path):
    def saved_with(null):
        rows = [("one", -1, "train"), ("two", 1, "test"), ("three", null, null), (null, 1, "train"), (null, null, null)]
        return read_corpus(write_csv(tmp_path / "data.csv", rows, ("text", "label", "split")))

    assert saved_with(r"\N").fingerprint == saved_with("").fingerprint
