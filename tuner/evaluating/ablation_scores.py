"""Run an ablation, and compare each variant with the config on the same seeds and texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus
from model.metrics import TEST_METRICS, class_scores
from model.registry import find_family
from tuner.evaluating.ablation_plan import AblationPlan
from tuner.evaluating.arms import evaluating, published, seed_rows, sizes
from tuner.evaluating.intervals import bootstrap, difference, holm, p_value, summarise
from tuner.experiment.members import BLEND
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Evaluation
from tuner.store.record import Predictions
from tuner.store.workspace import Workspace

__all__ = ["compare", "execute_ablation"]

Seeds = Sequence[Predictions]


def execute_ablation(plan: AblationPlan, workspace: Workspace, compute: Compute) -> dict[str, Any]:
    """Run what is missing of an ablation, and return the JSON of `ablate`."""
    plan = plan.on_this_machine()
    with evaluating(plan.evaluation, workspace, compute) as evaluation:
        return evaluation.conclude(_summarise(plan, evaluation))


def compare(seeds: Seeds, reference: Seeds, corpus: Corpus) -> dict[str, dict[str, Any]]:
    """Each metric's paired difference `seeds` - `reference` with its p-value, on the texts that both test on."""
    sides = (_shared_with(seeds, reference), _shared_with(reference, seeds))
    scores, other_scores = (
        [class_scores(seed.labels, seed.predicted, len(corpus.classes)) for seed in side] for side in sides
    )
    draws, other_draws = (bootstrap(side, len(corpus.texts), len(corpus.classes)) for side in sides)
    return {
        metric: difference(
            [each[metric] for each in scores],
            [each[metric] for each in other_scores],
            draws[metric],
            other_draws[metric],
        )
        | {"p": p_value(draws[metric] - other_draws[metric])}
        for metric in TEST_METRICS
    }


def _summarise(plan: AblationPlan, evaluation: Evaluation) -> dict[str, Any]:
    corpus, config = plan.evaluation.corpus, plan.evaluation.config
    papers = (
        {}
        if plan.sweep or config.model == BLEND
        else published(corpus, config, find_family(config.model).published_variants)
    )
    reference = evaluation.predictions(plan.variants[0].name)
    rows: list[dict[str, Any]] = []
    notices = [*plan.notices]
    for variant in plan.variants:
        results, seeds = evaluation.results(variant.name), evaluation.predictions(variant.name)
        draws = bootstrap(seeds, len(corpus.texts), len(corpus.classes))
        if rows and all(np.array_equal(a.validation, b.validation) for a, b in zip(seeds, reference, strict=True)):
            notices.append(f"{variant.name!r} trained the very same model: the change has no effect on this config.")
        rows.append(
            {
                "key": variant.key,
                "name": variant.name,
                "changes": dict(variant.changes),
                "sizes": sizes(plan.evaluation.splits[variant.name][0]),
                "seeds": seed_rows(results),
                **{metric: summarise([each[metric] for each in results], draws[metric]) for metric in TEST_METRICS},
                "difference": compare(seeds, reference, corpus) if rows else None,
                "published": papers.get(variant.key),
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
        "notices": [*notices, *plan.evaluation.remarks()],
    }


def _shared_with(seeds: Seeds, others: Seeds) -> list[Predictions]:
    shared = []
    for seed, other in zip(seeds, others, strict=True):
        kept = np.isin(seed.rows, other.rows)
        shared.append(replace(seed, rows=seed.rows[kept], labels=seed.labels[kept], predicted=seed.predicted[kept]))
    return shared
