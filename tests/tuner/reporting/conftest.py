"""Journals with invented scores, and with names that a page or a spreadsheet might take for code."""

from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from model.registry import make_settings
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.selection.space import Parameter
from tuner.store.evaluations import Arm, Evaluation, EvaluationHeader
from tuner.store.record import Predictions
from tuner.store.searches import Search, SearchHeader

MARKUP = "</script><img src=x onerror=alert(1)>'\"&"
LINK = '<a href="x">b</a>'
SPACE = {
    "learning_rate": Parameter(low=1e-4, high=0.1, log=True),
    "encoder": Parameter(["none", LINK]),
    "max_steps": Parameter([20]),
}
# Trial 2 is the best. Trial 3 is ahead of it, but on one seed only.
TRIALS = [
    (TrialState.COMPLETE, [0.5, 0.6, 0.7], None),
    (TrialState.FAIL, [], f"=1+1 {MARKUP}"),
    (TrialState.COMPLETE, [0.6, 0.8, 0.7], None),
    (TrialState.PRUNED, [0.99], "the time budget ran out"),
    *((TrialState.COMPLETE, [0.4, 0.5, 0.1 * step], None) for step in range(1, 7)),
    (TrialState.RUNNING, [1.0, 1.0], None),
]


def write_search(folder, dataset, trials, metric):
    spec = SearchHeader(
        id="abc123",
        started=1e9,
        corpus="news",
        dataset=Dataset(source=str(dataset)),
        protocol=Protocol(seeds=3, metric=metric),
        space={"shine": {name: asdict(parameter) for name, parameter in SPACE.items()}},
        left_out=[],
        artifacts="0",
        versions={},
        notices=[f"Merged {MARKUP}"],
    )
    folder.mkdir(parents=True)
    search = Search(folder)
    search.begin(spec)
    search.note("budget", 20)
    for number, (state, scores, reason) in enumerate(trials):
        params = {"learning_rate": 0.001 * (number + 1), "encoder": ["none", LINK][number % 2]}
        notes = {"params": make_settings("shine", params).model_dump(), "views": {}, "reason": reason}
        for seed, score in enumerate(scores):
            cost = {"steps": 20, "started": 1e9 + 100 * number + seed, "seconds": 20.0, "peak_memory_mb": 1.0}
            notes[f"seed {seed}"] = {"seed": seed, "statistics": {}, **cost}
            notes[f"seed {seed}"] |= dict.fromkeys(("accuracy", "macro_f1", "log_loss"), score)
        value = np.mean(scores) if state == TrialState.COMPLETE else None
        domains = {
            "learning_rate": FloatDistribution(1e-4, 0.1, log=True),
            "encoder": CategoricalDistribution(["none", LINK]),
        }
        search.start(
            "shine", create_trial(state=state, value=value, params=params, distributions=domains, user_attrs=notes)
        )
    return Search(folder)


def write_final(search, name, config, ended=True):
    final = Evaluation(search.folder / "finals" / name)
    header = EvaluationHeader(
        kind="final",
        id=name,
        started=2e9,
        corpus="news",
        classes=["10", LINK, MARKUP],
        notices=[],
        config=config,
        arms=[Arm(name="config", model=config.model, params=config.params)],
        seeds=1,
        artifacts="0",
        versions={},
    )
    with final.journal.writing():
        final.begin(header)
        if ended:
            nothing = np.zeros(0)
            labels, predicted = np.array([0, 0, 0, 0, 1, 2]), np.array([0, 0, 0, 1, 1, 1])
            final.add("config", {"seed": 0}, Predictions(np.arange(6), labels, predicted, nothing, nothing))
            scores = {"mean": 0.6667, "std": 0.0, "ci95": [0.3, 0.9]}
            final.conclude(
                {"model": "shine", "accuracy": scores, "macro_f1": scores, "default": None, "baselines": {}}
                | {"published": {"shine": {"accuracy": 0.625, "macro_f1": 0.5621}}, "notices": []}
                | {"sizes": {"train": 3, "validation": 3, "test": 6}}
            )


@pytest.fixture
def scripted(tmp_path):
    """`scripted.search()` writes the search "news", and `scripted.final(...)` a final beside it."""
    workdir, dataset = tmp_path / "runs", tmp_path / "news.csv"
    dataset.write_text("text,label\n")

    def search(trials=slice(None), metric="accuracy"):
        return write_search(workdir / "news", dataset, TRIALS[trials], metric)

    flags = ("--name", "news", "--workdir", workdir)
    return SimpleNamespace(
        search=search, final=write_final, workdir=workdir, dataset=dataset, flags=flags, markup=MARKUP, link=LINK
    )
