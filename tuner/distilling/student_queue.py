"""Which student is trained next: those of the ladder, and then those that Optuna suggests."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphs.support import say
from model.task import Labelled, Split
from tuner.distilling.measuring import speed
from tuner.distilling.sampling import suggest
from tuner.distilling.settings import StudentSettings, ladder
from tuner.runtime.queue import Job, JobQueue
from tuner.store.distillations import Distillation, Exported
from tuner.store.record import Predictions, Result

__all__ = ["TRANSFER", "StudentQueue"]

TRANSFER = "transfer set"  # its key among the shared views; the encoders' are their short names
_NO_LABELS = Labelled(np.empty(0, np.int64), np.empty(0, np.int64))
_ONLY_SEED = Split(0, _NO_LABELS, _NO_LABELS, np.empty(0, bool))


class StudentQueue(JobQueue[Distillation]):
    """It times each student here, on `texts`, so that all are timed on one machine.

    Args:
        depths: As in `ladder`.
        trials: How many students are to be searched beyond the ladder.
    """

    def __init__(self, record: Distillation, depths: Mapping[str, int], trials: int, texts: Sequence[str]) -> None:
        super().__init__(record, [_ONLY_SEED])
        self._depths = depths
        self._trials = trials
        self._texts = texts
        self._given_up: set[str] = set()
        proposed = {student.name for student in record.students()}
        for settings in ladder(depths):
            if settings.title not in proposed:
                record.propose(settings.title, settings.model_dump(), searched=False)

    @property
    def left(self) -> int:
        """How many students are yet to be trained."""
        return len(self.startable()) + max(0, self._trials - self._searched())

    def unfinished(self) -> list[Job]:
        untrained = [student for student in self.record.students() if student.result is None]
        return [_job(student.name, StudentSettings(**student.params)) for student in untrained]

    def startable(self) -> list[Job]:
        return [job for job in self.unfinished() if job.name not in self._given_up]

    def has_work(self) -> bool:
        return self.left > 0

    def report(self, job: Job, result: Result, predictions: Predictions, more: bool = False) -> bool:
        assert isinstance(predictions, Exported), "that is what `train_student` gives"
        return super().report(job, result | speed(predictions, self._texts), predictions, more)

    def _searched(self) -> int:
        return sum(student.searched for student in self.record.students())

    def _new_job(self) -> Job | None:
        searched = self._searched()
        settings = suggest(self._depths, self.record.students()) if searched < self._trials else None
        if settings is None:
            return None
        name = f"trial {searched + 1}: {settings.title}"
        self.record.propose(name, settings.model_dump(), searched=True)
        return _job(name, settings)

    def _failed(self, job: Job, reason: str) -> None:
        """The others go on. The next run tries this one again, since memory may have been the cause."""
        self._given_up.add(job.name)
        self.record.add_failure(job.name, reason)
        say(f"The student {job.name!r} failed: {reason}")


def _job(name: str, settings: StudentSettings) -> Job:
    views = {"transfer": TRANSFER} | ({"pretrained": settings.encoder} if settings.encoder else {})
    return Job(name, "student", settings.model_dump(), [views], range(1))
