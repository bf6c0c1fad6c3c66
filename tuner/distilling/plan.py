"""A distillation, as the executor of searches and finals runs it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from graphs.support import digest, say, stage
from model.registry import Plugin
from model.settings import Settings
from tuner.classifying.classifier import Classifier
from tuner.distilling.pretrained import depths, load_pretrained
from tuner.distilling.student_queue import TRANSFER, StudentQueue
from tuner.distilling.teaching import encoders_of
from tuner.distilling.transfer_set import transfer_set
from tuner.distilling.work import train_student
from tuner.runtime.executor import executing
from tuner.runtime.plan import Plan
from tuner.runtime.slots import Compute
from tuner.runtime.worker import Shared
from tuner.store.distillations import Distillation, DistillationHeader
from tuner.store.workspace import Workspace

__all__ = ["DistillationPlan", "distilling"]

_TRAINING_COPIES = 4  # of an encoder's weights: with their gradients, and Adam's two moments


@dataclass(frozen=True, kw_only=True)
class DistillationPlan(Plan[Distillation]):
    """A teacher, and the texts on which it teaches.

    Attributes:
        texts: From `distinct_texts`.
        trials: How many students to search beyond the ladder.
        in_driver: Whether students train in this process, one after another.
        has_work: False once the record is known to hold every student.
    """

    teacher: Classifier
    texts: Sequence[str]
    trials: int
    in_driver: bool
    has_work: bool = True

    @cached_property
    def fingerprint(self) -> str:
        """That of the teacher and the texts."""
        return digest(self.teacher.manifest.model_dump(mode="json", exclude={"saved"}), list(self.texts))

    @property
    def record(self) -> str:
        """The same teacher and texts give the same folder, which then resumes."""
        return f"{self.name}/distillations/{self.fingerprint[:10]}"

    @property
    def is_light(self) -> bool:
        return self.in_driver

    def plugins(self) -> list[Plugin]:
        return [] if self.teacher.manifest.student else self.teacher.model.plugins()

    def configs(self) -> list[Settings]:
        return []

    def stored_commits(self, folder: Path) -> dict[str, str]:
        return {}  # the teacher has its own

    def notices(self) -> list[str]:
        return []

    def resumed(self, folder: Path) -> Self:
        record = Distillation(folder)
        if not record.begun:
            return self
        for path in record.discard_damaged():
            say(f"{path} is damaged, so that student is trained again.")
        return replace(self, has_work=self.queue(folder).has_work())

    def shared(self) -> Shared:
        """Only the driver asks the teacher, so workers need neither it nor its plugins."""
        classes = len(self.teacher.classes_)
        if not self.has_work:
            return Shared({}, len(self.texts), classes, 0, [])
        transfer = transfer_set(self.texts, self.teacher)
        names = encoders_of(self.teacher)
        encoders = {short: load_pretrained(names[short]) for short in depths(names)}
        largest = transfer.nbytes + _TRAINING_COPIES * max((each.nbytes for each in encoders.values()), default=0)
        return Shared({TRANSFER: transfer, **encoders}, len(transfer.texts), classes, largest, [], train=train_student)

    def queue(self, folder: Path) -> StudentQueue:
        record = Distillation(folder)
        if not record.begun:
            header = DistillationHeader(
                corpus=self.corpus.name,
                artifacts=self.fingerprint,
                teacher=self.teacher.manifest.model,
                texts=len(self.texts),
            )
            record.begin(header)
        return StudentQueue(record, depths(encoders_of(self.teacher)), self.trials, self.texts)


def distilling(plan: DistillationPlan, workspace: Workspace, compute: Compute) -> AbstractContextManager[Distillation]:
    """Train the students that the plan's record lacks, and then give the record."""
    return executing(plan, workspace, compute, _progress)


@contextmanager
def _progress(queue: StudentQueue) -> Iterator[Callable[[], None]]:
    shown = queue.reports

    def tick() -> None:
        nonlocal shown
        advance(queue.reports - shown)
        shown = queue.reports

    with stage("Training students", queue.left) as advance:
        yield tick
