"""A trained classifier, with scikit-learn's methods for predicting."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.reading.cells import clean_text
from graphs.data.reading.columns import Columns
from graphs.support import InputError, say
from graphs.views.unseen import with_unseen
from model.blending import mix
from model.task import Task
from tuner.classifying.calibration import calibrated
from tuner.classifying.folder import Trained, read_folder
from tuner.experiment.members import members_of

__all__ = ["BATCH", "Classifier", "load_classifier"]

# Each batch costs one pass over the training corpus, so it is large. It stays below the size at which
# the search for neighbours turns approximate, which would make an answer depend on its batch.
BATCH = 8192


class Classifier:
    """Labels texts that it has never seen. Make one with `load_classifier`.

    Attributes:
        classes_: The labels, as strings, in the order of `predict_proba`'s columns.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, manifest = trained, trained.manifest
        self._parts = trained.members or [trained]
        self._members = [members_of(part.manifest.model, part.manifest.params)[0] for part in self._parts]
        for part, member in zip(self._parts, self._members, strict=True):
            if part.manifest.origin.get("revision", member.family.revision) != member.family.revision:
                name = member.family.name
                say(f"The family {name!r} has changed since this classifier was saved, so its answers may too.")
        counts = np.array(list(manifest.classes.values()))
        self._shares = counts / counts.sum()
        self.classes_: NDArray[np.object_] = np.array(list(manifest.classes), dtype=object)

    def __repr__(self) -> str:
        return f"<Classifier {self._trained.manifest.model}, {len(self.classes_)} classes>"

    def predict(self, texts: Iterable[str | None]) -> NDArray[np.object_]:
        """The likeliest label of each text in a list, array or Series, or in a DataFrame's text column."""
        labels: NDArray[np.object_] = self.classes_[self.predict_proba(texts).argmax(axis=1)]
        return labels

    def predict_proba(self, texts: Iterable[str | None]) -> NDArray[np.float64]:
        """Calibrated probabilities. [texts, classes]

        A text that is empty, or holds nothing known, gets the classes' shares of the training labels.
        """
        places: dict[str, int] = {}
        rows = [places.setdefault(text, len(places)) for text in _cleaned(texts, self._trained.manifest.text_column)]
        distinct = list(places)
        probabilities = np.empty((len(distinct), len(self.classes_)))
        for start in range(0, len(distinct), BATCH):
            probabilities[start : start + BATCH] = self._probabilities(distinct[start : start + BATCH])
        return probabilities[rows]

    def _probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        manifest, answers, known = self._trained.manifest, [], np.zeros(len(texts), bool)
        for part, member in zip(self._parts, self._members, strict=True):
            artifacts, knows = with_unseen(part.artifacts, texts, part.encoder, member.settings.encoder_prompt)
            task, rows = Task(artifacts, len(self.classes_)), artifacts.texts + np.arange(len(texts))
            answers.append(member.family.predict(task, member.settings, part.weights, rows))
            known |= knows
        if self._trained.members:
            weights = [part["weight"] for part in manifest.params["members"]]
            answers = [mix(answers, weights, manifest.params["sharpness"])]
        return np.where(known[:, None], calibrated(answers[0], manifest.temperature), self._shares)


def load_classifier(folder: str | os.PathLike[str]) -> Classifier:
    """Load what `shorttune final --save` wrote. Raises a ValueError that names whatever is missing."""
    return Classifier(read_folder(Path(folder).expanduser()))


def _cleaned(texts: Any, text_column: str | None) -> list[str]:
    if isinstance(texts, str | bytes):
        raise InputError("Give a list of texts, not one text: predict([text]).")
    if hasattr(texts, "columns"):
        names = [str(name) for name in texts.columns]
        role = Columns(text_column, or_usual=True).text
        texts = texts.iloc[:, 0 if len(names) == 1 else role.find(names, "The DataFrame")]
    if hasattr(texts, "notna"):
        texts = texts.astype(object).where(texts.notna(), None)
    cells = list(texts)
    for cell in cells:
        if isinstance(cell, list | tuple | dict | np.ndarray):
            raise InputError(f"{str(cell)[:40]} is not one text. Give a flat list of texts.")
    return [clean_text(cell) for cell in cells]
