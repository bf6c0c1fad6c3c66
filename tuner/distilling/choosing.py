"""Which of the measured students is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphs.support import InputError, RunError
from tuner.distilling.measuring import speed, this_machine
from tuner.store.distillations import Distillation

__all__ = ["Measured", "choose", "front", "measured_students"]

# Of `expected_loss`. That overstates the loss, as a student is often right where it differs from an unsure teacher.
_TOLERANCE = 0.03
_DOUBT = 2  # held-out texts are a sample, so a student is charged as if it had lost this many more of them


@dataclass(frozen=True)
class Measured:
    """A student's `fidelity` on `held_out` real texts and any variants of them, and its `speed` on this machine."""

    name: str
    params: dict[str, Any]
    agreement: float
    expected_loss: float
    held_out: int
    ms: float
    texts_per_second: float
    megabytes: float

    @property
    def keeps_quality(self) -> bool:
        """Whether it is about as accurate as its teacher. Few texts cannot show that."""
        return self.expected_loss + _DOUBT / self.held_out <= _TOLERANCE

    @property
    def can_be_judged(self) -> bool:
        """Whether enough texts were held out for any student to pass `keeps_quality`."""
        return _DOUBT / self.held_out < _TOLERANCE


def measured_students(record: Distillation, texts: Sequence[str]) -> list[Measured]:
    """The quickest first. One that was timed on another machine is timed again, on these texts."""
    students = []
    for student in record.students():
        result = student.result
        if result is None:
            continue
        if result["machine"] != this_machine():
            result = result | speed(record.exported(student.name), texts)
        figures = {key: result[key] for key in Measured.__annotations__.keys() - {"name", "params"}}
        students.append(Measured(student.name, student.params, **figures))
    if not students:
        raise RunError(f"No student could be trained. {record.journal.path} has the reasons.")
    return sorted(students, key=lambda student: student.ms)


def choose(students: Sequence[Measured], max_ms: float | None) -> Measured:
    """The most faithful within `max_ms`. Without it, the quickest that keeps the quality, or the most faithful."""
    quickest = min(students, key=lambda student: student.ms)
    if max_ms is not None and quickest.ms > max_ms:
        raise InputError(
            f"No student answers within {max_ms:g} ms on this machine. The quickest, {quickest.name}, takes "
            f"{quickest.ms:.3g} ms. Raise --max-ms: the students are kept, so none is trained again."
        )
    good = [student for student in students if student.keeps_quality]
    if good and max_ms is None:
        return min(good, key=lambda student: student.ms)
    in_time = [student for student in students if max_ms is None or student.ms <= max_ms]
    return max(in_time, key=lambda student: (student.agreement, -student.expected_loss, -student.ms))


def front(students: Sequence[Measured]) -> list[Measured]:
    """Those that no other beats in one of agreement and speed while it is as good in the other."""
    best: list[Measured] = []
    for student in sorted(students, key=lambda student: (student.ms, -student.agreement)):
        if not best or student.agreement > best[-1].agreement:
            best.append(student)
    return best
