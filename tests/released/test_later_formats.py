"""The searches, configs, finals and classifiers of formats 2 and 3 still open and answer. See write_format_*.py."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.released.test_format_1 import shaped_like, without_intervals
from tests.released.write_format_2 import FINAL, SEARCH
from tests.released.write_format_3 import ASKED


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "copy"))
    return request.param


@pytest.mark.parametrize("stored", [2, 3], indirect=True)
def test_each_command_gives_its_stored_answer(cli, stored):
    words = {"search": (*SEARCH, "--local"), "export": ("--name", "news"), "final": (*FINAL, "--local")}
    words["final"] += ("--save", "again")
    for command, answer in json.loads(Path("answers.json").read_text()).items():
        answer = answer if stored > 2 else without_intervals(answer)
        assert shaped_like(answer, cli(command, *words[command], "--json").json) == answer, command


@pytest.mark.parametrize("stored", [2, 3], indirect=True)
def test_the_classifier_gives_its_stored_answers(stored):
    with Path("labelled.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    classifier, texts = tuner.load_classifier("classifier"), [row["text"] for row in rows]
    assert classifier.predict(texts).tolist() == [row["predicted_label"] for row in rows]
    confidences = [float(row["confidence"]) for row in rows]
    assert classifier.predict_proba(texts).max(axis=1) == pytest.approx(confidences, abs=1e-3)


@pytest.mark.parametrize("stored", [3], indirect=True)
@pytest.mark.parametrize("name", ["fitted", "several"])
def test_a_classifier_of_fit_ranks_and_abstains_as_it_did(cli, stored, name):
    assert cli("predict", "--classifier", name, *ASKED, "-o", "now.jsonl").code == 0
    then, now = (map(json.loads, Path(file).read_text().splitlines()) for file in (f"{name}.jsonl", "now.jsonl"))
    assert list(now) == [pytest.approx(row, abs=2e-3) for row in then]


@pytest.mark.parametrize("stored", [1, 2], indirect=True)
def test_an_earlier_classifier_says_that_it_cannot_abstain(cli, stored):
    folder = "classifiers/propagate" if stored == 1 else "classifier"
    result = cli("predict", "--classifier", folder, "--input", "new.csv", "--abstain", 0.05)
    assert (result.code, "cannot abstain" in result.err) == (2, True)
