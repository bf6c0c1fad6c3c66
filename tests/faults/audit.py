"""What must hold after any fault."""

from collections import defaultdict

import pytest

from tests.faults.lab import SEEDS
from tuner.store.searches import Search

STATUS = {"complete": "FINISHED", "failed": "FAILED"}


def mlflow_runs(lab, uri=None):
    """The client, and all runs as they stand. Nothing is synchronised here."""
    from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{lab.workdir / 'mlflow.db'}")
    return client, client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def audit(lab, trials, *, name="news", kept=b"", uri=None, failures=False):
    """Check a search that has ended, whose journal once began with `kept`. Returns the search."""
    search = Search(lab.workdir / name)
    states = [trial.state for trial in search.trials()]
    assert states.count("complete") == trials
    assert set(states) <= ({"complete", "failed"} if failures else {"complete"})
    assert lab.journal(name).path.read_bytes().startswith(kept)

    # From the raw lines, because Optuna would let a second report of a seed replace the first.
    reported = defaultdict(list)
    for seed in lab.seeds(name):
        reported[seed["trial"]].append(seed["seed"])
    assert all(seeds == list(range(len(seeds))) for seeds in reported.values()), reported
    assert sum(len(seeds) == SEEDS for seeds in reported.values()) == trials

    _audit_mlflow(search, *mlflow_runs(lab, uri))
    return search


def _audit_mlflow(search, client, runs):
    assert "RUNNING" not in {run.info.status for run in runs}
    (parent,) = [run for run in runs if run.info.run_name == f"search {search.name}"]
    assert parent.data.metrics["trials/seed_runs"] == sum(len(trial.seeds) for trial in search.trials())
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    children.sort(key=lambda run: run.info.run_name)
    assert [run.info.run_name.split()[0] for run in children] == [trial.name for trial in search.trials()]
    for run, trial in zip(children, search.trials(), strict=True):
        assert run.info.status == STATUS[trial.state]
        assert run.data.tags.get("reason") == trial.reason
        assert run.data.params["dropout"] == str(trial.params["dropout"])
        assert ("validation_score" in run.data.metrics) == (trial.state == "complete")
        history = sorted(client.get_metric_history(run.info.run_id, "seed/validation_accuracy"), key=lambda m: m.step)
        assert [metric.value for metric in history] == pytest.approx(trial.scores)
