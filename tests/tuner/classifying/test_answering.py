"""`evaluate`, and what `predict` can be asked, from the command line and through MLflow."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import tuner
from tests.support import TOPICS, made_up_rows, write_csv
from tuner.classifying.pyfunc import save_model

ROWS, NEW = made_up_rows(40), made_up_rows(40, seed=1)
PLAIN = ("--encoder", "none")


def records(result):
    assert result.code == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


@pytest.fixture(scope="module")
def fitted(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    write_csv(folder / "new.csv", NEW)
    dataset = write_csv(
        folder / "news.csv", [(text, label if row < 90 else "") for row, (text, label) in enumerate(ROWS)]
    )
    (folder / "fit.json").write_text(cli("fit", "--dataset", dataset, *PLAIN, "--save", folder / "saved", "--json").out)
    return folder


def test_the_estimate_holds_the_accuracy_on_new_texts(cli, fitted):
    summary = json.loads((fitted / "fit.json").read_text())
    assert (summary["texts"], summary["labelled"], sum(summary["classes"].values())) == (120, 90, 90)
    assert sum(member["weight"] for member in summary["members"]) == pytest.approx(1, abs=1e-3)
    scored = cli("evaluate", "--classifier", fitted / "saved", "--input", fitted / "new.csv", "--json").json
    labels = tuner.load_classifier(fitted / "saved").predict([text for text, _ in NEW])
    assert scored["accuracy"]["mean"] == np.mean(labels == [label for _, label in NEW]) > 0.8
    low, high = summary["estimate"]["accuracy"]["ci95"]
    assert low < scored["accuracy"]["mean"] < high
    assert sum(each["rows"] for each in scored["confusions"]) == round(120 * (1 - scored["accuracy"]["mean"]))
    assert (scored["in_training"], scored["classes"]["sport"]["rows"], scored["coverage"][0]["coverage"]) == (0, 40, 1)
    assert scored["coverage"][-1]["accuracy"] > scored["coverage"][0]["accuracy"]


def test_evaluate_warns_of_training_texts_and_of_unknown_labels(cli, fitted, tmp_path):
    source = write_csv(tmp_path / "a.csv", [(ROWS[0][0].upper(), ROWS[0][1].upper()), ("rain", "weather"), ("x", "")])
    result = cli("evaluate", "--classifier", fitted / "saved", "--input", source)
    assert "1 of these 2 texts were in training" in result.err and "'weather', so they count as mistakes" in result.err
    assert "accuracy 50.0%" in result.out


def test_top_and_min_confidence(cli, fitted):
    flags = ("--classifier", fitted / "saved", "--input", fitted / "new.csv")
    plain, rows = records(cli("predict", *flags)), records(cli("predict", *flags, "--top", 3, "--min-confidence", 0.8))
    assert list(plain[0]) == ["text", "label", "predicted_label", "confidence"]
    for before, row in zip(plain, rows, strict=True):
        sure = [float(row[key]) for key in ("confidence", "top_2_confidence", "top_3_confidence")]
        assert sure == sorted(sure, reverse=True) and sum(sure) == pytest.approx(1, abs=1e-3)
        assert {before["predicted_label"], row["top_2_label"], row["top_3_label"]} == set(TOPICS)
        assert row["predicted_label"] == (before["predicted_label"] if sure[0] >= 0.8 else "")
    assert 0 < sum(not row["predicted_label"] for row in rows) < 60


@pytest.mark.parametrize("source", ["fit", "final"])
def test_abstaining_refuses_strangers_and_about_its_share_of_the_rest(fitted, saved, source):
    classifier = tuner.load_classifier(fitted / "saved" if source == "fit" else saved.classifier)
    texts = [text for text, _ in made_up_rows(200, seed=3)]
    assert np.mean([label is None for label in classifier.predict(texts, abstain=0.2)]) == pytest.approx(0.2, abs=0.08)
    found = classifier.answer(["the new big report says today", "", "goal referee stadium"], abstain=0.2)
    assert found["predicted_label"] == [None, None, "sport"] and found["novelty"][1] == 1


def test_several_labels(cli, tmp_path):
    def rows(seed):
        pairs = zip(made_up_rows(40, seed), made_up_rows(40, seed + 1), strict=True)
        return [(f"{a} {b}", f"{x}; {y}") if row % 2 else (a, x) for row, ((a, x), (b, y)) in enumerate(pairs)]

    dataset, new, folder = (
        write_csv(tmp_path / "a.csv", rows(0)),
        write_csv(tmp_path / "b.csv", rows(2)),
        tmp_path / "saved",
    )
    summary = cli("fit", "--dataset", dataset, *PLAIN, "--multi-label", ";", "--save", folder, "--json").json
    scored = cli("evaluate", "--classifier", folder, "--input", new, "--json").json
    assert list(summary["classes"]) == sorted(TOPICS)
    assert scored["micro_f1"]["mean"] == pytest.approx(summary["estimate"]["micro_f1"]["mean"], abs=0.06)
    source = write_csv(tmp_path / "c.csv", [("goal referee stadium bank loan profit",), ("doctor nurse",)], ["text"])
    found = records(cli("predict", "--classifier", folder, "--input", source))
    assert [row["predicted_label"] for row in found] == ["money;sport", "health"]
    refusal = cli("fit", "--dataset", dataset, "--multi-label", ";", "--model", "shine")
    assert refusal.code == 2 and "shine gives each text one label" in refusal.err


def test_mlflow_takes_the_folder_and_a_model_with_its_own_code(fitted, tmp_path):
    import mlflow

    save_model(fitted / "saved", tmp_path / "model")
    assert "shorttune" not in (tmp_path / "model" / "requirements.txt").read_text()
    assert (tmp_path / "model" / "code" / "tuner" / "classifying" / "pyfunc.py").exists()
    for folder in (fitted / "saved", tmp_path / "model"):
        model = mlflow.pyfunc.load_model(str(folder))
        assert model.metadata.signature.outputs.input_names() == ["predicted_label", "confidence"]
        found = model.predict([{"text": "goal referee"}, {"text": ""}], params={"abstain": 0.1, "top": 2})
        assert found["predicted_label"].tolist() == ["sport", None]
        assert list(found)[2:] == ["top_2_label", "top_2_confidence", "novelty"]
    sys.path[:] = [path for path in sys.path if not path.startswith(str(tmp_path))]


def test_mlflows_server_takes_each_form_of_request(fitted):
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    model, rows = mlflow.pyfunc.load_model(str(fitted / "saved")), [{"text": "goal referee"}, {"text": "bank loan"}]
    texts = [row["text"] for row in rows]
    split = {"columns": ["text"], "data": [[text] for text in texts]}
    for body in (
        {"inputs": rows},
        {"inputs": texts},
        {"inputs": {"text": texts}},
        {"instances": rows},
        {"dataframe_split": split},
        {"dataframe_records": rows},
    ):
        answer = invocations(
            json.dumps(body | {"params": {"top": 2}}), "application/json", model, model.metadata.get_input_schema()
        )
        assert [row["predicted_label"] for row in json.loads(answer.response)["predictions"]] == ["sport", "money"], (
            body
        )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit --dataset one.csv", "only one class"),
        ("fit --dataset news.csv --save .", "new folder inside it"),
        ("fit --dataset news.csv --multi-label=", "what stands between"),
        ("evaluate --classifier saved --input one.csv", "knows none of these labels"),
        ("evaluate --classifier saved --input new.csv --multi-label ,", "gives each text one label"),
        ("predict --classifier saved --input new.csv --top 4", "between 1 and the 3 classes"),
        ("predict --classifier saved --input new.csv --abstain 5", "such as 0.05"),
        ("predict --classifier saved --input new.csv --min-confidence 80", "between 0 and 1"),
        ("predict --classifier saved --input new.csv -o news.csv", "learnt from it"),
        ("predict --classifier saved --input new.csv -o saved/classifier.json", "part of a saved classifier"),
        ("predict --classifier old --input new.csv --abstain 0.1", "saved by an earlier release"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(cli, fitted, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "copy"))
    shutil.copytree(Path(__file__).parents[2] / "released/format-1/classifiers/shine", "old")
    write_csv(Path("one.csv"), [("rain", "weather"), ("snow", "weather")])
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = cli(*words.split(), *(PLAIN if words.startswith("fit") else ()))
    assert (result.code, result.out) == (2, "") and message in result.err
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_the_text_column_is_remembered_and_the_training_file_is_kept_after_an_edit(cli, tmp_path):
    rows = [(text, "no news", label, label) for text, label in made_up_rows(20)]
    dataset = write_csv(tmp_path / "a.csv", rows, ("Customer message", "note", "label", "gold"))
    saved = tmp_path / "saved"
    assert cli("fit", "--dataset", dataset, *PLAIN, "--save", saved).code == 0
    write_csv(dataset, rows, ("Customer message", "title", "label", "gold"))
    scored = cli("evaluate", "--classifier", saved, "--input", dataset, "--label-column", "gold", "--json").json
    assert scored["accuracy"]["mean"] > 0.85
    refused = cli(
        "predict", "--classifier", saved, "--input", write_csv(tmp_path / "b.csv", made_up_rows(2)), "-o", dataset
    )
    assert refused.code == 2 and "learnt from it" in refused.err
