"""What commit 45a920b stored and offered still opens, resumes and answers. See write_format_1.py."""

import csv
import json
import shutil
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pytest

import tuner
from graphs.data.datasets import load_dataset
from graphs.views.encoder import DEFAULT_ENCODER
from model.registry import find_family, make_settings
from tests.released import surface
from tests.released.comparing import as_today, own_params, shaped_like, trained_seeds, without_intervals
from tuner.cli.flags import declare
from tuner.experiment.config import Config
from tuner.experiment.protocol import Protocol, Splitter
from tuner.store.searches import Search

STORED = Path(__file__).with_name("format-1")
SURFACE, ANSWERS = (json.loads((STORED / name).read_text()) for name in ("surface.json", "answers.json"))


@pytest.fixture
def copy(without_mlflow, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def journals():
    return {path: path.read_bytes() for path in Path("runs").rglob("journal.jsonl")}


def test_each_command_gives_its_released_answer_and_trains_nothing_again(copy, cli):
    before, trained = journals(), trained_seeds()
    commands = {name: words for name, words in surface.JSON_COMMANDS.items() if name != "predict"}
    commands["prepare"] = [*commands["prepare"], "--no-class-names"]  # or it would list their view as well
    found = {name: cli(*words, "--json").json for name, words in commands.items()}
    assert len(found["report"]["mlflow_run"]) == 32
    found["report"]["mlflow_run"] = ANSWERS["report"]["mlflow_run"]
    for name, answer in found.items():
        expected = as_today(without_intervals(ANSWERS[name]))
        assert shaped_like(expected, answer) == expected, name
        assert all(
            str(answer).count(key) >= str(ANSWERS[name]).count(key)
            for key in ("'ci95'", "'p'", "'verdict'", "'notices'")
        )
    assert all(content.startswith(before[path]) for path, content in journals().items())
    assert trained_seeds() == trained
    assert "Test scores of shine" in Path("runs/news/report.html").read_text(encoding="utf-8")
    assert cli("export", "--name", "news", "--model", "shine", "-o", "again.yaml").code == 0
    assert Config.read(Path("again.yaml")) == Config.read(Path("best.yaml"))


@pytest.mark.parametrize(("name", "flags", "trials"), [("half", [], 4), ("news", ["--trials", 7], 7)])
def test_a_search_resumes_or_extends_though_the_default_space_has_changed(copy, cli, monkeypatch, name, flags, trials):
    monkeypatch.setattr(find_family("shine"), "space", {"dropout": [0.1, 0.2]})
    assert "cannot be resumed" in cli(*surface.SEARCH, "--name", name, "--space", "demo").err
    path = Path("runs", name, "journal.jsonl")
    before, earlier = path.read_bytes(), Search(path.parent).trials()
    summary = cli(*surface.SEARCH, "--name", name, *flags, "--json").json
    assert summary["trials"]["complete"] + summary["trials"]["pruned"] == trials
    assert (summary["unfinished"], len(summary["best"])) == (0, 3)
    assert path.read_bytes().startswith(before)
    now = {trial.name: trial.seeds for trial in Search(path.parent).trials()}
    assert all(now[trial.name][: len(trial.seeds)] == trial.seeds for trial in earlier)
    # Both searches begin with the same default configs on the same seeds.
    for family, best in summary["best"].items():
        assert best["default"]["mean"] == pytest.approx(ANSWERS["search"]["best"][family]["default"]["mean"], abs=0.05)


@pytest.mark.parametrize("command", ["final", "ablate"])
def test_an_interrupted_evaluation_runs_only_its_missing_seed(copy, cli, command):
    path = Path("runs", ANSWERS[command]["record"], "journal.jsonl")
    header, lost, *kept, _summary = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *kept]))
    assert cli(*surface.JSON_COMMANDS[command], "--json").json["record"] == ANSWERS[command]["record"]
    *same, again, _summary = path.read_text().splitlines(keepends=True)
    assert same == [header, *kept]
    lost, again = json.loads(lost), json.loads(again)
    assert (again["arm"], again["seed"]) == (lost["arm"], lost["seed"])
    assert again["validation"]["log_loss"] == pytest.approx(lost["validation"]["log_loss"], abs=0.02)


