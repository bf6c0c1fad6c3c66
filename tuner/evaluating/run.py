"""Run arms on the final seeds through Ray, resumably. Workers see no test label; the driver scores."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.artifacts import Artifacts
from graphs.progress import stage
from model.metrics import METRICS, confusion_matrix, macro_f1
from tuner.errors import RunError
from tuner.evaluating.plan import EvaluationPlan
from tuner.evaluating.record import Arm, Evaluation, Header, Predictions
from tuner.preparing import build_all, largest_bytes
from tuner.protocol import FinalSplit
from tuner.provenance import versions
from tuner.runtime.compute import Compute
from tuner.runtime.session import ray_session
from tuner.runtime.slots import choose_slot
from tuner.workspace import Workspace

__all__ = ["evaluating", "record_seed"]

_WORKER_DEATHS = 4


@contextmanager
def evaluating(plan: EvaluationPlan, workspace: Workspace, compute: Compute) -> Iterator[Evaluation]:
    """Run the plan's missing seeds, then yield the record, which the caller concludes with a summary."""
    with workspace.open(plan.record) as journal:
        built = build_all(plan.corpus, plan.builder, plan.configs())
        if not journal.read():
            journal.append([_header(plan, built[0]).model_dump(mode="json")])
        evaluation = Evaluation(journal)
        with workspace.recording(journal):
            missing = [
                (arm, final)
                for arm in plan.arms
                for final in plan.splits[arm.name]
                if all(result["seed"] != final.split.seed for result in evaluation.results(arm.name))
            ]
            if missing:
                with ray_session(compute.address):
                    _run(plan, evaluation, built, missing, compute)
            yield evaluation


def record_seed(
    plan: EvaluationPlan,
    evaluation: Evaluation,
    name: str,
    final: FinalSplit,
    record: dict[str, Any],
    arrays: dict[str, NDArray[Any]],
) -> None:
    """Score one seed's test predictions, once, and add them to the record."""
    labels, predicted = plan.corpus.labels[final.test], arrays["predicted"].astype(np.int64)
    result = {key: value for key, value in record.items() if key not in METRICS} | {
        "seed": final.split.seed,
        "accuracy": float((predicted == labels).mean()),
        "macro_f1": macro_f1(confusion_matrix(labels, predicted, len(plan.corpus.classes))),
        "validation": {metric: record[metric] for metric in METRICS if metric in record},
    }
    validation = arrays.get("validation", np.empty((0, len(plan.corpus.classes)), np.float32))
    validation_labels = final.split.validation.labels[: len(validation)]
    evaluation.add(name, result, Predictions(final.test, labels, predicted, validation, validation_labels))


def _header(plan: EvaluationPlan, artifacts: Artifacts) -> Header:
    return Header(
        kind=plan.kind,
        id=uuid.uuid4().hex,
        started=time.time(),
        corpus=plan.corpus.name,
        classes=plan.corpus.classes,
        notices=list(plan.corpus.notices),
        config=plan.config,
        arms=list(plan.arms),
        seeds=plan.seeds,
        artifacts=artifacts.fingerprint,
        versions=versions(),
    )


def _run(
    plan: EvaluationPlan,
    evaluation: Evaluation,
    built: Sequence[Artifacts],
    missing: Sequence[tuple[Arm, FinalSplit]],
    compute: Compute,
) -> None:
    import ray

    from tuner.runtime.worker import Recipe, run_seed, share

    slot = choose_slot(compute, largest_bytes(built))
    shared = share(built, len(plan.corpus.classes), slot)
    recipes = {
        arm.name: Recipe(arm.model, arm.params, plan.builder.keys(settings))
        for arm, settings in zip(plan.arms, plan.configs(), strict=True)
    }
    # max_calls=0 keeps a GPU worker, and the tensors on its device, from one seed to the next.
    task = ray.remote(num_cpus=slot.cpus, num_gpus=slot.gpus, max_calls=0, max_retries=_WORKER_DEATHS)(run_seed)
    waiting = list(reversed(missing))
    running: dict[Any, tuple[Arm, FinalSplit]] = {}
    with stage("Training the final seeds", len(missing)) as advance:
        while waiting or running:
            while waiting and len(running) < (compute.max_concurrent or len(missing)):
                arm, final = waiting.pop()
                running[task.remote(shared, recipes[arm.name], final.split, final.test)] = arm, final
            (done,), _ = ray.wait(list(running))
            arm, final = running.pop(done)
            try:
                outcome = ray.get(done)
            except ray.exceptions.RayError as error:
                raise RunError(f"The workers of {arm.name!r} kept dying on seed {final.split.seed}: {error}") from error
            if outcome.fatal or outcome.failure:
                raise RunError(outcome.fatal or f"{arm.name!r} failed on seed {final.split.seed}: {outcome.failure}")
            record_seed(plan, evaluation, arm.name, final, outcome.record, outcome.arrays)
            advance(1)
