"""Titles with bodies, class columns and "none applies", from training through every use of a classifier."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tuner
from tests.support import TOPICS, made_up_rows, write_csv
from tuner.experiment.config import Config
from tuner.experiment.dataset import Dataset

PLAIN = ("--encoder", "none")
HEADER = ("subject", "body", "label")
GREETINGS = ["hello", "thanks", "cheers", "morning", "evening", "regards"]


def records(result):
    assert result.code == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def scattered(rows):
    return [(text, "", label) if at % 2 else ("", text, label) for at, (text, label) in enumerate(rows)]


def coded(path, per_class, seed=0):
    """A column for each class, and greetings to which none applies."""
    rng = np.random.default_rng(seed)
    rows = [*made_up_rows(per_class, seed), *((" ".join(rng.choice(GREETINGS, 4)), "") for _ in range(per_class))]
    return write_csv(
        path, [(text, *(int(name == label) for name in TOPICS)) for text, label in rows], ("text", *TOPICS)
    )


@pytest.fixture(scope="module")
def tickets(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tickets")
    dataset = write_csv(folder / "tickets.csv", scattered(made_up_rows(30)), HEADER)
    assert "Both 'subject' and 'body'" in cli("fit", "--dataset", dataset, *PLAIN, "--save", folder / "saved").err
    return folder / "saved"


def test_a_text_counts_the_same_in_either_column(cli, tickets, tmp_path):
    assert (
        cli(
            "fit", "--dataset", write_csv(tmp_path / "a.csv", made_up_rows(30)), *PLAIN, "--save", tmp_path / "plain"
        ).code
        == 0
    )
    new = made_up_rows(10, seed=1)
    expected = tuner.load_classifier(tmp_path / "plain").answer([text for text, _ in new])
    rows = records(
        cli("predict", "--classifier", tickets, "--input", write_csv(tmp_path / "b.csv", scattered(new), HEADER))
    )
    assert [row["predicted_label"] for row in rows] == expected["predicted_label"]
    assert [float(row["confidence"]) for row in rows] == expected["confidence"]


def test_a_missing_column_is_named_and_a_renamed_one_is_found(cli, tickets, tmp_path):
    lacking = cli(
        "predict", "--classifier", tickets, "--input", write_csv(tmp_path / "a.csv", [("bank loan",)], ["body"])
    )
    assert "has them only in 'body'" in lacking.err
    renamed = write_csv(tmp_path / "b.csv", [("bank loan", "")], ["Title", "body"])
    assert records(cli("predict", "--classifier", tickets, "--input", renamed))[0]["predicted_label"] == "money"


def test_mlflow_and_the_estimator_take_the_same_fields(tickets, tmp_path):
    import mlflow

    fields = [{"subject": "bank loan", "body": None}, {"subject": "", "body": "the referee"}]
    answer = mlflow.pyfunc.load_model(str(tickets)).predict(fields, params={"explain": True})
    assert (answer["predicted_label"].tolist(), answer["because"][1]) == (["money", "sport"], ["referee"])
    frame = pd.DataFrame(scattered(made_up_rows(20)), columns=HEADER)
    model = tuner.ShortTextClassifier("none").fit(frame[["subject", "body"]], frame["label"])
    assert model.predict(pd.DataFrame(fields).assign(text="doctor")).tolist() == ["money", "sport"]


def test_suggested_rows_come_back_with_both_columns(cli, tmp_path):
    dataset = write_csv(tmp_path / "a.csv", [("Re: news", f"@you {text}", "") for text, _ in made_up_rows(5)], HEADER)
    offered = records(cli("suggest", "--dataset", dataset, *PLAIN, "-n", 4))
    filled = write_csv(
        tmp_path / "b.csv", [(row["subject"], row["body"], at % 2) for at, row in enumerate(offered)], HEADER
    )
    summary = cli("fit", "--dataset", dataset, "--labels", filled, *PLAIN, "--json").json
    assert (summary["texts"], summary["labelled"]) == (15, 4)


def test_none_applies_is_learnt_predicted_and_scored(cli, tmp_path):
    saved = tmp_path / "saved"
    fitted = cli("fit", "--dataset", coded(tmp_path / "a.csv", 30), *PLAIN, "--save", saved, "--json")
    assert (list(fitted.json["classes"]), fitted.json["labelled"]) == (sorted(TOPICS), 120)
    assert "single example" not in fitted.err
    new = coded(tmp_path / "b.csv", 10, seed=1)
    assert [row["predicted_label"] for row in records(cli("predict", "--classifier", saved, "--input", new))[30:]] == [
        "[]"
    ] * 10
    scored = cli("evaluate", "--classifier", saved, "--input", new, "--json").json
    assert (scored["rows"], scored["accuracy"]["mean"] > 0.8) == (40, True)
    assert tuner.load_classifier(saved).predict(["hello thanks", ""], abstain=0.05).tolist() == [[], None]


def test_the_estimator_learns_it_from_empty_lists_and_rows_of_zeros(tmp_path):
    frame = pd.read_csv(coded(tmp_path / "a.csv", 20))
    marks = frame[sorted(TOPICS)].to_numpy()
    lists = [np.array(sorted(TOPICS))[row == 1].tolist() for row in marks]
    new = ["hello cheers", "goal referee stadium"]
    assert tuner.ShortTextClassifier("none").fit(frame["text"], marks).predict(new).tolist() == [[0, 0, 0], [0, 0, 1]]
    model = tuner.ShortTextClassifier("none").fit(frame["text"], lists)
    assert (model.predict(new).tolist(), model.score(new, [[], ["money"]])) == ([[], ["sport"]], 0.5)


def test_an_audit_of_class_columns_comes_back_with_its_edit(cli, tmp_path):
    dataset = coded(tmp_path / "a.csv", 10)
    rows = records(cli("audit", "--dataset", dataset, *PLAIN))
    assert list(rows[0]) == ["text", "label", "likelier_label", "doubt"]
    next(row for row in rows if row["label"] == "[]")["label"] = "sport|money"
    sheet = write_csv(tmp_path / "b.csv", [row.values() for row in rows], list(rows[0]))
    summary = cli("fit", "--dataset", dataset, "--labels", sheet, *PLAIN, "--json").json
    assert (summary["labelled"], summary["classes"]) == (40, {"health": 10, "money": 11, "sport": 11})


def test_a_search_and_its_final_need_no_flag(cli, tmp_path, monkeypatch, without_mlflow):
    monkeypatch.chdir(tmp_path)
    quick = ("--seeds", 2, "--local", "--json")
    assert cli("search", "--dataset", coded(Path("a.csv"), 30), *PLAIN, "--trials", 1, *quick).json["winner"]
    assert cli("export", "--name", "a", "-o", "best.yaml").code == 0
    assert Config.read(Path("best.yaml")).dataset.load().label_sets
    final = cli("final", "--config", "best.yaml", *quick).json
    assert final["accuracy"]["mean"] > 0.8  # a fourth of the texts have no class


def test_a_search_from_before_titles_were_read_goes_on_without_them(cli, tmp_path, monkeypatch, without_mlflow):
    monkeypatch.chdir(tmp_path)
    write_csv(Path("a.csv"), [("Re: news", text, label) for text, label in made_up_rows(10)], HEADER)
    flags = ("--dataset", "a.csv", *PLAIN, "--model", "ridge", "--seeds", 2, "--local", "--json")
    with monkeypatch.context() as earlier:
        earlier.setattr(Dataset, "_with_layouts", None)
        assert cli("search", *flags, "--trials", 1).code == 0
    assert "layouts" not in Path("runs/a/journal.jsonl").read_text()
    assert cli("search", *flags, "--trials", 2).json["budget"] == 2
    assert cli("export", "--name", "a", "-o", "best.yaml").code == 0
    assert "Re: news" not in json.dumps(Config.read(Path("best.yaml")).dataset.load().texts)
