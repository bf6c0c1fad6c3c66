"""The unit of work: some seeds of one config, on arrays that are read in place. It knows nothing of Ray."""

import os
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphs.support import first_line
from graphs.support.capacity import peak_bytes
from graphs.support.process import is_out_of_memory, release_gpu_memory
from graphs.views.artifacts import Artifacts
from model.members import Model
from model.metrics import decide_like, measure
from model.registry import PLUGIN_MODULE, Plugin
from model.task import Fit, Split, Task
from model.trained import TrainedModel
from tuner.runtime.queue import Job, Outcome
from tuner.store.record import Predictions, Result

__all__ = ["Shared", "is_spoilt", "run_seeds"]


@dataclass(frozen=True)
class Shared:
    """What every run needs.

    Attributes:
        views: By key. On their way to a Ray worker, they are places in the object store.
        largest_bytes: The size of the views of the config that has most.
        device, memory: As in a `Task`.
        splits: Where the views hold only some of the texts, what takes the place of each seed's split.
        train: What runs a job that is no config of a family, such as a student.
    """

    views: Mapping[str, Any]
    texts: int
    classes: int
    largest_bytes: int
    plugins: Sequence[Plugin]
    device: str = "cpu"
    memory: int = 0
    splits: Mapping[int, Split] = field(default_factory=dict)
    train: Callable[["Shared", Job, Sequence[Split]], Iterator[Outcome]] | None = None

    @classmethod
    def of(cls, built: Sequence[Artifacts], classes: int, plugins: Sequence[Plugin] = ()) -> "Shared":
        """With each distinct view of these configs once."""
        views = {view.key: view for artifacts in built for view in artifacts.views.values()}
        largest = max(sum(view.nbytes for view in artifacts.views.values()) for artifacts in built)
        return cls(views, built[0].texts, classes, largest, plugins)


def run_seeds(shared: Shared, job: Job, splits: Sequence[Split]) -> list[Outcome]:
    """Train these seeds, up to one that fails. Its error is returned, not raised, so the process stays usable."""
    outcomes: list[Outcome] = []
    failed = []
    try:
        outcomes.extend((shared.train or _train)(shared, job, splits))
    except Exception as error:
        failed.append(Outcome(failure=_reason(error, shared.device)))
    if failed:  # only outside the handler has the traceback let go of the run's tensors
        with suppress(RuntimeError):  # after some of CUDA's errors, every call fails
            release_gpu_memory()
    # Each seed of a pack is charged an equal part of its time.
    seconds = max((outcome.result["seconds"] for outcome in outcomes), default=0)
    return [replace(each, result=each.result | {"seconds": seconds / len(outcomes)}) for each in outcomes] + failed


def is_spoilt() -> bool:
    """Whether CUDA has failed here in a way that only a new process is sure to be rid of."""
    import torch

    from model.capture import failed_captures

    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()  # an illegal access or a failed assertion is raised by every later call
    except RuntimeError:
        return True
    return bool(failed_captures)


def _reason(error: Exception, device: str) -> str:
    if is_out_of_memory(error) and device != "cpu":
        return f"out of memory in its share of a GPU; raise --gpus-per-trial ({first_line(error)})"
    # On a CPU, torch raises a plain RuntimeError.
    if is_out_of_memory(error) or isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
        return f"out of memory ({first_line(error)})"
    lines = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(PLUGIN_MODULE)
    ]
    return f"{type(error).__name__}: {first_line(error)}{''.join(lines[-1:])}"


def _train(shared: Shared, job: Job, splits: Sequence[Split]) -> Iterator[Outcome]:
    import torch

    started = time.time()
    splits = [shared.splits.get(split.seed, split) for split in splits]
    model = Model.parse(job.model, job.params)
    tasks = []
    for member, keys in zip(model.members, job.views, strict=True):
        views = {name: shared.views[key] for name, key in keys.items()}
        artifacts = Artifacts(shared.texts, member.settings.augmented, views)
        tasks.append(Task(artifacts, shared.classes, device=shared.device, memory=shared.memory))
    learning = [member.held_out(task, splits) for member, task in zip(model.members, tasks, strict=True)]
    for split, *fits in zip(splits, *learning, strict=True):
        result, predictions = _validated(model, fits, split)
        if len(split.test):
            probabilities = _trained(model, tasks, fits, split, job.refits).predict(split.test)
            predictions = replace(
                predictions, rows=split.test, predicted=decide_like(probabilities, split.train.labels)
            )
        result |= {
            "started": started,
            "seconds": time.time() - started,
            "peak_memory_mb": peak_bytes() / 2**20,
            "shared_memory_mb": sum(shared.views[key].nbytes for key in job.view_keys) / 2**20,
            "device": shared.device,
            "pid": os.getpid(),
        }
        if shared.device == "cuda":
            result["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated() / 2**20
        yield Outcome(result, predictions, notices=[fit.notice for fit in fits if fit.notice])


def _validated(model: Model, fits: Sequence[Fit], split: Split) -> tuple[Result, Predictions]:
    cross_fitted = model.mix([fit.cross_fitted for fit in fits], split.train.multi_label)
    result = {
        "seed": split.seed,
        **measure(cross_fitted, split.validation.labels),
        "steps": sum(fit.steps for fit in fits),
        "member_steps": [fit.steps for fit in fits],
        "steps_run": sum(fit.steps_run for fit in fits),
        "statistics": {name: float(value) for name, value in fits[0].statistics.items()},
    }
    return result, Predictions(validation=cross_fitted.astype(np.float32), validation_labels=split.validation.labels)


def _trained(model: Model, tasks: Sequence[Task], fits: Sequence[Fit], split: Split, refits: bool) -> TrainedModel:
    train = split.pool if refits else split.train
    tasks = [
        replace(task, train=train, seed=split.seed, steps=fit.steps) for task, fit in zip(tasks, fits, strict=True)
    ]
    weights = [fit.weights for fit in fits]
    if refits:
        weights = [member.family.fit(task, member.settings) for member, task in zip(model.members, tasks, strict=True)]
    return TrainedModel(model, tasks, weights).self_trained()