def test_a_finished_final_still_gives_a_classifier(copy, cli):
    assert cli(*surface.FINAL, "--save", "saved").code == 0
    origin = json.loads(Path("saved/classifier.json").read_text())["origin"]
    assert origin["final"] == ANSWERS["final"]["record"]
    assert origin["steps"] == np.median([seed["steps"] for seed in ANSWERS["final"]["seeds"]])
    assert tuner.load_classifier("saved").predict(["goal referee match"]).tolist() == ["sport"]


def assert_released_labels(name, labels, confidences):
    with (STORED / "classifiers" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    # An empty text no longer gets a label.
    assert [label or "" for label in labels] == [row["text"] and row["predicted_label"] for row in rows]
    np.testing.assert_allclose(confidences, [float(row["confidence"]) for row in rows], atol=2e-3)


@pytest.mark.parametrize("name", surface.CLASSIFIERS)
def test_a_classifier_gives_the_same_labels(copy, cli, english, pretrained, name):
    if "none" not in surface.CLASSIFIERS[name]:
        pretrained(DEFAULT_ENCODER)
    flags = ("--classifier", f"classifiers/{name}", "--input", "new.csv", "-o", "labelled.csv", "--json")
    summary = cli("predict", *flags).json
    assert summary.keys() >= ANSWERS["predict"].keys()
    with Path("labelled.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["text", "label", "predicted_label", "confidence"]
    assert_released_labels(name, [row[2] for row in rows], [float(row[3]) for row in rows])


def test_a_logged_model_loads(copy, english):
    import mlflow

    shutil.copytree("classifiers/shine", "logged/data/shine")
    shutil.copy("MLmodel", "logged")
    with Path("new.csv").open() as file:
        found = mlflow.pyfunc.load_model("logged").predict([row["text"] for row in csv.DictReader(file)])
    assert_released_labels("shine", found["predicted_label"], found["confidence"])


@pytest.mark.parametrize("name", SURFACE["cuts"])
def test_the_same_rows_are_cut_and_drawn(copy, benchmark, name):
    corpus = benchmark(name) if name in surface.BENCHMARKS else load_dataset(name)
    splitter = Splitter(corpus, Protocol(cut="rows"))
    final = splitter.final_splits(2)[1]
    assert SURFACE["cuts"][name] == {
        "fingerprint": corpus.fingerprint,
        "development": surface.rows_digest(splitter.development_rows()),
        "search": surface.split_digest(splitter.search_splits()[1]),
        "final": surface.split_digest(final),
        "test": surface.rows_digest(final.test),
    }


@pytest.mark.parametrize("family", SURFACE["defaults"])
def test_a_config_that_names_no_parameter_means_the_same(family):
    released = SURFACE["defaults"][family]
    assert make_settings(family, {}).model_dump().items() >= own_params(family, released).items()
    assert make_settings(family, released) == make_settings(family, {})


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_no_flag_is_gone(command):
    released = set(SURFACE["flags"][command])
    if command == "predict":
        released.remove("--save")  # its help only spoke of this flag of `final`
    assert {"-h", *declare(ArgumentParser(), command)} >= released


def test_no_name_is_gone():
    assert set(tuner.__all__) >= set(SURFACE["names"])
    assert all(getattr(tuner, name) for name in tuner.__all__)


@pytest.mark.parametrize(
    ("error", "code"), [(KeyboardInterrupt(), 130), (OSError("gone"), 1), (PermissionError(13, "Denied", "runs"), 2)]
)
def test_exit_codes(copy, cli, monkeypatch, error, code):
    def fail(*_):
        raise error

    assert cli("status").code == 0
    monkeypatch.setattr(Search, "trials", fail)
    result = cli("status")
    assert (result.code, result.out, "Traceback" in result.err) == (code, "", False)
