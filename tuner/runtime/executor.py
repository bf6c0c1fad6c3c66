"""The one way in which a search, a final or an ablation is begun, resumed and run. It has two back ends."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from graphs.resources.pretrained import keeping_commits, unload_encoders
from graphs.support import InputError, say, unknown_name
from graphs.support.process import allowing_gpu, best_device, holds_gpu_memory, release_gpu_memory
from tuner.experiment.provenance import training_code
from tuner.runtime.plan import Plan
from tuner.runtime.queue import JobQueue
from tuner.runtime.session import ray_session
from tuner.runtime.slots import Compute, choose_slot
from tuner.runtime.worker import Shared, run_seeds
from tuner.store.following import recording
from tuner.store.record import Record
from tuner.store.workspace import Workspace

__all__ = ["executing"]

R = TypeVar("R", bound=Record[Any])
Watch = Callable[[Any], AbstractContextManager[Callable[[], None]]]


@contextmanager
def executing(plan: Plan[R], workspace: Workspace, compute: Compute, watch: Watch) -> Iterator[R]:
    """Run what the plan's record lacks, then yield the record while this process is still its driver.

    `watch(queue)` is entered while seeds train, and gives a function that is called often.
    """
    backend = os.environ.get("TUNER_EXECUTOR") or "ray"
    if backend not in _BACKENDS:
        raise InputError(unknown_name("TUNER_EXECUTOR", backend, _BACKENDS))
    with workspace.open(plan.record) as folder, allowing_gpu(compute.gpus_per_trial != 0), ExitStack() as following:
        following.enter_context(keeping_commits(plan.stored_commits(folder), offline=plan.offline))
        plan = plan.resumed(folder)  # refuses before the slow building
        for notice in plan.notices():
            say(notice)
        with _BACKENDS["ray" if compute.address else backend](compute, watch) as runner:
            for number, stage in enumerate(plan.stages(folder)):
                shared = Shared.of(stage.build(), len(plan.corpus.classes), plan.plugins())
                queue = stage.queue(folder)
                if number == 0:
                    following.enter_context(recording(workspace, queue.record.journal))
                    if queue.record.header.versions["code"] != training_code():
                        say(f"The training code has changed since {folder} began, so new seeds may differ a little.")
                if queue.has_work():
                    runner.run(queue, shared)
        for plugin in plan.plugins():
            if plugin.is_edited:
                say(f"{plugin.path} has been edited since it was loaded. Every seed of this run used it as it was.")
        yield queue.record


class _Backend(ExitStack):
    """Runs a queue's jobs. What it starts for them lasts until it is closed."""

    def __init__(self, compute: Compute, watch: Watch) -> None:
        super().__init__()
        self._compute = compute
        self._watch = watch

    @abstractmethod
    def run(self, queue: JobQueue[Any], shared: Shared) -> None:
        """Run jobs until the queue has no more."""


class _InProcess(_Backend):
    """Runs one job after another, right here. A debugger can follow it, and nothing has to start."""

    def run(self, queue: JobQueue[Any], shared: Shared) -> None:
        shared = replace(shared, device=best_device())
        with self._watch(queue) as tick:
            while job := queue.next_job():
                for place in job.splits:
                    goes_on = queue.finish(job, [place], run_seeds(shared, job, [queue.splits[place]]))
                    tick()
                    if not goes_on:
                        break


class _OnRay(_Backend):
    """Runs jobs side by side as trials of Ray Tune. Ray starts with the first that there is, and serves all stages."""

    _started = False

    def run(self, queue: JobQueue[Any], shared: Shared) -> None:
        from tuner.runtime.tune_driver import run_jobs

        if not self._started:
            self.enter_context(ray_session(self._compute.address))
            self._started = True
        if holds_gpu_memory():  # the views are built, and the workers need the room
            unload_encoders()
            release_gpu_memory()
        slot = choose_slot(self._compute, shared.largest_bytes)
        queue.packed = bool(slot.memory)
        with self._watch(queue) as tick:
            run_jobs(queue, shared, slot, self._compute.max_concurrent, tick)


_BACKENDS: dict[str, type[_Backend]] = {"ray": _OnRay, "in-process": _InProcess}
