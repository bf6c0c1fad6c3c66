"""The one way in which a search, a final or an ablation is begun, resumed and run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from graphs.support import say
from graphs.support.process import allowing_gpu
from model.registry import plugins_of
from tuner.experiment.provenance import training_code
from tuner.runtime.plan import Plan
from tuner.runtime.session import ray_session
from tuner.runtime.slots import Compute, choose_slot
from tuner.store.following import recording
from tuner.store.record import Record
from tuner.store.workspace import Workspace

__all__ = ["executing"]

R = TypeVar("R", bound=Record[Any])


@contextmanager
def executing(
    plan: Plan[R],
    workspace: Workspace,
    compute: Compute,
    watch: Callable[[Any], AbstractContextManager[Callable[[], None]]],
) -> Iterator[R]:
    """Run what the plan's record lacks, then yield the record while this process is still its driver.

    `watch(agenda)` is entered while seeds train, and gives a function that is called often.
    """
    with workspace.open(plan.record) as folder, allowing_gpu(compute.gpus_per_trial != 0):
        plan = plan.resumed(folder)  # refuses before the slow building
        for notice in plan.notices():
            say(notice)
        for stage, last in plan.stages(folder):
            built = stage.build()  # it forks, so Ray and MLflow's thread start anew for each stage
            agenda = stage.agenda(folder)
            if last and agenda.record.header.versions["code"] != training_code():
                say(f"The training code has changed since {folder} began, so new seeds may differ a little.")
            with recording(workspace, agenda.record.journal, goes_on=not last):
                if agenda.has_work():
                    from tuner.runtime.tune_driver import run_jobs
                    from tuner.runtime.worker import share

                    largest = max(sum(view.nbytes for view in artifacts.views.values()) for artifacts in built)
                    with ray_session(compute.address):
                        slot = choose_slot(compute, largest)
                        agenda.packed = bool(slot.memory)
                        shared = share(built, len(plan.corpus.classes), slot, plugins_of(plan.families()))
                        with watch(agenda) as tick:
                            run_jobs(agenda, shared, compute.max_concurrent, tick)
                if last:
                    yield agenda.record
