"""The one way in which a search, a final, an ablation or a distillation is begun, resumed and run."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.resources.encoding import Chunks, Encoding, encode_here, encoding_by
from graphs.resources.pretrained import keeping_commits, unload_encoders
from graphs.support import InputError, say, unknown_name
from graphs.support.clock import OutOfTimeError, check_time, stopping_when
from graphs.support.process import allowing_gpu, best_device, holds_gpu_memory, release_gpu_memory
from tuner.experiment.provenance import training_code
from tuner.runtime.plan import Plan
from tuner.runtime.queue import JobQueue
from tuner.runtime.session import ray_session
from tuner.runtime.slots import Compute, choose_slot
from tuner.runtime.staging import BuiltStages
from tuner.runtime.worker import Shared, run_seeds
from tuner.store.following import recording
from tuner.store.record import Record
from tuner.store.workspace import Workspace

if TYPE_CHECKING:
    from tuner.runtime.encoders import ClusterEncoders

__all__ = ["executing"]

_FEWEST_CHUNKS_TO_SPREAD = 8  # fewer take less time than starting a worker
Watch = Callable[[Any], AbstractContextManager[Callable[[], None]]]


@contextmanager
def executing[R: Record[Any]](plan: Plan[R], workspace: Workspace, compute: Compute, watch: Watch) -> Iterator[R]:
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
        queue: JobQueue[R] | None = None
        try:
            with (
                stopping_when(partial(plan.is_over, folder)),
                _BACKENDS["ray" if compute.address else backend](compute, watch) as runner,
            ):
                for stage, shared in runner.built(plan.stages(folder)):
                    queue = stage.queue(folder) if queue else following.enter_context(_opened(stage, folder, workspace))
                    if queue.has_work():
                        (runner.run_here if stage.is_light else runner.run)(queue, shared)
                    check_time()
        except OutOfTimeError:
            queue = queue or following.enter_context(_opened(plan, folder, workspace))
            queue.pause()
            say("The time is up. Finished work is kept, and the same command goes on from here.")
        for plugin in plan.plugins():
            if plugin.is_edited:
                say(f"{plugin.path} has been edited since it was loaded. Every seed of this run used it as it was.")
        assert queue is not None, "every plan has a stage"
        yield queue.record


@contextmanager
def _opened[R: Record[Any]](stage: Plan[R], folder: Path, workspace: Workspace) -> Iterator[JobQueue[R]]:
    """A command's first queue. From then on, MLflow and the storage follow the record."""
    queue = stage.queue(folder)
    with recording(workspace, queue.record.journal):
        if queue.record.header.versions["code"] != training_code():
            say(f"The training code has changed since {folder} began, so new seeds may differ a little.")
        yield queue


class _InProcess(ExitStack):
    """Runs one job after another, right here. A debugger can follow it, and nothing has to start."""

    def __init__(self, compute: Compute, watch: Watch) -> None:
        super().__init__()
        self._compute = compute
        self._watch = watch

    def built(self, stages: Iterator[Plan[Any] | None]) -> BuiltStages:
        """The stages with their views. What it starts for them, or for their jobs, lasts until it is closed."""
        self._stages = self.enter_context(closing(BuiltStages(stages)))
        return self._stages

    def run(self, queue: JobQueue[Any], shared: Shared) -> None:
        """Run jobs until the queue has no more."""
        self.run_here(queue, shared)

    def run_here(self, queue: JobQueue[Any], shared: Shared) -> None:
        """`run`, in this process."""
        shared = replace(shared, device=best_device())
        with self._watching(queue) as tick:
            while job := queue.next_job():
                for place in job.splits:
                    check_time()
                    goes_on = queue.finish(job, [place], run_seeds(shared, job, [queue.splits[place]]))
                    tick()
                    if not goes_on:
                        break

    def _watching(self, queue: JobQueue[Any]) -> AbstractContextManager[Callable[[], None]]:
        return self._watch(queue)


class _OnRay(_InProcess):
    """Runs jobs side by side as trials of Ray Tune. Ray starts when it is first needed, and serves all stages.

    A cluster also encodes, and does so for the next stage while the present one trains.
    """

    def __init__(self, compute: Compute, watch: Watch) -> None:
        super().__init__(compute, watch)
        self._started = False
        self._encoders: ClusterEncoders | None = None
        self._session = self.enter_context(ExitStack())  # outlasts the building, which may use Ray to the last

    def built(self, stages: Iterator[Plan[Any] | None]) -> BuiltStages:
        if self._compute.address:
            self.enter_context(encoding_by(self._encode))
        return super().built(stages)

    def run(self, queue: JobQueue[Any], shared: Shared) -> None:
        from tuner.runtime.tune_driver import run_jobs

        self._start()
        if self._encoders:
            self._encoders.release()
        if holds_gpu_memory():  # the views are built, and the workers need the room
            unload_encoders()
            release_gpu_memory()
        slot = choose_slot(self._compute, shared.largest_bytes)
        queue.packed = bool(slot.memory)
        with self._watching(queue) as tick:
            run_jobs(queue, shared, slot, self._compute.max_concurrent, tick)

    def _start(self) -> None:
        if not self._started:
            check_time()
            self._session.enter_context(ray_session(self._compute.address))
            self._started = True

    def _encode(self, encoding: Encoding, chunks: Sequence[Sequence[str]]) -> Chunks:
        from tuner.runtime.encoders import ClusterEncoders

        if len(chunks) < _FEWEST_CHUNKS_TO_SPREAD:
            return encode_here(encoding, chunks)
        self._start()
        if not self._encoders:
            self._encoders = ClusterEncoders(self._compute)
            self._session.callback(self._encoders.release)
        return self._encoders.encode(encoding, chunks)

    @contextmanager
    def _watching(self, queue: JobQueue[Any]) -> Iterator[Callable[[], None]]:
        if self._compute.address:
            self._start()
        with self._watch(queue) as update:

            def tick() -> None:
                update()
                if self._compute.address and queue.reports:  # no sooner, or encoders would take the trials' slots
                    self._stages.build_ahead()

            yield tick


_BACKENDS: dict[str, type[_InProcess]] = {"ray": _OnRay, "in-process": _InProcess}
