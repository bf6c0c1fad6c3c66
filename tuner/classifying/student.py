"""A distilled student, as a classifier like any other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from graphs.support import InputError
from tuner.classifying.answering import check_answers
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import Manifest
from tuner.options import Answers
from tuner.serving.decisions import Readings
from tuner.serving.student import RefusalError, Student

__all__ = ["StudentClassifier"]


class StudentClassifier(Classifier):
    """One ONNX graph reads the texts. It has no members or views, and no record of the texts that it learnt from."""

    def __init__(self, manifest: Manifest, student: Student) -> None:
        super().__init__(manifest, views={}, weights=[], labelled={})
        self._student = student

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.manifest, self._student)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> Self:
        """With this installation's code, never with the folder's copy of it."""
        try:
            return cls(manifest, Student.load(folder))
        except RefusalError as error:
            raise InputError(str(error)) from error

    def prepared(self) -> Self:
        return self

    def check(self, asked: Answers) -> None:
        check_answers(asked, self.manifest)

    def _read_batch(self, texts: Sequence[str], with_novelty: bool) -> Readings:
        return self._student.read(texts)
