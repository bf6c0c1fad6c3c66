import csv
import json
import re
import shutil
import statistics

import pandas as pd
import pytest

import tuner
from graphs.support import InputError
from model.calibration import fit_temperature
from tests.support import made_up_rows, write_csv
from tuner.reporting.final_table import final_notes
from tuner.store.evaluations import Evaluation


def record_of(folder):
    return json.loads((folder / "classifier.json").read_text())


def model_uri(result):
    return re.search(r"models:/\S+", result.err)[0]


def test_the_refit_takes_every_label_the_median_steps_and_the_validation_temperature(saved):
    record, summary = record_of(saved.classifier), saved.result.json
    seeds = Evaluation(saved.folder / "runs" / summary["record"]).predictions("config")
    assert sum(record["classes"].values()) == 150
    assert record["origin"]["steps"] == statistics.median(seed["steps"] for seed in summary["seeds"])
    assert record["temperature"] == fit_temperature([s.validation for s in seeds], [s.validation_labels for s in seeds])
    assert str(saved.folder) not in json.dumps(record)


def test_a_benchmark_gives_one_draw(cli, workdir, tmp_path):
    flags = ("--model", "propagate", "--encoder", "none", "--labels-per-class", 3, "--seeds", 1, "--local")
    result = cli("final", "--dataset", "demo", *flags, "--workdir", workdir, "--save", tmp_path / "saved")
    assert result.code == 0, result.err
    assert set(record_of(tmp_path / "saved")["classes"].values()) == {6}


def test_predictions_cover_the_unlabelled_rows_of_all_files_with_their_columns(saved):
    with (saved.folder / "rest.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "story", "label", "channel", "predicted_label", "confidence"]
    assert [row[0] for row in rows[:-1]] == [f"T{index}" for index in range(150, 180)]
    assert rows[-1][:5] == ["", "goal referee stadium", "", "web", "sport"]
    assert sum(row[4] == label for row, (_, label) in zip(rows, saved.rows[150:], strict=False)) > 22
    again = tuner.load_classifier(saved.classifier).predict([row[1] for row in rows])
    assert [row[4] for row in rows] == again.tolist()


def test_mlflow_holds_the_same_classifier_on_the_run_of_the_final(saved, quick_final, monkeypatch):
    import mlflow

    again = quick_final(saved.dataset, *saved.flags, "--save", saved.classifier)
    assert model_uri(again) == model_uri(saved.result)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{saved.folder / 'runs' / 'mlflow.db'}")
    client = mlflow.MlflowClient()
    run = client.get_run(client.get_logged_model(model_uri(again).removeprefix("models:/")).source_run_id)
    assert run.data.tags["kind"] == "final"
    assert len(run.outputs.model_outputs) == 1

    texts = [text for text, _ in made_up_rows(5, seed=2)] + [""]
    classifier = tuner.load_classifier(saved.classifier)
    for uri in (model_uri(again), f"runs:/{run.info.run_id}/classifier"):
        model = mlflow.pyfunc.load_model(uri)
        for form in (texts, {"story": texts}, pd.DataFrame({"id": 1, "story": texts})):
            found = model.predict(form)
            assert found["predicted_label"].tolist() == classifier.predict(texts).tolist()
            assert found["confidence"].tolist() == pytest.approx(classifier.predict_proba(texts).max(axis=1), abs=1e-4)


def test_the_classifier_is_kept_when_mlflow_fails(saved, quick_final, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the bucket is gone")

    monkeypatch.setattr("tuner.classifying.pyfunc.log_classifier", fail)
    result = quick_final(saved.dataset, *saved.flags, "--save", tmp_path / "kept")
    assert result.code == 0
    assert "not in MLflow (the bucket is gone)" in result.err
    assert record_of(tmp_path / "kept") == record_of(saved.classifier)


@pytest.mark.parametrize(("job_code", "results_arrive", "code"), [(0, True, 0), (0, False, 1), (2, True, 2)])
def test_after_a_final_on_a_cluster_the_classifier_is_made_here(
    saved, quick_final, tmp_path, monkeypatch, job_code, results_arrive, code
):
    sent = {}

    def run_remotely(cluster, call, files, workspace, record):
        sent.update(call["arguments"])
        if results_arrive:
            shutil.copytree(saved.folder / "runs" / record, workspace.workdir / record)
        if job_code:
            raise InputError("The head refused it.")
        return saved.result.json

    monkeypatch.setattr("tuner.api.placement.find_cluster", lambda path: "a cluster")
    monkeypatch.setattr("tuner.api.placement.run_remotely", run_remotely)
    dataset = tmp_path / "news.csv"
    shutil.copy(saved.dataset, dataset)
    outputs = ("--save", tmp_path / "here", f"--predictions={tmp_path / 'here.csv'}")
    result = quick_final(dataset, "--cluster", "cluster.yaml", *outputs, *saved.flags)
    assert result.code == code, result.err
    assert (sent["text_column"], sent["unlabelled"]) == (["story"], [str(saved.folder / "more.csv")])
    assert not sent.keys() & {"save", "predictions", "cluster", "workdir"}
    if code:
        assert not (tmp_path / "here").exists()
    else:
        here, there = record_of(tmp_path / "here"), record_of(saved.classifier)
        for record in (here, there):  # these tell where the training file was
            del record["origin"]["files"], record["digest"]
        assert here == there
        assert (tmp_path / "here.csv").read_text() == (saved.folder / "rest.csv").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save", "papers"], "'thesis.tex', which is no part of a classifier"),
        (["--save", "used"], "'labelled.csv', which is no part of a classifier"),
        (["--save", "."], "new folder inside it"),
        (["--save", "runs"], "for the classifier alone"),
        (["--save", "news.csv"], "is a file"),
        (["--save", "news.csv/classifier"], "not a folder that you may write to"),
        (["--save", "new", "--predictions", "new/rest.csv"], "for the classifier alone"),
        (["--predictions", "news.csv"], "also an input"),
        (["--predictions", "papers"], "it is a folder"),
        (["--predictions", "rest.cvs"], "Did you mean '.csv'"),
    ],
)
def test_bad_destinations_are_refused_before_any_work(saved, quick_final, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(saved.dataset, "news.csv")
    shutil.copytree(saved.classifier, "used")
    (tmp_path / "papers").mkdir()
    for name in ("papers/thesis.tex", "used/labelled.csv"):
        (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    result = quick_final(tmp_path / "news.csv", "--text-column", "story", *flags)
    assert (result.code, sorted(tmp_path.rglob("*"))) == (2, before)
    assert message in result.err


def test_predictions_need_unlabelled_rows(quick_final, tmp_path):
    result = quick_final(write_csv(tmp_path / "all.csv", made_up_rows(5)), "--predictions", tmp_path / "rest.csv")
    assert result.code == 2
    assert "nothing to label" in result.err


def test_final_says_which_model_each_figure_describes(saved):
    summary = saved.result.json
    sizes, refit = summary["sizes"], summary["saved"]
    assert (refit["labels"], refit["estimated_with"]) == (150, sizes["train"] + sizes["validation"])
    low, high = refit["estimate"]["accuracy"]["ci95"]
    texts, labels = zip(*made_up_rows(200, seed=5), strict=True)
    assert low < (tuner.load_classifier(saved.classifier).predict(texts) == labels).mean() < high
    notes = " ".join(final_notes(summary))
    assert f"each learnt from {sizes['train']} labels. The classifier learns from 150" in notes
    best = max(summary["baselines"], key=lambda name: summary["baselines"][name]["accuracy"]["mean"])
    assert f"the best untuned result here ({best})" in notes
