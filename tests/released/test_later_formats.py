"""What each format from 2 on stored still opens, resumes and answers. See write_format_*.py."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.released.comparing import as_today, shaped_like, trained_seeds, without_intervals
from tests.released.write_format_2 import ABLATE, FINAL, SEARCH
from tests.released.write_format_3 import ASKED
from tuner.store.searches import Search

FORMATS = sorted(int(folder.name.removeprefix("format-")) for folder in Path(__file__).parent.glob("format-*"))


def since(first):
    return pytest.mark.parametrize("stored", [number for number in FORMATS if number >= first], indirect=True)


@pytest.fixture
def stored(request, without_mlflow, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "copy"))
    return request.param


def assert_stored_answers(cli, name):
    assert cli("predict", "--classifier", name, *ASKED, "-o", "now.jsonl").code == 0
    then, now = (map(json.loads, Path(file).read_text().splitlines()) for file in (f"{name}.jsonl", "now.jsonl"))
    assert list(now) == [pytest.approx(row, abs=2e-3) for row in then]


@since(2)
def test_each_command_gives_its_stored_answer_and_trains_nothing_again(cli, stored):
    before = trained_seeds()
    words = {"search": (*SEARCH, "--local"), "export": ("--name", "news"), "final": (*FINAL, "--local")}
    words["final"] += ("--save", "again")
    words["ablate"] = (*ABLATE, "--local")
    for command, answer in json.loads(Path("answers.json").read_text()).items():
        answer = as_today(answer if stored > 3 else without_intervals(answer))
        assert shaped_like(answer, cli(command, *words[command], "--json").json) == answer, command
    assert trained_seeds() == before


@since(2)
def test_a_search_extends_by_one_trial_and_keeps_the_others(cli, stored):
    folder = Path("runs", "news")
    journal, earlier = (folder / "journal.jsonl").read_bytes(), Search(folder).trials()
    assert cli("search", *SEARCH, "--trials", 2, "--local", "--json").json["budget"] == 2
    now = {trial.name: trial.seeds for trial in Search(folder).trials()}
    assert [now.pop(trial.name) for trial in earlier] == [trial.seeds for trial in earlier]
    assert list(now) == ["propagate-001"]
    assert (folder / "journal.jsonl").read_bytes().startswith(journal)


@since(2)
@pytest.mark.parametrize(("command", "flags"), [("final", FINAL), ("ablate", ABLATE)])
def test_an_interrupted_evaluation_runs_only_its_missing_seed(cli, stored, command, flags):
    answer = json.loads(Path("answers.json").read_text())[command]
    path = Path("runs", answer["record"], "journal.jsonl")
    header, lost, *kept, _summary = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *kept]))
    assert cli(command, *flags, "--local", "--json").json["record"] == answer["record"]
    *same, again, _summary = path.read_text().splitlines(keepends=True)
    assert same == [header, *kept]
    lost, again = json.loads(lost), json.loads(again)
    assert (again["arm"], again["seed"]) == (lost["arm"], lost["seed"])
    assert again["validation"]["log_loss"] == pytest.approx(lost["validation"]["log_loss"], abs=0.02)


@since(2)
def test_the_classifier_gives_its_stored_answers(stored):
    with Path("labelled.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    classifier, texts = tuner.load_classifier("classifier"), [row["text"] for row in rows]
    assert classifier.predict(texts).tolist() == [row["predicted_label"] for row in rows]
    confidences = [float(row["confidence"]) for row in rows]
    assert classifier.predict_proba(texts).max(axis=1) == pytest.approx(confidences, abs=1e-3)


@since(3)
@pytest.mark.parametrize("name", ["fitted", "several"])
def test_a_classifier_of_fit_ranks_and_abstains_as_it_did(cli, stored, name):
    assert_stored_answers(cli, name)


@since(5)
def test_a_student_ranks_and_abstains_as_it_did(cli, stored):
    assert_stored_answers(cli, "student")


@since(5)
def test_a_classifier_with_inner_layers_and_a_head_answers_as_it_did(stored):
    classifier = tuner.load_classifier("probed")
    assert classifier.head and "encoder-layer" in {view.name for view in classifier.views.values()}
    answers = json.loads(Path("probed.json").read_text())
    assert classifier.predict_proba(list(answers)).tolist() == [
        pytest.approx(row, abs=2e-3) for row in answers.values()
    ]


@pytest.mark.parametrize("stored", [1, 2], indirect=True)
def test_an_earlier_classifier_says_that_it_cannot_abstain(cli, stored):
    folder = "classifiers/propagate" if stored == 1 else "classifier"
    result = cli("predict", "--classifier", folder, "--input", "new.csv", "--abstain", 0.05)
    assert (result.code, "cannot abstain" in result.err) == (2, True)
