"""Inner layers, n-grams and unlabelled texts, through `fit`, a search and a final."""

import shutil

import numpy as np
import pytest

import tuner
from graphs.resources import encoding
from tests.mock_hub import tiny_encoder
from tests.support import made_up_rows, misspelt_rows, rows_by_first_word, write_csv
from tuner import api
from tuner.selection import probing


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def encoder(tmp_path):
    return str(tiny_encoder(tmp_path / "encoder", layers=4))


@pytest.fixture
def encoded(monkeypatch):
    """Every text that goes through an encoder."""
    asked, encode = [], encoding._encode
    monkeypatch.setattr(
        encoding, "_encode", lambda encoder, texts, *rest: asked.extend(texts) or encode(encoder, texts, *rest)
    )
    return asked


def kinds(members):
    return {(each["params"]["text_vectors"], each["params"].get("encoder_pooling")) for each in members}


def test_a_layer_that_tells_the_classes_is_kept_and_costs_no_further_pass(tmp_path, encoder, encoded, cache):
    rows = rows_by_first_word(400, labelled=90)
    texts = [text for text, _ in rows]
    summary = api.fit(
        write_csv(tmp_path / "rows.csv", rows[:370]), encoder=encoder, class_names=False, save=tmp_path / "saved"
    )
    assert ("encoder-layer", "start") in kinds(summary["members"])
    assert sorted(text for text in encoded if text in texts) == sorted(texts[:370])
    sizes = [sum(len(np.load(path)["keys"]) for path in folder.glob("*.npz")) for folder in cache.glob("vectors-*")]
    assert set(sizes) == {90, 370}  # some layers are kept for the labelled texts alone

    classifier = tuner.load_classifier(tmp_path / "saved")
    encoded.clear()
    assert (
        np.mean(classifier.predict(texts[370:]) == [("match", "bank", "doctor")[row % 3] for row in range(370, 400)])
        > 0.8
    )
    assert encoded == texts[370:]


def test_many_like_encoders_do_not_crowd_out_a_layer_that_tells_the_classes(tmp_path, encoder):
    copies = [shutil.copytree(encoder, tmp_path / f"copy-{number}") for number in range(8)]
    space = tmp_path / "space.yaml"
    space.write_text(f"encoders: {[{'name': str(each)} for each in copies]}\nprobe: true\nblend: true\nridge: default")
    dataset = write_csv(tmp_path / "rows.csv", rows_by_first_word(120, labelled=90))
    assert ("encoder-layer", "start") in kinds(api.fit(dataset, space=space, class_names=False)["members"])


def test_a_curve_encodes_no_text_twice_whichever_layers_its_fits_keep(tmp_path, encoder, encoded, cache):
    rows = rows_by_first_word(200, labelled=90)
    api.fit(
        write_csv(tmp_path / "rows.csv", rows), encoder=encoder, class_names=False, curve=True, plot=tmp_path / "c.png"
    )
    assert sorted(encoded) == sorted(text for text, _ in rows)
    assert all(len(list(folder.glob("*.npz"))) == 2 for folder in cache.glob("vectors-*"))


def test_ngrams_are_kept_where_only_letters_tell_the_class(tmp_path):
    summary = api.fit(write_csv(tmp_path / "rows.csv", misspelt_rows(30)), encoder="none", class_names=False)
    assert summary["members"][0]["encoder"] == "hashed-ngrams"
    assert summary["estimate"]["accuracy"]["mean"] > 0.7


