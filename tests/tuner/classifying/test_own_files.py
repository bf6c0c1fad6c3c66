"""From a user's file to labels, through the commands. The files in tests/data are model-written and model-labelled."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import tuner
from benchmarks.networks import network_families
from graphs.data.reading.corpora import read_corpus
from graphs.views.requirements import language_notice
from tests.graphs.helpers import choose_views
from tests.support import made_up_rows, write_csv

DATA = Path(__file__).parents[2] / "data"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def rows_with(**sizes):
    rows = made_up_rows(max(sizes.values()))
    return [row for label, size in sizes.items() for row in [row for row in rows if row[1] == label][:size]]


@pytest.mark.parametrize("model", network_families())
@pytest.mark.parametrize("sizes", [(20, 20, 20), (200, 30, 5)], ids=["60 rows", "imbalanced"])
def test_small_and_imbalanced_files_give_a_classifier_that_knows_every_class(
    quick_final, workdir, tmp_path, model, sizes
):
    rows = rows_with(sport=sizes[0], money=sizes[1], health=sizes[2])
    dataset = write_csv(tmp_path / "few.csv", rows)
    result = quick_final(dataset, "--save", tmp_path / "out", workdir=workdir, model=model, max_steps=100)
    assert result.code == 0, result.err
    classifier = tuner.load_classifier(tmp_path / "out")
    texts, labels = zip(*rows, strict=True)
    assert (classifier.predict(texts) == labels).mean() > 0.8
    # A class of five may seldom come first, but its texts must rank above the others.
    for label, probabilities in zip(classifier.classes_, classifier.predict_proba(texts).T, strict=True):
        assert roc_auc_score([truth == label for truth in labels], probabilities) > 0.75


@pytest.mark.parametrize("command", [("search",), ("final", "--model", "shine")])
def test_a_class_that_is_too_small_is_refused_by_name(cli, tmp_path, command):
    dataset = write_csv(tmp_path / "few.csv", rows_with(sport=20, money=20, health=2))
    result = cli(*command, "--dataset", dataset, "--workdir", tmp_path / "runs", "--local")
    assert result.code == 2
    assert "'health' has 2" in result.err
    assert "Label more" in result.err
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("language", ["spanish", "chinese"])
def test_other_languages_are_told_of_the_flags_until_they_use_them(cli, english, language):
    flags = ("--dataset", DATA / f"{language}.csv", "--model", "shine", "--encoder", "none")
    assert f"--encoder {MULTILINGUAL} --no-english-resources" in cli("prepare", *flags).err
    advised = cli("prepare", *flags, "--no-english-resources")
    assert advised.code == 0
    assert "English" not in advised.err


def test_the_default_encoder_alone_earns_the_notice_and_english_never_does():
    encoder_only = choose_views(pos_graph=False, entity_graph=False)
    assert language_notice(read_corpus(DATA / "chinese.csv").texts, [encoder_only])
    assert not language_notice([text for text, _ in made_up_rows()], [choose_views()])


@pytest.mark.parametrize("language", ["spanish", "chinese"])
def test_a_multilingual_encoder_learns_other_languages(quick_final, workdir, pretrained, tmp_path, language):
    dataset = DATA / f"{language}.csv"
    flags = ("--no-english-resources", "--test-size", 0.5, "--save", tmp_path / "out", "--json")
    summary = quick_final(dataset, *flags, workdir=workdir, encoder=pretrained(MULTILINGUAL)).json
    assert summary["accuracy"]["mean"] > 0.5  # of 4 classes
    texts, labels = pd.read_csv(dataset).to_numpy().T
    assert (tuner.load_classifier(tmp_path / "out").predict(texts) == labels).mean() > 0.7
