"""`evaluate --against`, `--fail-if-worse` and `-o`."""

import csv
import stat

import numpy as np
import pytest

import tuner
from benchmarks.questions.gate import failure_rate
from tests.support import made_up_rows, write_csv

ROWS, NEW = made_up_rows(30), made_up_rows(30, seed=1)
HEADER = ("id", "subject", "body", "label")


def tickets(rows):
    return [(f"T{at}", text, "see above", label) for at, (text, label) in enumerate(rows)]


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparing")
    write_csv(folder / "new.csv", tickets(NEW), HEADER)
    trainings = {
        "whole": (tickets(ROWS), ()),
        "no-health": ([(*row[:3], row[3].upper()) for row in tickets(ROWS) if row[3] != "health"], ()),
        "body-only": ([("T", "", text, label) for text, label in ROWS], ("--text-column", "body")),
    }
    for name, (rows, flags) in trainings.items():
        dataset = write_csv(folder / f"{name}.csv", rows, HEADER)
        assert cli("fit", "--dataset", dataset, "--encoder", "none", *flags, "--save", folder / name).code == 0
    return folder


@pytest.fixture
def evaluate(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda words, *more: cli("evaluate", "--input", "new.csv", "--classifier", *words.split(), *more)


def test_the_difference_is_that_of_the_two_scores_also_with_a_class_that_one_lacks(evaluate):
    first, second = (evaluate(f"{name} --json").json for name in ("whole", "no-health"))
    both = evaluate("whole --against no-health --json").json
    back = evaluate("no-health --against whole --json").json
    for metric in ("accuracy", "macro_f1"):
        lead = both["difference"][metric]
        assert lead["mean"] == pytest.approx(first[metric]["mean"] - second[metric]["mean"])
        assert 0 < lead["ci95"][0] < lead["mean"] < lead["ci95"][1]
        assert back["difference"][metric]["ci95"] == pytest.approx([-end for end in lead["ci95"][::-1]])
    assert both["classes"]["health"]["change"] == pytest.approx(first["classes"]["health"]["f1"])
    assert any("--against does not know the label(s) 'health'" in notice for notice in both["notices"])
    changes = [each["change"] for each in both["flipped"]]
    assert changes.count("fixed") - changes.count("broken") == round(len(NEW) * both["difference"]["accuracy"]["mean"])
    assert all(each["predicted_label"] != each["against_label"].lower() for each in both["flipped"])


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("no-health --against whole --fail-if-worse", 3),
        ("no-health --against whole --fail-if-worse --json", 3),
        ("body-only --against whole --fail-if-worse", 3),  # to the first, all these texts are one
        ("no-health --against whole", 0),
        ("whole --against body-only --fail-if-worse", 0),
        ("whole --against whole --fail-if-worse", 0),
    ],
)
def test_only_a_worse_classifier_fails_and_the_answer_is_printed_all_the_same(evaluate, words, code):
    result = evaluate(words)
    assert (result.code, "flipped" in result.out) == (code, True)


def test_equal_classifiers_seldom_fail_and_a_worse_one_mostly_does():
    assert failure_rate(100, [0.5, 0.3, 0.2], (0.8, 0.8), trials=150) <= 0.05
    assert failure_rate(100, [0.5, 0.3, 0.2], (0.65, 0.85), trials=20) >= 0.8


def test_the_mistakes_are_written_with_the_inputs_columns_and_as_privately(evaluate, folder, tmp_path):
    (folder / "new.csv").chmod(0o600)
    output = tmp_path / "wrong.csv"
    assert evaluate("no-health --json -o", output).json["output"] == str(output)
    labels = tuner.load_classifier("no-health").predict([f"{text}\nsee above" for text, _ in NEW])
    wrong = np.flatnonzero([given.lower() != label for given, (_, label) in zip(labels, NEW, strict=True)])
    header, *rows = csv.reader(output.read_text().splitlines())
    assert header == [*HEADER, "predicted_label", "confidence"]
    assert [row[:5] for row in rows] == [[*tickets(NEW)[at], labels[at]] for at in wrong]
    assert stat.S_IMODE(output.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("whole --fail-if-worse", "Add --against"),
        ("whole --against absent", "absent is not a folder"),
        ("whole -o new.csv", "Cannot write new.csv"),
        ("whole --against no-health -o no-health.csv", "learnt from it"),
        ("whole -o wrong.doc", "Unknown suffix"),
        ("whole -o -", "needs a file"),
    ],
)
def test_bad_input_is_refused(evaluate, words, message):
    result = evaluate(words)
    assert (result.code, result.out) == (2, "") and message in result.err