@pytest.mark.parametrize("labelled", [45, 150], ids=["all labels probe", "a sample probes"])
def test_choosing_layers_does_not_raise_the_estimate_for_labels_that_mean_nothing(
    tmp_path, encoder, monkeypatch, labelled
):
    monkeypatch.setattr(probing, "_MOST_TEXTS", 100)
    monkeypatch.setattr(probing, "_SAMPLE", 45)
    texts = [text for text, _ in made_up_rows(50)][:labelled]
    estimates = []
    for seed in range(8):
        labels = np.random.default_rng(seed).permutation(np.resize(["a", "b", "c"], labelled))
        path = write_csv(tmp_path / f"{seed}.csv", zip(texts, labels, strict=True))
        estimates.append(api.fit(path, encoder=encoder, class_names=False)["estimate"]["accuracy"]["mean"])
    assert np.mean(estimates) == pytest.approx(1 / 3, abs=0.06)


def test_the_saved_classifier_has_what_it_learnt_from_unlabelled_texts_and_the_estimate_has_not(tmp_path):
    rows = made_up_rows(300)
    marked = [(text, label, "train" if row < 30 else "test") for row, (text, label) in enumerate(rows)]
    path = write_csv(tmp_path / "rows.csv", marked, ("text", "label", "split"))
    learnt = api.fit(path, encoder="none", save=tmp_path / "saved")
    without = api.fit(path, encoder="none", params={"learn_unlabelled": False})
    assert (learnt["learnt_unlabelled"], without["learnt_unlabelled"]) == (True, False)
    assert learnt["estimate"] == without["estimate"]
    assert learnt["test"]["accuracy"]["mean"] > without["test"]["accuracy"]["mean"]
    classifier = tuner.load_classifier(tmp_path / "saved")
    texts, labels = zip(*rows[30:], strict=True)
    with_head = classifier.predict_proba(texts)
    assert np.mean(classifier.predict(texts) == labels) == pytest.approx(learnt["test"]["accuracy"]["mean"], abs=0.01)
    classifier.head = {}
    assert np.abs(classifier.predict_proba(texts) - with_head).max() > 0.05


def test_a_search_that_gains_from_a_larger_encoder_says_so_everywhere(tmp_path, cli, encoder):
    from mlflow import MlflowClient

    space = tmp_path / "space.yaml"
    # The larger one stands in for an encoder that knows the topics, and the random one knows none.
    space.write_text(f"encoders: [{{name: {encoder}}}]\nlarger: [{{name: none}}]\nblend: true\nridge: default\n")
    dataset = write_csv(tmp_path / "news.csv", made_up_rows(120))
    where = ("--workdir", tmp_path / "runs")
    flags = ("--dataset", dataset, "--space", space, "--seeds", 6, "--trials", 1, "--no-class-names", *where, "--local")
    lead = cli("search", *flags, "--json").json["against_fit"]
    assert 0 < lead["ci95"][0] < lead["mean"] < lead["ci95"][1]
    assert "The search has gained." in cli("status", "--name", "news", *where).out
    assert cli("report", "--name", "news", *where, "-o", tmp_path / "report.html").code == 0
    assert "Against fit on the same labels" in (tmp_path / "report.html").read_text()
    client = MlflowClient(f"sqlite:///{tmp_path}/runs/mlflow.db")
    (parent,) = client.search_runs([client.get_experiment_by_name("news").experiment_id], "tags.kind = 'search'")
    assert parent.data.metrics["against_fit/mean"] == pytest.approx(lead["mean"])


@pytest.mark.usefixtures("without_mlflow")
def test_a_search_has_the_probes_of_fit_and_a_final_has_fit_as_a_baseline(tmp_path, encoder):
    dataset = write_csv(tmp_path / "rows.csv", rows_by_first_word(180, labelled=180))
    where = {"workdir": tmp_path / "runs", "local": True, "seeds": 2}
    search = api.search(dataset, encoder=encoder, models=["ridge"], trials=1, class_names=False, **where)
    assert ("encoder-layer", "start") in kinds(search["best"]["blend"]["params"]["members"])
    assert search["against_fit"]["verdict"] == "tie"
    plain = api.final(dataset=dataset, model="ridge", encoder=encoder, class_names=False, **where)
    assert plain["baselines"]["fit"]["difference"]["accuracy"]["mean"] < -0.1
