"""The command `fit`."""

import json
import subprocess
import sys

import numpy as np
import pytest

import tuner
from graphs.resources import encoding
from graphs.views.encoder import DEFAULT_ENCODER
from model.portfolio import shipped_portfolio
from tests.support import EXAMPLE_PLUGIN, EXAMPLE_VIEW, TOPICS, made_up_rows, write_csv
from tuner.selection import blending

ROWS = made_up_rows(40)
NEW_TEXTS, NEW_LABELS = zip(*made_up_rows(20, seed=1), strict=True)
PLAIN = ("--encoder", "none")
TORCH_FAMILY = EXAMPLE_PLUGIN.with_name("perceptron.py")


@pytest.fixture
def dataset(tmp_path_factory):
    """Its last 30 of 120 rows have no label."""
    rows = [(text, label if row < 90 else "") for row, (text, label) in enumerate(ROWS)]
    return write_csv(tmp_path_factory.mktemp("data") / "news.csv", rows)


def accuracy_of(folder):
    return (tuner.load_classifier(folder).predict(NEW_TEXTS) == NEW_LABELS).mean()


def test_labels_that_mean_nothing_get_an_estimate_near_chance_however_often_they_repeat(cli, tmp_path):
    rng = np.random.default_rng(0)
    dataset = write_csv(tmp_path / "a.csv", [(text, rng.choice(list("xyz"))) for text, _ in ROWS] * 3)
    low, high = cli("fit", "--dataset", dataset, *PLAIN, "--json").json["estimate"]["accuracy"]["ci95"]
    assert low < 1 / 3 and high < 0.55 and high - low > 0.14


