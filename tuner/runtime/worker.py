"""What runs on a Ray worker: one seed of one config, on arrays that are read in place."""

import gc
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from graphs.artifacts import Artifacts, View
from model.metrics import measure
from model.settings import make_settings
from model.splits import Rows, Split
from tuner.provenance import training_code
from tuner.runtime.memory import begin_run, peak_bytes
from tuner.runtime.slots import Slot

__all__ = ["Outcome", "Recipe", "Shared", "run_seed", "share"]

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


@dataclass(frozen=True)
class Recipe:
    """A config, with the keys of its views."""

    family: str
    params: Mapping[str, Any]
    views: Mapping[str, str]


@dataclass(frozen=True)
class Outcome:
    """One seed's result, or why there is none.

    Attributes:
        record: Cross-fitted validation scores and the run's cost, as JSON values.
        failure: Why this config could not be trained.
        fatal: Why no config can be trained on this worker.
        arrays: For a final seed, `predicted` test classes and `validation` probabilities.
    """

    record: dict[str, Any] = field(default_factory=dict)
    failure: str | None = None
    fatal: str | None = None
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)


def share(built: Sequence[Artifacts], classes: int, slot: Slot) -> Shared:
    """Put each distinct view into the object store, once. Training needs no strings."""
    views = {view.key: view for artifacts in built for view in artifacts.views.values()}
    stored = {key: ray.put(replace(view, terms=[])) for key, view in views.items()}
    return Shared(stored, built[0].texts, classes, slot, training_code())


def run_seed(shared: Shared, recipe: Recipe, split: Split, test: Rows | None = None) -> Outcome:
    """Train one seed. An error in training is returned, not raised, so the process stays usable."""
    import torch

    node = ray.util.get_node_ip_address()
    if training_code() != shared.code:
        return Outcome(
            fatal=f"The worker on {node} runs other shorttune code ({training_code()}) than the driver "
            f"({shared.code}). Install the same version on every node; `ray up` again does that."
        )
    for key in recipe.views.values():
        if key not in _views:
            _views[key] = ray.get(shared.views[key])
    try:
        outcome = _train(shared, recipe, split, test)
        return replace(outcome, record=outcome.record | {"node": node, "pid": os.getpid()})
    except Exception as error:
        failure = _reason(error, shared.slot)
    # Only here, outside the handler, has the traceback let go of the run's tensors.
    gc.collect()
    torch.cuda.empty_cache()
    return Outcome(failure=failure)


def _reason(error: Exception, slot: Slot) -> str:
    import torch

    if isinstance(error, torch.OutOfMemoryError) and slot.gpus:
        return f"out of memory in its {slot.gpus:g} of a GPU; raise --gpus-per-trial ({_first_line(error)})"
    # On a CPU, torch raises a plain RuntimeError.
    if isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error):
        return f"out of memory ({_first_line(error)})"
    return f"{type(error).__name__}: {_first_line(error)}"


def _train(shared: Shared, recipe: Recipe, split: Split, test: Rows | None) -> Outcome:
    import torch

    from model.training import train

    torch.set_num_threads(max(1, int(shared.slot.cpus)))
    device = torch.device("cpu")
    if shared.slot.gpus and torch.cuda.is_available():
        device = torch.device("cuda", 0)  # Ray shows a worker only the GPU that it was given
        torch.cuda.set_per_process_memory_fraction(shared.slot.gpus, device)
        torch.cuda.reset_peak_memory_stats(device)
    begin_run()
    started = time.time()
    settings = make_settings(recipe.family, recipe.params)
    views = {name: _views[key] for name, key in recipe.views.items()}
    artifacts = Artifacts(shared.texts, settings.augmentation != "none", views)
    fit = train(artifacts, settings, shared.classes, split, device)
    arrays: dict[str, NDArray[Any]] = {}
    if test is not None:
        predicted = fit.network.probabilities(test).argmax(axis=1).astype(np.int32)
        arrays = {"predicted": predicted, "validation": fit.cross_fitted.astype(np.float32)}
    record = {
        "seed": split.seed,
        **measure(fit.cross_fitted, split.validation.labels),
        "steps": fit.steps,
        "steps_run": fit.steps_run,
        "started": started,
        "seconds": time.time() - started,
        "peak_memory_mb": peak_bytes() / 2**20,
        "shared_memory_mb": sum(view.nbytes for view in views.values()) / 2**20,
        "device": device.type,
        "statistics": fit.statistics,
    }
    if device.type == "cuda":
        record["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(device) / 2**20
    return Outcome(record, arrays=arrays)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300]
