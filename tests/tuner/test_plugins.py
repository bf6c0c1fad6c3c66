"""A family from outside, with no gradients, goes the whole way through real workers."""

import re
import shutil

import pytest
from tuner.searching.space import load_space

import tuner
from graphs.support import InputError
from graphs.views.artifacts import Artifacts
from tests.support import EXAMPLE_PLUGIN, ONE_WORKER, made_up_rows, write_csv
from tuner.classifying.folder import Trained
from tuner.classifying.manifest import Manifest
from tuner.store.searches import Search

FAMILY = "nearest-centroid"


def test_it_is_searched_finalised_saved_logged_and_used(cli, ray_cluster, tmp_path, monkeypatch):
    import mlflow

    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "news.csv", made_up_rows())
    write_csv(tmp_path / "new.csv", made_up_rows(10, seed=1))
    plugin = ("--plugin", shutil.copy(EXAMPLE_PLUGIN, "model.py"))  # a name that our own package has too
    flags = ("--dataset", "news.csv", "--model", FAMILY, "--encoder", "none", "--trials", 3, "--seeds", 2, *ONE_WORKER)
    assert "final --config best.yaml --plugin model.py" in cli("search", *flags, *plugin).out
    default, start, sampled = Search(tmp_path / "runs/news").trials()
    assert (default.params["shrinkage"], start.params["shrinkage"]) == (0.1, 0.5)
    assert sampled.params["sharpness"] != default.params["sharpness"]

    monkeypatch.setattr("model.registry._added", {})
    assert "--plugin model.py" in cli("export", "--name", "news", "-o", "best.yaml").err
    assert "add --plugin FILE" in cli("final", "--config", "best.yaml").err
    final = cli("final", "--config", "best.yaml", *plugin, "--seeds", 2, "--save", "saved", *ONE_WORKER, "--json")
    assert final.json["accuracy"]["mean"] > 0.7

    monkeypatch.setattr("model.registry._added", {})
    assert "add --plugin FILE" in cli("predict", "--classifier", "saved", "--input", "new.csv").err
    assert FAMILY in cli("report", "--name", "news").out + (tmp_path / "runs/news/report.html").read_text("utf-8")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'runs/mlflow.db'}")
    logged = mlflow.pyfunc.load_model(re.search(r"models:/\S+", final.err)[0])  # it carries the plugin
    assert logged.predict(["goal referee"])["predicted_label"].tolist() == ["sport"]

    monkeypatch.setattr("model.registry._added", {})
    _, *rows = cli("predict", "--classifier", "saved", "--input", "new.csv", *plugin).out.splitlines()
    assert sum(row.split(",")[1] == row.split(",")[2] for row in rows) > 21


def test_a_classifier_says_when_its_family_has_been_edited(tmp_path, capsys, monkeypatch):
    manifest = Manifest(
        model=FAMILY, params={}, classes={"a": 1}, temperature=1, texts=1, views=[], origin={"revision": "0"}
    )
    tuner.load_plugin(EXAMPLE_PLUGIN)
    tuner.Classifier(Trained(manifest, Artifacts(1, False, {}), {}, "none"))
    assert "has changed since this was saved" in capsys.readouterr().err


def test_the_default_space_takes_it_in_and_other_spaces_can_name_it(tmp_path):
    tuner.load_plugin(EXAMPLE_PLUGIN)
    assert [space.family for space in load_space("default")] == ["mi-delight", "shine", "propagate", "ridge", FAMILY]
    (tmp_path / "space.yaml").write_text(f"{{{FAMILY}: default, shine: {{dropout: 0.1}}}}")
    own, _ = load_space(str(tmp_path / "space.yaml"))
    assert list(own.parameters) == ["shrinkage", "sharpness"]
    with pytest.raises(InputError, match=f"no block for {FAMILY}"):
        load_space("papers", [FAMILY])