def test_it_needs_neither_ray_nor_mlflow_and_leaves_only_its_folder(dataset, tmp_path):
    script = (
        "import sys; sys.modules.update(ray=None, mlflow=None, optuna=None); import tuner.cli as c; sys.exit(c.main())"
    )
    command = [sys.executable, "-c", script, "fit", "--dataset", dataset, *PLAIN, "--save", "saved"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (0, ["saved"]), done.stderr
    assert "Learnt 3 classes from 90 labels" in done.stdout and "header in row 1, texts in 'text'" in done.stderr


def test_one_label_or_a_name_makes_a_class_and_only_a_newly_labelled_text_is_encoded_again(
    cli, tmp_path, pretrained, monkeypatch
):
    rows = [*made_up_rows(4), ("heavy rain and wind tonight", "weather"), ("a text without a label", "")]
    (names := tmp_path / "names.yaml").write_text("food: cooking, recipes and meals")
    flags = ("--encoder", pretrained(DEFAULT_ENCODER), "--class-names", names, "--save", tmp_path / "saved", "--json")
    assert cli("fit", "--dataset", write_csv(tmp_path / "a.csv", rows), *flags).json["classes"]["food"] == 0
    labels = tuner.load_classifier(tmp_path / "saved").predict(["a recipe for baking bread", "storms and snow ahead"])
    assert labels.tolist() == ["food", "weather"]
    encoded, encode = [], encoding._encode
    monkeypatch.setattr(
        encoding, "_encode", lambda model, texts, *rest: encoded.extend(texts) or encode(model, texts, *rest)
    )
    more = write_csv(tmp_path / "a.csv", [("a text without a label", "money"), *rows[::-1]])
    assert cli("fit", "--dataset", more, *flags).json["labelled"] == 14
    assert set(encoded) <= {"a text without a label"}  # for its inner layers


def test_names_alone_make_a_classifier(cli, tmp_path, pretrained):
    (names := tmp_path / "names.json").write_text(json.dumps({label: label for label in TOPICS}))
    dataset = write_csv(tmp_path / "a.csv", [(text,) for text, _ in made_up_rows(4)], ["text"])
    flags = ("--encoder", pretrained(DEFAULT_ENCODER), "--class-names", names, "--save", tmp_path / "saved", "--json")
    assert cli("fit", "--dataset", dataset, *flags).json["estimate"] is None
    texts, labels = zip(*made_up_rows(20, seed=1), strict=True)
    assert (tuner.load_classifier(tmp_path / "saved").predict(texts) == labels).mean() > 0.75


def test_the_metric_decides_whether_rare_classes_weigh_more_in_the_blend(cli, dataset, monkeypatch):
    balanced, choose = [], blending.choose_weights
    monkeypatch.setattr(blending, "choose_weights", lambda panel: balanced[-1].add(panel.balanced) or choose(panel))
    for flags in ((), ("--metric", "macro_f1"), ("--metric", "log_loss")):
        balanced.append(set())
        assert cli("fit", "--dataset", dataset, *PLAIN, *flags).code == 0
    assert balanced == [{False}, {True}, {False}]
    refused = cli("fit", "--dataset", dataset, *PLAIN, "--metric", "f1")
    assert refused.code == 2 and "'macro_f1'" in refused.err


def test_a_users_view_competes_unasked_and_wins_where_words_are_misspelt(cli, tmp_path):
    rng = np.random.default_rng(0)

    def misspelt(text):
        return " ".join(word + "".join(rng.choice(list("qxzjk"), 4)) for word in text.split())

    dataset = write_csv(tmp_path / "typos.csv", [(misspelt(text), label) for text, label in ROWS])
    saved = tmp_path / "saved"
    result = cli("fit", "--dataset", dataset, *PLAIN, "--plugin", EXAMPLE_VIEW, "--save", saved, "--json")
    assert sum(each["weight"] for each in result.json["members"] if each["encoder"] == "character-ngrams") > 0.25
    assert f"--plugin {EXAMPLE_VIEW}" in result.err
    assert accuracy_of(saved) > 0.7


def test_a_users_family_without_a_screen_joins_and_is_needed_to_predict(cli, dataset, tmp_path, monkeypatch):
    tried, choose = [], blending.choose_blend
    monkeypatch.setattr(
        "tuner.selection.fitting.choose_blend", lambda *given, **how: tried.extend(given[0]) or choose(*given, **how)
    )
    flags = ("--dataset", dataset, *PLAIN, "--plugin", EXAMPLE_PLUGIN, "--json")
    assert cli("fit", *flags).code == 0
    assert {each.family.name for each in tried} == {"ridge", "nearest-centroid"}
    summary = cli("fit", *flags, "--model", "nearest-centroid", "--save", tmp_path / "saved").json
    assert [member["model"] for member in summary["members"]] == ["nearest-centroid"]
    low, high = summary["estimate"]["accuracy"]["ci95"]
    assert 0.6 < low < accuracy_of(tmp_path / "saved") < high
    monkeypatch.setattr("model.registry._families", {})
    refused = cli("predict", "--classifier", tmp_path / "saved", "--input", dataset)
    assert refused.code == 2 and "--plugin FILE" in refused.err


@pytest.mark.parametrize("model", ["perceptron", "propagate"])
def test_a_torch_family_of_the_users_or_of_ours_is_fitted_when_named(cli, dataset, tmp_path, model):
    flags = (
        "--plugin",
        TORCH_FAMILY,
        "--model",
        model,
        "--set",
        "max_steps=30",
        "--set",
        "learning_rate=0.05",
        "--json",
    )
    summary = cli("fit", "--dataset", dataset, *PLAIN, *flags, "--save", tmp_path / "saved").json
    assert [(member["model"], member["params"]["max_steps"]) for member in summary["members"]] == [(model, 30)]
    assert summary["estimate"]["accuracy"]["mean"] > 0.7
    assert accuracy_of(tmp_path / "saved") > 0.7


def test_rows_marked_test_are_scored_and_neither_they_nor_their_copies_are_learnt(cli, tmp_path):
    def fit(name, test):
        copies = [(text.upper(), label, "train") for text, label in test[:10]]
        rows = [*((*row, "train") for row in ROWS[:60]), *copies, *((*row, "test") for row in test)]
        dataset = write_csv(tmp_path / f"{name}.csv", rows, ("text", "label", "split"))
        summary = cli("fit", "--dataset", dataset, *PLAIN, "--save", tmp_path / name, "--json").json
        return summary, tuner.load_classifier(tmp_path / name)

    texts, labels = zip(*ROWS[60:], strict=True)
    summary, classifier = fit("true", ROWS[60:])
    assert (summary["labelled"], sum(summary["classes"].values()), summary["test"]["rows"]) == (60, 60, 60)
    # Read as new, a text is among its own neighbours, which may tip a close call.
    assert summary["test"]["accuracy"]["mean"] == pytest.approx((classifier.predict(texts) == labels).mean(), abs=0.04)
    other = {"sport": "money", "money": "health", "health": "sport"}
    scrambled, same = fit("scrambled", [(text, other[label]) for text, label in ROWS[60:]])
    np.testing.assert_array_equal(same.predict_proba(NEW_TEXTS), classifier.predict_proba(NEW_TEXTS))
    assert scrambled["estimate"] == summary["estimate"]
    assert scrambled["test"]["accuracy"]["mean"] < 0.25 < 0.75 < summary["test"]["accuracy"]["mean"]


def test_members_that_share_a_view_store_it_once(cli, tmp_path):
    dataset = write_csv(tmp_path / "few.csv", made_up_rows(30))
    flags = ("--set", "text_vectors=encoder", "--save", tmp_path / "saved", "--json")
    assert len(cli("fit", "--dataset", dataset, *PLAIN, *flags).json["members"]) > 1
    first, *others = tuner.load_classifier(tmp_path / "saved").manifest.members
    assert all(first.views == other.views for other in others)
    assert [path.stem for path in (tmp_path / "saved").rglob("*.npz")] == [first.views["text"]]


def test_a_setting_that_leaves_no_learnt_start_gives_no_probe_a_prior_weight():
    plain = {"text_vectors": "encoder", "encoder": "unknown", "text_smoothing": 5, "locality": 3.0}
    weights = shipped_portfolio().prior_weights(
        [("ridge", plain), ("ridge", plain | {"text_vectors": "encoder-layer"})]
    )
    assert weights[0] > weights[1] == 0
