"""Run an ablation, and compare each variant with the config on the same seeds and texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphs.corpus import Corpus
from model.metrics import confusion_matrix, macro_f1
from tuner.ablating.plan import AblationPlan
from tuner.ablating.published import published_ablation
from tuner.ablating.significance import holm, p_value
from tuner.evaluating.intervals import TEST_METRICS, bootstrap, difference, summarise
from tuner.evaluating.record import Evaluation, Predictions
from tuner.evaluating.run import evaluating
from tuner.runtime.compute import Compute
from tuner.workspace import Workspace

__all__ = ["compare", "execute_ablation"]

Seeds = Sequence[Predictions]


def execute_ablation(plan: AblationPlan, workspace: Workspace, compute: Compute) -> Evaluation:
    """Run what is missing of an ablation. The result's `summary()` is the JSON of `ablate`."""
    plan = plan.on_this_machine()
    with evaluating(plan.evaluation, workspace, compute) as evaluation:
        evaluation.conclude(_summarise(plan, evaluation))
    return evaluation


def compare(seeds: Seeds, reference: Seeds, corpus: Corpus) -> dict[str, dict[str, Any]]:
    """Each metric's paired difference `seeds` - `reference` with its p-value, on the texts that both test on."""
    sides = (_shared_with(seeds, reference), _shared_with(reference, seeds))
    scores, other_scores = (_scores(side, len(corpus.classes)) for side in sides)
    draws, other_draws = (bootstrap(side, len(corpus.texts), len(corpus.classes)) for side in sides)
    return {
        metric: difference(scores[metric], other_scores[metric], draws[metric], other_draws[metric])
        | {"p": p_value(draws[metric] - other_draws[metric])}
        for metric in TEST_METRICS
    }


def _summarise(plan: AblationPlan, evaluation: Evaluation) -> dict[str, Any]:
    corpus, config = plan.evaluation.corpus, plan.evaluation.config
    published = {} if plan.sweep else published_ablation(corpus, config)
    reference = evaluation.predictions(plan.variants[0].name)
    rows: list[dict[str, Any]] = []
    notices = [*plan.notices]
    for variant in plan.variants:
        results, seeds = evaluation.results(variant.name), evaluation.predictions(variant.name)
        draws = bootstrap(seeds, len(corpus.texts), len(corpus.classes))
        first = plan.evaluation.splits[variant.name][0]
        if rows and all(np.array_equal(a.validation, b.validation) for a, b in zip(seeds, reference, strict=True)):
            notices.append(f"{variant.name!r} trained the very same model: the change has no effect on this config.")
        rows.append(
            {
                "key": variant.key,
                "name": variant.name,
                "changes": dict(variant.changes),
                "sizes": {
                    "train": len(first.split.train),
                    "validation": len(first.split.validation),
                    "test": len(first.test),
                },
                "seeds": [{key: each[key] for key in ("seed", *TEST_METRICS, "steps", "seconds")} for each in results],
                **{metric: summarise([each[metric] for each in results], draws[metric]) for metric in TEST_METRICS},
                "difference": compare(seeds, reference, corpus) if rows else None,
                "published": published.get(variant.key),
            }
        )
    for metric in TEST_METRICS:
        differences = [row["difference"][metric] for row in rows[1:]]
        for entry, adjusted in zip(differences, holm([entry["p"] for entry in differences]), strict=True):
            entry["p_holm"] = adjusted
    return {
        "name": plan.evaluation.name,
        "dataset": corpus.name,
        "model": config.model,
        "record": plan.evaluation.record,
        "metric": config.protocol.metric if config.protocol.metric in TEST_METRICS else "accuracy",
        "sweep": plan.sweep.parameter if plan.sweep else None,
        "variants": rows,
        "notices": [*notices, *corpus.notices],
    }


def _shared_with(seeds: Seeds, others: Seeds) -> list[Predictions]:
    shared = []
    for seed, other in zip(seeds, others, strict=True):
        kept = np.isin(seed.rows, other.rows)
        shared.append(replace(seed, rows=seed.rows[kept], labels=seed.labels[kept], predicted=seed.predicted[kept]))
    return shared


def _scores(seeds: Seeds, classes: int) -> dict[str, list[float]]:
    return {
        "accuracy": [float((seed.predicted == seed.labels).mean()) for seed in seeds],
        "macro_f1": [macro_f1(confusion_matrix(seed.labels, seed.predicted, classes)) for seed in seeds],
    }
