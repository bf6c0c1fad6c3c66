"""A blend's search, config, final and classifier of format 2 still open and answer. See write_format_2.py."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.released.test_format_1 import shaped_like
from tests.released.write_format_2 import FINAL, SEARCH

STORED = Path(__file__).with_name("format-2")


def test_each_command_gives_its_stored_answer(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    words = {"search": (*SEARCH, "--local"), "export": ("--name", "news"), "final": (*FINAL, "--local")}
    for command, answer in json.loads(Path("answers.json").read_text()).items():
        assert shaped_like(answer, cli(command, *words[command], "--json").json) == answer, command


def test_the_classifier_gives_its_stored_answers():
    with (STORED / "labelled.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    classifier, texts = tuner.load_classifier(STORED / "classifier"), [row["text"] for row in rows]
    assert classifier.predict(texts).tolist() == [row["predicted_label"] for row in rows]
    confidences = [float(row["confidence"]) for row in rows]
    assert classifier.predict_proba(texts).max(axis=1) == pytest.approx(confidences, abs=1e-3)
