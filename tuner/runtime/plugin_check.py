"""Find out, before a search, whether a family from outside can be trained at all."""

from typing import Any

from graphs.support import InputError
from model.registry import plugins_of
from model.settings import NetworkSettings, Settings
from model.task import Split
from tuner.runtime.plan import Plan
from tuner.runtime.queue import Job
from tuner.runtime.worker import Shared, run_seeds

__all__ = ["check_family"]


def check_family(plan: Plan[Any], family: str, settings: Settings, split: Split) -> None:
    """Run one seed of a plugin's config as a worker would, and raise if that fails. A network takes a single step."""
    if not plugins_of([family]):
        return
    params = settings.model_dump() | ({"max_steps": 1} if isinstance(settings, NetworkSettings) else {})
    shared = Shared.of([plan.builder.build(settings)], len(plan.corpus.classes))
    job = Job(family, family, params, [plan.builder.keys(settings)], range(1))
    (outcome,) = run_seeds(shared, job, [split])
    if outcome.failure:
        raise InputError(f"The default config of {family} cannot be trained: {outcome.failure}. Mend its plugin.")
