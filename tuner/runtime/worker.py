"""What runs on a Ray worker: some seeds of one config, on arrays that are read in place."""

import gc
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import ray

from graphs.support import InputError, first_line
from graphs.views.artifacts import Artifacts, View
from model.blending import mix
from model.metrics import Probabilities, as_probabilities, measure
from model.registry import Plugin
from model.task import Fit, Split, Task
from tuner.experiment.members import BLEND, Member, members_of
from tuner.experiment.provenance import training_code
from tuner.runtime.agenda import Job
from tuner.runtime.memory import begin_run, peak_bytes
from tuner.runtime.slots import Slot
from tuner.store.record import Predictions, Result

__all__ = ["Outcome", "Shared", "run_seeds", "share"]

# Holding on to a view keeps its device tensors alive from one trial to the next.
_views: dict[str, View] = {}


@dataclass(frozen=True)
class Shared:
    """What every run needs. `views` maps each key to its place in the object store."""

    views: Mapping[str, Any]
    texts: int
    classes: int
    slot: Slot
    code: str
    plugins: Sequence[Plugin]


@dataclass(frozen=True)
class Outcome:
    """One seed's result, or why there is none.

    Attributes:
        result: Cross-fitted validation scores and the run's cost, as JSON values.
        failure: Why this config could not be trained.
        fatal: Why no config can be trained on this worker.
    """

    result: Result = field(default_factory=dict)
    predictions: Predictions = field(default_factory=Predictions)
    failure: str | None = None
    fatal: str | None = None
    notices: Sequence[str] = ()


def share(built: Sequence[Artifacts], classes: int, slot: Slot, plugins: Sequence[Plugin] = ()) -> Shared:
    """Put each distinct view into the object store, once. Training needs no strings."""
    views = {view.key: view for artifacts in built for view in artifacts.views.values()}
    stored = {key: ray.put(replace(view, terms=[])) for key, view in views.items()}
    return Shared(stored, built[0].texts, classes, slot, training_code(), plugins)


def run_seeds(shared: Shared, job: Job, splits: Sequence[Split]) -> list[Outcome]:
    """Train these seeds, up to one that fails. Its error is returned, not raised, so the process stays usable."""
    import torch

    node = ray.util.get_node_ip_address()
    if training_code() != shared.code:
        problem = f"The worker on {node} runs other shorttune code ({training_code()}) than the driver ({shared.code})."
        return [Outcome(fatal=f"{problem} Install the same version on every node; `ray up` again does that.")]
    try:
        for plugin in shared.plugins:
            plugin.load()
    except InputError as error:
        return [Outcome(fatal=f"On {node}: {error} Whatever a plugin imports must be installed on every node.")]
    for key in _keys(job):
        if key not in _views:
            _views[key] = ray.get(shared.views[key])
    outcomes: list[Outcome] = []
    try:
        for outcome in _train(shared, job, splits):
            outcomes.append(replace(outcome, result=outcome.result | {"node": node, "pid": os.getpid()}))
        return _sharing_time(outcomes)
    except Exception as error:
        failure = _reason(error, shared.slot)
    # Only here, outside the handler, has the traceback let go of the run's tensors.
    gc.collect()
    torch.cuda.empty_cache()
    return [*_sharing_time(outcomes), Outcome(failure=failure)]


def _keys(job: Job) -> set[str]:
    return {key for views in job.views for key in views.values()}


def _reason(error: Exception, slot: Slot) -> str:
    import torch

    if isinstance(error, torch.OutOfMemoryError) and slot.gpus:
        return f"out of memory in its {slot.gpus:g} of a GPU; raise --gpus-per-trial ({first_line(error)})"
    # On a CPU, torch raises a plain RuntimeError.
    if isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error):
        return f"out of memory ({first_line(error)})"
    return f"{type(error).__name__}: {first_line(error)}"


def _sharing_time(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Each seed of a pack is charged an equal part of its time."""
    seconds = max((outcome.result["seconds"] for outcome in outcomes), default=0)
    return [replace(each, result=each.result | {"seconds": seconds / len(outcomes)}) for each in outcomes]


def _train(shared: Shared, job: Job, splits: Sequence[Split]) -> Iterator[Outcome]:
    import torch

    torch.set_num_threads(max(1, int(shared.slot.cpus)))
    device = torch.device("cpu")
    if shared.slot.gpus and torch.cuda.is_available():
        device = torch.device("cuda", 0)  # Ray shows a worker only the GPU that it was given
        torch.cuda.set_per_process_memory_fraction(shared.slot.gpus, device)
        torch.cuda.reset_peak_memory_stats(device)
    begin_run()
    started, members, tasks = time.time(), members_of(job.family, job.params), []
    for member, keys in zip(members, job.views, strict=True):
        views = {name: _views[key] for name, key in keys.items()}
        artifacts = Artifacts(shared.texts, member.settings.augmentation != "none", views)
        tasks.append(Task(artifacts, shared.classes, device=str(device), memory=shared.slot.memory))
    learning = [
        each.family.validate_many(task, each.settings, splits) for each, task in zip(members, tasks, strict=True)
    ]
    for split, *fits in zip(splits, *learning, strict=True):
        result, predictions = _answers(job, list(zip(members, tasks, fits, strict=True)), split)
        result |= {
            "started": started,
            "seconds": time.time() - started,
            "peak_memory_mb": peak_bytes() / 2**20,
            "shared_memory_mb": sum(_views[key].nbytes for key in _keys(job)) / 2**20,
            "device": device.type,
        }
        if device.type == "cuda":
            result["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(device) / 2**20
        yield Outcome(result, predictions, notices=[fit.notice for fit in fits if fit.notice])


def _answers(job: Job, learnt: Sequence[tuple[Member, Task, Fit]], split: Split) -> tuple[Result, Predictions]:
    def mixed(answers: Sequence[Probabilities], texts: int) -> Probabilities:
        checked = [as_probabilities(answer, texts, learnt[0][1].classes) for answer in answers]
        weights = [member.weight for member, _, _ in learnt]
        return mix(checked, weights, job.params["sharpness"]) if job.family == BLEND else checked[0]

    def tested(member: Member, task: Task, fit: Fit) -> Probabilities:
        task = replace(task, train=split.pool if job.refits else split.train, seed=split.seed, steps=fit.steps)
        weights = member.family.fit(task, member.settings) if job.refits else fit.weights
        return member.family.predict(task, member.settings, weights, split.test)

    fits = [fit for _, _, fit in learnt]
    cross_fitted = mixed([fit.cross_fitted for fit in fits], len(split.validation))
    predictions = Predictions(validation=cross_fitted.astype(np.float32), validation_labels=split.validation.labels)
    if len(split.test):
        found = mixed([tested(*each) for each in learnt], len(split.test))
        predictions = replace(predictions, rows=split.test, predicted=found.argmax(axis=1))
    result = {
        "seed": split.seed,
        **measure(cross_fitted, split.validation.labels),
        "steps": sum(fit.steps for fit in fits),
        "steps_run": sum(fit.steps_run for fit in fits),
        "statistics": {name: float(value) for name, value in fits[0].statistics.items()},
    }
    return result | ({"member_steps": [fit.steps for fit in fits]} if job.family == BLEND else {}), predictions
