"""A trained classifier, with scikit-learn's methods for predicting."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.reading.cells import clean_text
from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import frame_table
from graphs.support import InputError, say
from graphs.views.artifacts import TAG
from graphs.views.unseen import ViewReader, encode_exactly
from model.blending import mix, yes_or_no
from model.novelty import novelty, side_by_side
from model.task import Task
from tuner.classifying.answering import Question
from tuner.classifying.calibration import calibrated
from tuner.classifying.folder import Trained, read_folder
from tuner.experiment.members import members_of

__all__ = ["BATCH", "Classifier", "clean_texts", "load_classifier"]

BATCH = 2048

Texts = Iterable[str | None]


class Classifier:
    """Labels texts that it has never seen, also from several threads at once. Make one with `load_classifier`.

    Attributes:
        classes_: The labels, as strings, in the order of `predict_proba`'s columns.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, manifest = trained, trained.manifest
        self.classes_: NDArray[np.object_] = np.array(list(manifest.classes), dtype=object)
        self._readers: dict[str, ViewReader] = {}
        self._members = []
        for part in trained.members or [trained]:
            member = members_of(part.manifest.model, part.manifest.params)[0]
            if part.manifest.origin.get("revision", member.family.revision) != member.family.revision:
                say(f"The family {member.family.name!r} has changed since this was saved, so its answers may too.")
            keys = {name: view.key for name, view in part.artifacts.views.items()}
            for name, view in part.artifacts.views.items():
                if view.key not in self._readers:  # earlier formats promise the answers of an exact search
                    encode = partial(encode_exactly, part.encoder, member.settings.encoder_prompt)
                    self._readers[view.key] = ViewReader(name, view, encode, exact=manifest.format < 3)
            task = Task(part.artifacts, len(self.classes_))
            settings = member.settings.model_copy(update={"encoder": part.encoder, "encoder_revision": ""})
            self._members.append((keys, member.family.predictor(task, settings, part.weights)))
        counts = np.array(list(manifest.classes.values())) + (0 if any(manifest.classes.values()) else 1)
        self._shares = counts / counts.sum()

    def __repr__(self) -> str:
        return f"<Classifier {self._trained.manifest.model}, {len(self.classes_)} classes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._trained,)

    def predict(
        self, texts: Texts, *, abstain: float | None = None, min_confidence: float | None = None
    ) -> NDArray[np.object_]:
        """The label of each text in a list, array or Series, or in a DataFrame's text column.

        A text that is refused gets None. If the classifier gives several labels, each text gets a list.
        """
        labels = self.answer(texts, abstain=abstain, min_confidence=min_confidence)["predicted_label"]
        return np.fromiter(labels, object, len(labels))

    def predict_proba(self, texts: Texts) -> NDArray[np.float64]:
        """Calibrated probabilities. [texts, classes]

        A text that is empty, or holds nothing known, gets the classes' shares of the training labels.
        """
        return self._read(texts, with_novelty=False)[0]

    def answer(
        self, texts: Texts, *, top: int | None = None, abstain: float | None = None, min_confidence: float | None = None
    ) -> dict[str, list[Any]]:
        """The columns that `shorttune predict` adds under the flags of these names."""
        (question := Question(top, abstain, min_confidence)).check(self._trained.manifest)
        return question.answer(self._trained.manifest, *self._read(texts, with_novelty=bool(abstain)))

    def _read(self, texts: Texts, with_novelty: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        places: dict[str, int] = {}
        rows = [places.setdefault(text, len(places)) for text in clean_texts(texts, self._trained.manifest.text_column)]
        distinct = list(places)
        probabilities, novel = np.empty((len(distinct), len(self.classes_))), np.empty(len(distinct))
        for start in range(0, len(distinct), BATCH):
            batch = slice(start, start + BATCH)
            probabilities[batch], novel[batch] = self._read_batch(distinct[batch], with_novelty)
        return probabilities[rows], novel[rows]

    def _read_batch(self, texts: Sequence[str], with_novelty: bool) -> tuple[NDArray[np.float64], Any]:
        manifest, seen = self._trained.manifest, {key: read(texts) for key, read in self._readers.items()}
        answers, known = [], np.zeros(len(texts), bool)
        for keys, predict in self._members:
            found = predict({name: seen[key] for name, key in keys.items()})
            answers.append(yes_or_no(found) if manifest.separator else found)
            for name, key in keys.items():
                if name != TAG or len(keys) == 1:  # any word has a part of speech
                    known |= seen[key].known
        if self._trained.members:
            answers = [
                mix(answers, [part["weight"] for part in manifest.params["members"]], manifest.params["sharpness"])
            ]
        found = calibrated(answers[0], manifest.temperature)
        found = found[:, 1].reshape(len(texts), -1) if manifest.separator else found
        vectors = [seen[key].vectors for key in manifest.novelty_views]
        novel = np.where(known, novelty(self._trained.labelled, side_by_side(vectors)), 1) if with_novelty else 0
        return np.where(known[:, None], found, self._shares), novel


def load_classifier(folder: str | os.PathLike[str]) -> Classifier:
    """Load what `shorttune fit` or `final --save` wrote. Raises a ValueError that names whatever is missing."""
    return Classifier(read_folder(Path(folder).expanduser()))


def clean_texts(texts: Any, text_column: str | None = None) -> list[str]:
    """The texts of a list, an array, a Series or a DataFrame, as a corpus would hold them."""
    if isinstance(texts, str | bytes):
        raise InputError("Give a list of texts, not one text: predict([text]).")
    if hasattr(texts, "columns") and len(texts.columns) != 1:
        table = frame_table(texts, "The DataFrame", Hints(text_column=text_column, or_usual=True))
        return [table.text(row) for row in table.rows]
    if getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1:
        texts = np.asarray(texts, object)[:, 0]
    cells = list(texts)
    for cell in cells:
        if isinstance(cell, list | tuple | dict | np.ndarray):
            raise InputError(f"{str(cell)[:40]} is not one text. Give a flat list of texts.")
    return [clean_text(cell) for cell in cells]
