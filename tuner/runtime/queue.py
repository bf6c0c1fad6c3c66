"""What decides which configs and seeds run next. It knows nothing of Ray.

Every decision follows from the record and is written to it at once, so a new driver carries on
exactly where a dead one stopped.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphs.support import RunError, say
from model.task import Split
from tuner.store.record import Predictions, Record, Result

__all__ = ["Job", "JobQueue", "Outcome"]

_MOST_CRASHES = 4  # of the workers of one job, with no seed in between


@dataclass(frozen=True)
class Job:
    """Seeds of one config, which one worker runs in order until it is told to stop.

    Attributes:
        name: The config's name in its record.
        views: For each of its members, the key of each view.
        splits: Places in the queue's `splits`.
        races: Whether it may be stopped early, so that a pack should not run far ahead.
        refits: Whether a seed is trained again, on its validation labels too, before it predicts its test texts.
    """

    name: str
    model: str
    params: Mapping[str, Any]
    views: Sequence[Mapping[str, str]]
    splits: range
    races: bool = False
    refits: bool = False

    @property
    def key(self) -> tuple[str, int]:
        """The same for a job and for what is left of it."""
        return self.name, self.splits.stop

    @property
    def view_keys(self) -> set[str]:
        """Those of all its members."""
        return {key for views in self.views for key in views.values()}

    def packs(self) -> Iterator[range]:
        """Its places, as many at a time as are worth training together. In a race they grow: 2, 4, 12, …"""
        left = self.splits
        while left:
            pack = left[: max(2, 2 * left.start)] if self.races else left
            yield pack
            left = left[len(pack) :]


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


class JobQueue[R: Record[Any]](ABC):
    """Hands out jobs, and records what comes of them.

    Attributes:
        packed: Whether workers train several seeds at once.
        slots: How many jobs can train at once.
        reports: The number of seeds that it has recorded.
    """

    def __init__(self, record: R, splits: Sequence[Split]) -> None:
        self.record = record
        self.splits = splits
        self.packed = False
        self.slots = 1
        self.reports = 0
        self.active: set[tuple[str, int]] = set()
        self._crashes: Counter[tuple[str, int]] = Counter()
        self._said: set[str] = set()

    @abstractmethod
    def unfinished(self) -> list[Job]:
        """What is left of each job that the record knows of."""

    def startable(self) -> list[Job]:
        """Those of `unfinished` that this driver is to run."""
        return self.unfinished()

    def has_work(self) -> bool:
        """Whether anything is left to run."""
        return bool(self.startable())

    def next_job(self) -> Job | None:
        """An interrupted job, or else a new one. None if there is nothing to start at present."""
        job = next((job for job in self.startable() if job.key not in self.active), None) or self._new_job()
        if job:
            self.active.add(job.key)
        return job

    def finish(self, job: Job, places: Sequence[int], outcomes: Sequence[Outcome]) -> bool:
        """Record what came of the seeds at these places, which ran together. Returns whether the job goes on."""
        going = False
        for place, outcome in zip(places, outcomes, strict=False):
            if outcome.fatal:
                raise RunError(outcome.fatal)
            if outcome.failure:
                self.fail(replace(job, splits=range(place, job.splits.stop)), outcome.failure)
                return False
            for notice in set(outcome.notices) - self._said:
                self._said.add(notice)
                say(notice)
            going = self.report(job, outcome.result, outcome.predictions, more=place != places[-1])
        return going

    def report(self, job: Job, result: Result, predictions: Predictions, more: bool = False) -> bool:
        """Record one seed. Returns whether the job goes on, which it does while its pack has `more`."""
        self.record.add(job.name, result, predictions)
        self.reports += 1
        self._crashes[job.key] = 0
        going = more or self._goes_on(job)
        if not going:
            self.active.discard(job.key)
        return going

    def fail(self, job: Job, reason: str) -> None:
        """The job's config could not be trained."""
        self.active.discard(job.key)
        self._failed(job, reason)

    def lose_worker(self, job: Job, reason: str) -> None:
        """The job's process or node died. It goes on from its next seed, unless it keeps doing that."""
        self.active.discard(job.key)
        self._crashes[job.key] += 1
        if self._crashes[job.key] >= _MOST_CRASHES:
            return self.fail(job, f"its worker died {_MOST_CRASHES} times in a row: {reason}")
        (left,) = (each for each in self.unfinished() if each.key == job.key)
        return say(f"{job.name} lost its worker, and goes on from seed {self.splits[left.splits.start].seed}.")

    def pause(self) -> None:
        """The time is up. Bring whatever follows from the results so far up to date."""
        self.active.clear()

    def _new_job(self) -> Job | None:
        return None

    def _goes_on(self, job: Job) -> bool:
        return any(left.key == job.key for left in self.unfinished())

    @abstractmethod
    def _failed(self, job: Job, reason: str) -> None: ...
