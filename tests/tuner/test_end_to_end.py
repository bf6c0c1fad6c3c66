"""One search and final through Optuna and MLflow. runtime/test_executor.py has those through Ray."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pytest
import torch
from optuna.storages.journal import JournalFileBackend

from graphs.views.artifacts import views_digest
from graphs.views.builder import ArtifactBuilder
from model.metrics import measure
from model.task import Task
from tests.support import QUICK_SPACE, made_up_rows, run_module, write_csv
from tuner.experiment.config import Config
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol, Splitter
from tuner.options import Candidates
from tuner.reporting.search_progress import live_progress
from tuner.runtime.executor import executing
from tuner.runtime.slots import Compute
from tuner.searching.search_plan import SearchPlan
from tuner.selection.candidates import SearchSpace
from tuner.store.evaluations import Evaluation
from tuner.store.searches import Search
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace

FAMILIES = ("mi-delight", "shine", "propagate")


def mlflow_runs(workdir):
    client = Tracker(Workspace(workdir)).client
    return client, client.search_runs([client.get_experiment_by_name("news").experiment_id])


def test_the_search_spends_its_budget_and_finds_a_best_config_of_each_family(finished, cli):
    search = finished.search
    assert search["trials"]["complete"] + search["trials"]["pruned"] == 12
    assert search["trials"]["failed"] == 0
    assert set(search["best"]) == set(FAMILIES)
    means = {family: best["validation"]["mean"] for family, best in search["best"].items()}
    assert means[search["winner"]] == pytest.approx(max(means.values()))
    assert min(means.values()) > 0.6
    assert cli("status", "--name", "news", "--workdir", finished.workdir, "--json").json == search
    assert "shorttune export --name news" in cli("status", "--name", "news", "--workdir", finished.workdir).out


def test_the_final_reports_seeds_intervals_and_baselines(finished):
    final = finished.final
    assert [set(seed) for seed in final["seeds"]] == [{"seed", "accuracy", "macro_f1", "steps", "seconds"}] * 3
    assert final["sizes"]["test"] == 36
    for metric in ("accuracy", "macro_f1"):
        low, high = final[metric]["ci95"]
        assert 0.5 < low < final[metric]["mean"] <= high <= 1
        assert final[metric]["mean"] == pytest.approx(np.mean([seed[metric] for seed in final["seeds"]]))
    assert len(final["baselines"]) == 3
    for baseline in final["baselines"].values():
        lead = final["accuracy"]["mean"] - baseline["accuracy"]["mean"]
        assert baseline["difference"]["accuracy"]["mean"] == pytest.approx(lead)


@pytest.mark.usefixtures("without_mlflow")
def test_a_default_config_is_judged_against_the_baselines_and_not_against_itself(finished, cli, tmp_path):
    search = Search(finished.workdir / "news")
    (path := tmp_path / "default.yaml").write_text(search.config(search.trials("propagate")[0]).to_yaml())
    final = cli("final", "--config", path, "--seeds", 2, "--workdir", tmp_path, "--local")
    assert "the best untuned result here" in final.out and "default config" not in final.out


@pytest.mark.parametrize("family", FAMILIES)
def test_an_exported_config_reproduces_its_validation_scores(finished, cli, tmp_path, family):
    path = tmp_path / "config.yaml"
    assert cli("export", "--name", "news", "--model", family, "--workdir", finished.workdir, "-o", path).code == 0
    assert path.read_text() == Path(finished.search["best"][family]["config"]).read_text()
    config = Config.read(path)
    corpus, (member,) = config.dataset.load(), config.to_model().members
    artifacts = ArtifactBuilder(corpus.texts).build(member.settings)
    assert views_digest(view.key for view in artifacts.views.values()) == config.origin.artifacts
    torch.set_num_threads(1)
    splits = Splitter(corpus, config.protocol).search_splits()
    fits = member.held_out(Task(artifacts, 3), splits)
    scores = [measure(fit.cross_fitted, split.validation.labels) for fit, split in zip(fits, splits, strict=True)]
    assert [score["accuracy"] for score in scores] == config.origin.validation["seeds"]
    recorded = Search(finished.workdir / "news").trials(family)[config.origin.trial].seeds
    assert [score["log_loss"] for score in scores] == pytest.approx([seed["log_loss"] for seed in recorded], abs=1e-5)


def test_scrambling_every_label_outside_the_pool_changes_no_score(without_mlflow, tmp_path, monkeypatch):
    dataset = Dataset(source=str(write_csv(tmp_path / "news.csv", made_up_rows())))
    (space := tmp_path / "space.yaml").write_text(QUICK_SPACE)
    corpus = dataset.load()
    protocol = Protocol(seeds=2, labels_per_class=5)
    candidates = SearchSpace.load(Candidates(space=space))
    plan = SearchPlan(name="", dataset=dataset, corpus=corpus, space=candidates, protocol=protocol, trials=3)
    splitter = Splitter(corpus, protocol)
    monkeypatch.setattr("tuner.searching.search_plan.Splitter", lambda *_: splitter)
    splits = splitter.search_splits()
    outside = np.setdiff1d(np.arange(len(corpus.texts)), [*splits[0].train.rows, *splits[0].validation.rows])

    def losses(name):
        with executing(replace(plan, name=name), Workspace(tmp_path), Compute(), live_progress) as search:
            return [seed["log_loss"] for trial in search.trials() for seed in trial.seeds]

    before = losses("before")
    # In place, so that the splitter, whose cut is already made, sees the scrambled labels too.
    corpus.labels[outside] = (corpus.labels[outside] + np.random.default_rng(0).integers(1, 3, len(outside))) % 3
    assert len(before) == 6
    assert losses("after") == before


def test_mlflow_agrees_with_the_journal_and_can_be_rebuilt_from_it(finished, tmp_path):
    moved = Path(shutil.copytree(finished.workdir, tmp_path / "moved"))
    (moved / "mlflow.db").unlink()
    Tracker(Workspace(moved)).sync_all()
    Tracker(Workspace(moved)).sync_all()
    trials = Search(moved / "news").trials()
    for workdir in (finished.workdir, moved):
        client, runs = mlflow_runs(workdir)
        (parent,) = [run for run in runs if run.data.tags["kind"] == "search"]
        children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
        by_name = {run.info.run_name.removesuffix(" (default)"): run for run in children}
        assert len(children) == len(trials)
        for trial in trials:
            run = by_name[trial.name]
            history = client.get_metric_history(run.info.run_id, "seed/validation_accuracy")
            assert sorted((point.step, point.value) for point in history) == list(enumerate(trial.scores))
            assert run.data.tags["state"] == trial.state
            assert run.data.metrics.get("validation_score") == (trial.mean if trial.state == "complete" else None)
            assert run.data.params["dropout"] == str(trial.params["dropout"])
        (final,) = [run for run in runs if run.data.tags["kind"] == "final"]
        assert final.data.tags["search_run_id"] == parent.info.run_id
        assert final.data.metrics["test_accuracy"] == pytest.approx(finished.final["accuracy"]["mean"])
        assert "RUNNING" not in {run.info.status for run in runs}


def test_every_seed_keeps_the_probabilities_that_it_was_scored_on(finished):
    search, final = Search(finished.workdir / "news"), Evaluation(finished.workdir / finished.final["record"])
    pairs = [
        pair for trial in search.trials() for pair in zip(trial.seeds, search.predictions(trial.name), strict=True)
    ]
    assert len(pairs) == finished.search["seed_runs"]
    assert not any(len(kept.rows) or len(kept.labels) for _, kept in pairs)
    pairs += zip((seed["validation"] for seed in final.results("config")), final.predictions("config"), strict=True)
    for result, kept in pairs:
        scores = measure(kept.validation, kept.validation_labels)
        assert scores == pytest.approx({metric: result[metric] for metric in scores}, abs=1e-5)


def test_stock_optuna_opens_the_journal(finished):
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(finished.workdir / "news" / "journal.jsonl")))
    best = optuna.load_study(study_name="shine", storage=storage).best_value
    assert best == pytest.approx(finished.search["best"]["shine"]["validation"]["mean"])


def test_a_config_moves_to_another_folder_with_its_data(finished, tmp_path):
    config = Config.read(finished.config)
    gone = config.dataset.model_copy(update={"source": "elsewhere/news.csv"})
    (tmp_path / "best.yaml").write_text(config.model_copy(update={"dataset": gone}).to_yaml())
    shutil.copy(finished.dataset, tmp_path)
    assert Config.read(tmp_path / "best.yaml").dataset.load().fingerprint == config.dataset.fingerprint


def test_prepare_prints_only_json_beside_a_users_own_model_py(finished, tmp_path):
    (tmp_path / "model.py").write_text("raise SystemExit('the wrong model')")
    flags = ("--dataset", finished.dataset, "--space", finished.space, "--json")
    prepared = run_module("prepare", *flags, cwd=tmp_path).json
    assert (prepared["texts"], prepared["labelled"], prepared["words"]) == (180, 180, 39)  # 42 less three stop words
    assert prepared["classes"] == {"health": 60, "money": 60, "sport": 60}
    assert prepared["fingerprint"] == Search(finished.workdir / "news").header.artifacts


def test_a_dry_run_lists_each_view_once_and_records_nothing(finished, cli, tmp_path):
    (space := tmp_path / "space.yaml").write_text(QUICK_SPACE.replace("shine:", "shine:\n  pmi_window: [2, 5]"))
    flags = ("--dataset", finished.dataset, "--space", space, "--workdir", tmp_path / "runs", "--dry-run")
    views = cli("search", *flags, "--json").json["artifacts"]["views"]
    assert sorted(view["key"].split("-")[0] for view in views) == ["text", "word", "word", "word"]
    assert "would run 90 trials" in cli("search", *flags).out
    assert not (tmp_path / "runs").exists()


def test_too_many_graph_variants_are_refused_before_any_is_built(finished, cli, tmp_path):
    (space := tmp_path / "space.yaml").write_text("shine: {pmi_window: {low: 2, high: 50}, encoder: none}")
    result = cli("search", "--dataset", finished.dataset, "--space", space, "--workdir", tmp_path, "--dry-run")
    assert result.code == 2
    assert "distinct views, and the limit is" in result.err
