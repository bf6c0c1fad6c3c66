"""A family and a view from outside go the whole way. runtime/test_executor.py sends them to real workers."""

import re
import shutil
from pathlib import Path

import pytest

import tuner
from graphs.support import InputError
from tests.support import EXAMPLE_PLUGIN, EXAMPLE_VIEW, forget_plugins, made_up_rows, misspelt_rows, write_csv
from tuner import api
from tuner.experiment.config import Config
from tuner.selection.space_files import load_space
from tuner.store.searches import Search

FAMILY, VIEW = "nearest-centroid", "character-ngrams"


def test_a_family_is_searched_finalised_saved_logged_and_used(cli, tmp_path, monkeypatch):
    import mlflow

    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "news.csv", made_up_rows())
    write_csv(tmp_path / "new.csv", made_up_rows(10, seed=1))
    plugin = ("--plugin", shutil.copy(EXAMPLE_PLUGIN, "model.py"))  # a name that our own package has too
    flags = ("--dataset", "news.csv", "--model", FAMILY, "--encoder", "none", "--trials", 3, "--seeds", 2, "--local")
    assert "final --config best.yaml --plugin model.py" in cli("search", *flags, *plugin).out
    default, start, sampled = Search(tmp_path / "runs/news").trials()
    assert (default.params["shrinkage"], start.params["shrinkage"]) == (0.1, 0.5)
    assert sampled.params["sharpness"] != default.params["sharpness"]

    forget_plugins()
    assert "--plugin model.py" in cli("export", "--name", "news", "-o", "best.yaml").err
    assert "add --plugin FILE" in cli("final", "--config", "best.yaml").err
    final = cli("final", "--config", "best.yaml", *plugin, "--seeds", 2, "--save", "saved", "--local", "--json")
    assert final.json["accuracy"]["mean"] > 0.7

    forget_plugins()
    assert "add --plugin FILE" in cli("predict", "--classifier", "saved", "--input", "new.csv").err
    assert FAMILY in cli("report", "--name", "news").out + (tmp_path / "runs/news/report.html").read_text("utf-8")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'runs/mlflow.db'}")
    logged = mlflow.pyfunc.load_model(re.search(r"models:/\S+", final.err)[0])  # it carries the plugin
    assert logged.predict(["goal referee"])["predicted_label"].tolist() == ["sport"]

    forget_plugins()
    _, *rows = cli("predict", "--classifier", "saved", "--input", "new.csv", *plugin).out.splitlines()
    assert sum(row.split(",")[1] == row.split(",")[2] for row in rows) > 21


def test_a_classifier_says_when_its_family_has_been_edited(tmp_path, capsys):
    tuner.load_plugin(plugin := Path(shutil.copy(EXAMPLE_PLUGIN, tmp_path)))
    dataset = write_csv(tmp_path / "news.csv", made_up_rows(10))
    api.fit(dataset, models=[FAMILY], encoder="none", save=tmp_path / "saved")
    tuner.load_classifier(tmp_path / "saved")
    assert "has changed" not in capsys.readouterr().err
    plugin.write_text(f"{plugin.read_text()}# edited\n")
    tuner.load_plugin(plugin)
    tuner.load_classifier(tmp_path / "saved")
    assert "has changed since this was saved" in capsys.readouterr().err


def test_a_view_is_screened_wins_is_passed_on_searched_resumed_and_logged(cli, tmp_path, monkeypatch):
    import mlflow

    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "news.csv", misspelt_rows(30))
    Path("space.yaml").write_text(
        "{ridge: {ngram_dimensions: 16}, propagate: {max_steps: 20, ngram_dimensions: 16, ngram_length: [3, 4, 5]}}"
    )
    plugin = ("--plugin", shutil.copy(EXAMPLE_VIEW, "ngrams.py"))
    flags = ("--dataset", "news.csv", "--space", "space.yaml", "--encoder", "none", "--seeds", 2, "--local", *plugin)
    best = cli("search", *flags, "--trials", 2, "--json").json["best"]
    earlier = Search(Path("runs/news")).trials()
    assert {trial.params["text_vectors"] for trial in earlier if trial.screened} == {"encoder", VIEW}
    assert best["ridge"]["params"]["text_vectors"] == best["propagate"]["params"]["text_vectors"] == VIEW

    forget_plugins()
    assert cli("search", *flags, "--trials", 3).code == 0
    search = Search(Path("runs/news"))
    now = {trial.name: trial.seeds for trial in search.trials()}
    assert [now.pop(trial.name) for trial in earlier] == [trial.seeds for trial in earlier]
    assert list(now) == ["propagate-002"]
    tuned = search.trials("propagate")
    assert sorted(trial.params["ngram_length"] for trial in tuned) == [3, 4, 5]
    assert len({trial.views["text"] for trial in tuned}) == 3

    forget_plugins()
    assert "--plugin ngrams.py" in cli("export", "--name", "news", "--model", "ridge", "-o", "best.yaml").err
    assert "--plugin FILE" in cli("final", "--config", "best.yaml").err
    final = cli("final", "--config", "best.yaml", *plugin, "--seeds", 2, "--save", "saved", "--local", "--json")
    assert Config.read(Path("best.yaml")).params["text_vectors"] == VIEW
    assert final.json["accuracy"]["mean"] > 0.7

    forget_plugins()
    assert "--plugin FILE" in cli("predict", "--classifier", "saved", "--input", "news.csv").err
    Path("ngrams.py").unlink()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'runs/mlflow.db'}")
    logged = mlflow.pyfunc.load_model(re.search(r"models:/\S+", final.err)[0])  # it carries the plugin
    assert logged.predict(["refereee stadiumm", "vacine surgry"])["predicted_label"].tolist() == ["sport", "health"]


def test_the_default_space_takes_it_in_and_other_spaces_can_name_it(tmp_path):
    tuner.load_plugin(EXAMPLE_PLUGIN)
    assert [space.family for space in load_space("default")] == ["mi-delight", "shine", "propagate", "ridge", FAMILY]
    (tmp_path / "space.yaml").write_text(f"{{{FAMILY}: default, shine: {{dropout: 0.1}}}}")
    own, _ = load_space(str(tmp_path / "space.yaml"))
    assert list(own.parameters) == ["shrinkage", "sharpness"]
    with pytest.raises(InputError, match=f"no block for {FAMILY}"):
        load_space("papers", [FAMILY])
