"""Flipped bits, and outputs that would replace what cannot be made again."""

import json
import os
import random
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

import tuner
from graphs.support import InputError, write_text
from tests.support import made_up_rows, write_csv
from tuner.experiment.config import Config
from tuner.store.evaluations import Evaluation
from tuner.store.journal import Journal


def flips(paths, count=500):
    """Flip one bit of one file at a time. The first and last bytes, where formats keep their structure, get more."""
    rng = random.Random(0)
    for _ in range(count):
        whole = (path := rng.choice(paths)).read_bytes()
        place = (
            rng.randrange(len(whole))
            if rng.random() < 0.7
            else rng.randrange(-min(60, len(whole)), min(60, len(whole)))
        )
        changed = bytearray(whole)
        changed[place] ^= 1 << rng.randrange(8)
        path.write_bytes(changed)
        yield
        path.write_bytes(whole)


def refusals(paths, read):
    """How many flips are refused. Any other must change nothing."""
    expected, refused = read(), 0
    for _ in flips(paths):
        try:
            np.testing.assert_equal(read(), expected)
        except InputError:
            refused += 1
    return refused


@pytest.fixture
def copy(finished, without_mlflow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(finished.workdir, "runs")
    shutil.copy(finished.config, "best.yaml")
    return Path("runs", finished.final["record"])


def test_no_flipped_bit_changes_a_journal_or_a_prediction(copy):
    journals = [Path("runs/news/journal.jsonl"), copy / "journal.jsonl"]
    assert refusals(journals, lambda: json.dumps([Journal(path.parent).read() for path in journals])) == 500
    record, names = Evaluation(copy), {line["arm"] for line in Journal(copy).read() if "arm" in line}
    assert (
        refusals(
            sorted(copy.glob("*.npz")), lambda: [vars(p) for name in sorted(names) for p in record.predictions(name)]
        )
        == 500
    )


def test_no_flipped_bit_changes_a_classifier(cli, tmp_path):
    dataset = write_csv(tmp_path / "news.csv", made_up_rows(8))
    folder = tmp_path / "saved"
    assert cli("fit", "--dataset", dataset, "--encoder", "none", "--save", folder).code == 0
    files = sorted([*folder.rglob("*.*"), *[*folder.rglob("*.json")] * 3])
    assert refusals(files, lambda: tuner.load_classifier(folder).answer(["goal", "bank"], abstain=0.1)) > 480


def test_damaged_predictions_are_made_again(copy, cli, finished):
    for path in sorted(copy.glob("*-1001.npz")):
        path.write_bytes(path.read_bytes()[:50])
    again = cli("final", "--config", "best.yaml", "--seeds", 3, "--local", "--json")
    assert "is damaged, so that seed is run again" in again.err
    assert (
        again.json["accuracy"] == finished.final["accuracy"] and again.json["baselines"] == finished.final["baselines"]
    )


@pytest.mark.parametrize("target", ["dataset", "space", "journal", "predictions", "config", "mlflow.db"])
def test_no_output_replaces_an_input_or_a_record(copy, cli, finished, target):
    real = {
        "dataset": finished.dataset,
        "space": finished.space,
        "journal": copy / "journal.jsonl",
        "predictions": next(copy.glob("*.npz")),
        "config": Path("best.yaml"),
        "mlflow.db": Path("runs/mlflow.db"),
    }[target]
    (link := Path("innocent.csv")).symlink_to(real)
    before, other = real.read_bytes(), write_csv(Path("other.csv"), made_up_rows(5))
    commands = [
        ("report", "--name", "news", "-o"),
        ("export", "--name", "news", "--trials"),
        ("ablate", "--config", "best.yaml", "-o"),
        ("audit", "--dataset", other, "-o"),
        ("suggest", "--dataset", other, "-o"),
        *([] if target == "config" else [("export", "--name", "news", "-o")]),
    ]
    for command in commands:
        result = cli(*command, link)
        assert (result.code, "would be lost" in result.err, real.read_bytes() == before) == (2, True, True), command


def test_a_replaced_file_keeps_its_mode_and_its_link_and_a_pipe_is_written_into(tmp_path):
    (real := tmp_path / "real").touch(0o640)
    (link := tmp_path / "link").symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o640)
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "through")
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"through", True)
    os.close(reader)


def test_folders_named_like_a_keyword_are_not_taken_for_resources(copy, tmp_path, monkeypatch):
    for name in ("wordnet", "none"):
        Path(name).mkdir()
    monkeypatch.chdir("runs")
    params = Config.read(tmp_path / "best.yaml").params
    assert (params["entities"], params["encoder"]) == ("wordnet", "none")
