"""Run an ablation, and compare each variant with the config on the same seeds and texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus
from graphs.support import RunError
from model.intervals import holm
from model.metrics import TEST_METRICS
from tuner.evaluating.ablation_plan import AblationPlan
from tuner.evaluating.arms import evaluating
from tuner.evaluating.scores import estimates, published, seed_rows, sizes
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
    ours = estimates(_shared_with(seeds, reference), corpus)
    theirs = estimates(_shared_with(reference, seeds), corpus)
    return {metric: ours[metric].lead_over(theirs[metric]) for metric in TEST_METRICS}


def _summarise(plan: AblationPlan, evaluation: Evaluation) -> dict[str, Any]:
    corpus = plan.evaluation.corpus
    config = plan.evaluation.config
    model = config.to_model()
    papers = (
        {} if plan.sweep or model.sharpness else published(corpus, config, model.members[0].family.published_variants)
    )
    names = [variant.name for variant in plan.variants]
    ended = {name: evaluation.predictions(name) for name in names if not evaluation.failure(name)}
    reference = ended.get(names[0])
    notices = list(plan.notices)
    if not ended:
        raise RunError(f"Every row has failed. {plan.variants[0].name!r} {evaluation.failure(plan.variants[0].name)}")
    rows: list[dict[str, Any]] = []
    for variant in plan.variants:
        row = {
            "key": variant.key,
            "name": variant.name,
            "changes": dict(variant.changes),
            "sizes": sizes(plan.evaluation.splits[variant.name][0]),
            "seeds": seed_rows(evaluation.results(variant.name)),
            **dict.fromkeys([*TEST_METRICS, "difference"]),
            "published": papers.get(variant.key),
            "failure": evaluation.failure(variant.name),
        }
        if seeds := ended.get(variant.name):
            row |= {metric: each.summary() for metric, each in estimates(seeds, corpus).items()}
        else:
            notices.append(f"{variant.name!r} {row['failure']}")
        if rows and seeds and reference:
            row["difference"] = compare(seeds, reference, corpus)
            if all(np.array_equal(a.validation, b.validation) for a, b in zip(seeds, reference, strict=True)):
                notices.append(f"{variant.name!r} trained the very same model: the change has no effect here.")
        rows.append(row)
    for metric in TEST_METRICS:
        differences = [row["difference"][metric] for row in rows if row["difference"]]
        for entry in differences:
            entry["p_holm"] = None
        tested = [entry for entry in differences if entry["p"] is not None]
        for entry, adjusted in zip(tested, holm([entry["p"] for entry in tested]), strict=True):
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
