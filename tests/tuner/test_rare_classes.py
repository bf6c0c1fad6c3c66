"""At 95 to 5, `audit` spares the rare class, and `fit` and every family find it."""

import csv

import numpy as np
import pytest

import tuner
from graphs.views.builder import ArtifactBuilder
from model.registry import find_family, make_settings
from model.task import Labelled, Task
from tests.support import FILLER, write_csv
from tuner import api

PLAIN = ("--encoder", "none")


def made_up(counts, seed=0, on_topic=0.6):
    """(text, label) pairs. Each class has twelve words, and the other words of a text belong to any class."""
    rng = np.random.default_rng(seed)
    rows = []
    for label, count in counts.items():
        for _ in range(count):
            topics = [label if rng.random() < on_topic else rng.choice(list(counts)) for _ in range(4)]
            words = [f"{topic}{'abcdefghijkl'[rng.integers(12)]}" for topic in topics]
            rows.append((" ".join([*words, *rng.choice(FILLER.split(), 2)]), label))
    return rows


def doubted(rows, folder):
    """For each row, whether `audit` names a likelier label."""
    api.audit(write_csv(folder / "rows.csv", rows), encoder="none", output=folder / "doubts.csv")
    with (folder / "doubts.csv").open(encoding="utf-8-sig") as file:
        likelier = {row["text"]: row["likelier_label"] for row in csv.DictReader(file)}
    (folder / "doubts.csv").unlink()
    return np.array([bool(likelier[text]) for text, _ in rows])


@pytest.mark.parametrize("counts", [{"usual": 380, "fraud": 20}, {"usual": 250, "other": 130, "fraud": 20}])
def test_audit_doubts_right_labels_about_as_seldom_as_in_an_even_file(tmp_path, counts):
    even = np.mean([doubted(made_up(dict.fromkeys(counts, 20), seed), tmp_path) for seed in range(4)])
    skewed = np.array([doubted(made_up(counts, seed), tmp_path) for seed in range(4)])
    assert skewed[:, -20:].mean() < even + 0.1  # two standard errors
    assert skewed[:, :-20].mean() < even + 0.05


def test_audit_finds_labels_that_were_changed_to_and_from_a_rare_class(tmp_path):
    to_rare, to_common = [], []
    for seed in range(4):
        rows = made_up({"usual": 380, "fraud": 20}, seed, on_topic=0.7)
        rows[:8] = [(text, "fraud") for text, _ in rows[:8]]
        rows[-4:] = [(text, "usual") for text, _ in rows[-4:]]
        found = doubted(rows, tmp_path)
        to_rare.append(found[:8])
        to_common.append(found[-4:])
    assert np.mean(to_rare) >= 0.75
    assert np.mean(to_common) > 0.5


def test_audit_does_not_erase_a_class_of_one(tmp_path):
    assert not doubted(made_up({"usual": 50, "other": 50, "fraud": 1}), tmp_path)[-1]


def test_fit_shows_each_recall_and_the_score_of_the_commonest_label(cli, tmp_path):
    flags = ("--dataset", write_csv(tmp_path / "rows.csv", made_up({"usual": 190, "fraud": 10})), *PLAIN)
    summary = cli("fit", *flags, "--json").json
    usual = (190 - summary["copies"]) / (200 - summary["copies"])  # a few made-up texts are nearly the same
    assert summary["baseline"] == pytest.approx({"label": "usual", "accuracy": usual, "macro_f1": usual / (1 + usual)})
    recall = summary["recall"]
    assert usual * recall["usual"] + (1 - usual) * recall["fraud"] == pytest.approx(
        summary["estimate"]["accuracy"]["mean"]
    )
    shown = " ".join(cli("fit", *flags).out.split())
    assert f"Always saying 'usual', the commonest label: accuracy {usual:.1%}, macro-F1 48.7%." in shown
    assert f"fraud 10 {100 * recall['fraud']:.2f} usual 190 {100 * recall['usual']:.2f}" in shown


def test_with_several_labels_the_baseline_gives_only_the_commonest(cli, tmp_path):
    rows = made_up({"usual": 30, "fraud": 10})
    rows[:10] = [(text, "usual|fraud") for text, _ in rows[:10]]
    dataset = write_csv(tmp_path / "rows.csv", rows)
    baseline = cli("fit", "--dataset", dataset, *PLAIN, "--multi-label", "|", "--json").json["baseline"]
    assert baseline == pytest.approx({"label": "usual", "accuracy": 0.5, "macro_f1": 3 / 7})


def test_fit_finds_the_rare_class_and_more_of_it_for_macro_f1(tmp_path):
    texts, labels = map(np.array, zip(*made_up({"usual": 950, "fraud": 200}, seed=99), strict=True))
    recall = {"accuracy": [], "macro_f1": []}
    for seed in range(4):
        dataset = write_csv(tmp_path / "rows.csv", made_up({"usual": 190, "fraud": 10}, seed))
        for metric, shares in recall.items():
            api.fit(dataset, encoder="none", metric=metric, save=tmp_path / metric)
            right = tuner.load_classifier(tmp_path / metric).predict(texts) == labels
            shares.append([right[labels == label].mean() for label in ("fraud", "usual")])
    (rare, common), (rare_for_f1, _) = (np.mean(shares, axis=0) for shares in recall.values())
    assert rare > 0.3  # a plain softmax of the scores finds 14%
    assert common > 0.95
    assert rare_for_f1 > rare + 0.03


@pytest.mark.parametrize("name", ["ridge", "propagate", "shine", "mi-delight"])
def test_no_default_leaves_the_rare_class_unpredictable(name):
    parts = [made_up(counts, seed) for seed, counts in enumerate([{"usual": 95, "fraud": 5}] * 2)]
    rows = [*parts[0], *parts[1], *made_up({"usual": 70, "fraud": 30}, seed=2)]
    labels = np.array([label == "fraud" for _, label in rows], np.int64)
    train, validation, test = (Labelled(part, labels[part]) for part in np.split(np.arange(300), 3))
    # These change only the views, so that nothing is downloaded.
    plain = {"encoder": "none"} | ({} if name == "ridge" else {"pos_graph": False, "entity_graph": False})
    settings = make_settings(name, plain | ({"augmentation": "deletion"} if name == "mi-delight" else {}))
    task = Task(ArtifactBuilder([text for text, _ in rows]).build(settings), 2, train)
    family = find_family(name)
    fit = family.validate(task, settings, validation, np.arange(100) % 2 == 1)
    right = family.predict(task, settings, fit.weights, test.rows).argmax(axis=1) == test.labels
    assert right[test.labels == 1].mean() > 0.25
    assert right[test.labels == 0].mean() > 0.7
