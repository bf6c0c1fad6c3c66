"""A search and a final through the real Ray Tune, Optuna and MLflow, beside the same in this process."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support import EXAMPLE_PLUGIN, EXAMPLE_VIEW, ONE_WORKER, misspelt_rows, write_csv
from tuner.store.evaluations import Evaluation
from tuner.store.searches import Search
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace

SPACE = """
ridge: {ngram_dimensions: 16}
nearest-centroid: {ngram_dimensions: 16, shrinkage: {low: 0.0, high: 0.9}}
propagate: {ngram_dimensions: 16, max_steps: 20, dropout: {low: 0.0, high: 0.5}}
"""


def test_both_back_ends_give_the_same_scores_also_with_plugins(cli, on_ray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(Path("news.csv"), misspelt_rows(30))
    Path("space.yaml").write_text(SPACE)
    family = shutil.copy(EXAMPLE_PLUGIN, "model.py")  # a name that our own package has too

    def run(workdir):
        flags = ("--plugin", family, "--plugin", EXAMPLE_VIEW, "--seeds", 2, "--workdir", workdir, *ONE_WORKER)
        data = ("--dataset", "news.csv", "--space", "space.yaml", "--encoder", "none")
        search = cli("search", *data, "--trials", 4, *flags, "--json")
        final = cli("final", "--config", search.json["best"]["nearest-centroid"]["config"], *flags, "--json").json
        trials = Search(Path(workdir, "news")).trials()
        results = Evaluation(Path(workdir, final["record"])).results("config")
        return (
            search.err,
            trials,
            final,
            [*(seed for each in trials if not each.screened for seed in each.seeds), *results],
        )

    said, trials, final, seeds = run("ray")
    assert os.getpid() not in {seed["pid"] for seed in seeds}
    assert {trial.params["text_vectors"] for trial in trials if trial.screened} == {"encoder", "character-ngrams"}
    assert {trial.params["text_vectors"] for trial in trials if not trial.screened} == {"character-ngrams"}
    assert said.count("Running on") == 1  # Ray is opened once
    assert final["accuracy"]["mean"] > 0.7
    client = Tracker(Workspace(Path("ray"))).client
    runs = client.search_runs([client.get_experiment_by_name("news").experiment_id])
    assert {run.info.run_name.split()[0] for run in runs} >= {"search", *(trial.name for trial in trials)}
    (logged,) = (run for run in runs if run.data.tags["kind"] == "final")
    assert logged.data.metrics["test_accuracy"] == pytest.approx(final["accuracy"]["mean"])

    monkeypatch.setenv("TUNER_EXECUTOR", "in-process")
    said, trials_here, final_here, seeds_here = run("here")
    assert ({seed["pid"] for seed in seeds_here}, "Running on" in said) == ({os.getpid()}, False)
    for here, there in zip(trials_here, trials, strict=True):
        assert (here.name, here.params, here.scores) == (there.name, there.params, there.scores)
        assert [seed["log_loss"] for seed in here.seeds] == pytest.approx([seed["log_loss"] for seed in there.seeds])
    for part in ("accuracy", "macro_f1", "baselines"):
        assert final_here[part] == final[part]


def test_an_unknown_back_end_is_refused(cli, finished, monkeypatch):
    monkeypatch.setenv("TUNER_EXECUTOR", "inprocess")
    result = cli("search", *finished.flags)
    assert (result.code, "Did you mean 'in-process'" in result.err) == (2, True)
