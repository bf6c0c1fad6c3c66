"""A trained classifier, with scikit-learn's methods for predicting."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphs.data.reading.cells import clean_text
from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import frame_table
from graphs.support import InputError, say
from graphs.views.artifacts import TEXT, Artifacts
from graphs.views.hiding import hidden_reader
from graphs.views.passes import one_pass
from graphs.views.view import NewTexts, Reader, View
from model.calibration import calibrated
from model.family import Predictor
from model.members import Model
from model.novelty import novelty, side_by_side
from model.self_training import with_head
from model.task import Task, Weights
from tuner.classifying.answering import check_abstaining, check_answers
from tuner.classifying.explaining import telling_words
from tuner.classifying.manifest import Manifest
from tuner.options import Answers
from tuner.serving.decisions import Readings, class_shares
from tuner.serving.texts import is_visible

__all__ = ["BATCH", "Classifier", "clean_texts", "text_columns_of"]

BATCH = 2048
Texts = Iterable[str | None]


class Classifier:
    """Labels texts that it has never seen, also from several threads at once. Make one with `load_classifier`.

    Attributes:
        classes_: The labels, as strings, in the order of `predict_proba`'s columns.
        views: Those of all members, by key.
        weights: What each member has learnt.
        labelled: The `digests` of the texts that it learnt from, and the weights of `model.novelty`.
        head: What it has learnt from the unlabelled texts, if anything.
    """

    def __init__(
        self,
        manifest: Manifest,
        views: Mapping[str, View[Any]],
        weights: Sequence[Weights],
        labelled: Weights,
        head: Weights | None = None,
    ) -> None:
        self.manifest = manifest
        self.views = views
        self.weights = weights
        self.labelled = labelled
        self.head = head or {}
        self.classes_: NDArray[np.object_] = np.array(list(manifest.classes), dtype=object)

    def __repr__(self) -> str:
        return f"<Classifier {self.manifest.model}, {len(self.classes_)} classes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.manifest, self.views, self.weights, self.labelled, self.head)

    @cached_property
    def model(self) -> Model:
        """Its members."""
        return self.manifest.to_model()

    @property
    def novelty_references(self) -> int:
        """With how many texts it compares a new one to tell its novelty."""
        return len(self.labelled["reference"]) if self.manifest.novelty_views else self.manifest.novelty_references

    def prepared(self) -> Self:
        """Do all the work that grows with the corpus now, rather than for the first text."""
        _ = self._readers, self._predictors
        return self

    def predict(
        self, texts: Texts, *, abstain: float | None = None, min_confidence: float | None = None
    ) -> NDArray[np.object_]:
        """The label of each text in a list, array or Series, or in a DataFrame's text columns.

        A text that is refused, empty or unreadable gets None. If the classifier gives several labels, others get lists.
        """
        labels = self.answer(texts, abstain=abstain, min_confidence=min_confidence)["predicted_label"]
        return np.fromiter(labels, object, len(labels))

    def predict_proba(self, texts: Texts) -> NDArray[np.float64]:
        """Calibrated probabilities. [texts, classes]

        A text that is empty, or holds nothing known, gets the classes' shares of the training labels.
        """
        return self._read(clean_texts(texts, self.manifest.text_column), with_novelty=False).probabilities

    def answer(
        self,
        texts: Texts,
        *,
        top: int | None = None,
        abstain: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> dict[str, list[Any]]:
        """The columns that `shorttune predict` adds under the flags of these names. `because` has lists of words."""
        asked = Answers(top=top, abstain=abstain, min_confidence=min_confidence, explain=explain)
        self.check(asked)
        cleaned = clean_texts(texts, self.manifest.text_column)
        readings = self._read(cleaned, with_novelty=bool(abstain))
        columns = self.manifest.rule.answer(readings, top, abstain, min_confidence)
        if explain:
            answered = [at for at, label in enumerate(columns["predicted_label"]) if label is not None]
            labels = self.manifest.rule.decide(readings.probabilities[answered])
            words = telling_words(self.predict_proba, [cleaned[at] for at in answered], labels)
            columns["because"] = list(map(dict(zip(answered, words, strict=True)).get, range(len(cleaned))))
        return columns

    def readings(self, texts: Texts) -> Readings:
        """All that its answers are made from, unrounded. The novelty says nothing unless `manifest.can_abstain`."""
        return self._read(clean_texts(texts, self.manifest.text_column), self.manifest.can_abstain)

    def check(self, asked: Answers) -> None:
        """Refuse what it cannot answer."""
        check_answers(asked, self.manifest)
        if asked.abstain:
            check_abstaining(asked.abstain, self.novelty_references)

    @cached_property
    def _readers(self) -> dict[str, Reader]:
        return {key: hidden_reader(view, self.manifest.exact_neighbours) for key, view in self.views.items()}

    @cached_property
    def _predictors(self) -> list[Predictor]:
        predictors = []
        for member, saved, weights in zip(self.model.members, self.manifest.members, self.weights, strict=True):
            if saved.revision not in (None, member.family.revision):
                say(f"The family {member.family.name!r} has changed since this was saved, so its answers may too.")
            views = {name: self.views[key] for name, key in saved.views.items()}
            # The view knows where its encoder is now, which may be inside the classifier's folder.
            settings = member.settings.model_copy(update=dict(views[TEXT].params) if TEXT in views else {})
            task = Task(Artifacts(self.manifest.texts, False, views), len(self.classes_))
            predictors.append(member.family.predictor(task, settings, weights))
        return predictors

    def _read(self, texts: Sequence[str], with_novelty: bool) -> Readings:
        places: dict[str, int] = {}
        rows = [places.setdefault(text, len(places)) for text in texts]
        distinct = list(places)
        if not distinct:
            return Readings(np.empty((0, len(self.classes_))), np.empty(0), np.empty(0, bool), np.empty(0, bool))
        batches = [self._read_batch(distinct[at : at + BATCH], with_novelty) for at in range(0, len(distinct), BATCH)]
        return Readings(*(np.concatenate(field)[rows] for field in zip(*batches, strict=True)))

    def _read_batch(self, texts: Sequence[str], with_novelty: bool) -> Readings:
        manifest = self.manifest
        with one_pass(self.views.values()):
            new = {key: read(texts) for key, read in self._readers.items()}
        answers = [
            predict({name: new[key] for name, key in saved.views.items()})
            for predict, saved in zip(self._predictors, manifest.members, strict=True)
        ]
        multi_label = bool(manifest.separator)
        probabilities = self.model.mix(answers, multi_label)
        if self.head:
            text_views = dict.fromkeys(saved.views[TEXT] for saved in manifest.members if TEXT in saved.views)
            probabilities = with_head(self.head, probabilities, np.hstack([new[key].vectors for key in text_views]))
        probabilities = calibrated(probabilities, manifest.temperature, multi_label)
        telling = [key for key, view in self.views.items() if not view.knows_any_text] or list(self.views)
        visible = np.array([is_visible(text) for text in texts])
        can_read = {key: self.views[key].can_read(texts) & visible for key in telling}
        known = np.any([new[key].known & can_read[key] for key in telling], axis=0)
        readable = known | np.all(list(can_read.values()), axis=0)
        probabilities[~known] = class_shares(manifest.classes.values())
        novel = np.where(known, self._novelty(texts, new) if with_novelty else 0.0, 1.0)
        return Readings(probabilities, novel, known, readable)

    def _novelty(self, texts: Sequence[str], new: Mapping[str, NewTexts]) -> NDArray[np.float64]:
        views = {key: self.views[key] for key in self.manifest.novelty_views}
        vectors = [new[key].vectors for key in views]
        if "uncentred" in self.labelled:
            vectors = [view.uncentred(new[key].vectors) for key, view in views.items()]
        understood = np.any([view.knows_language(texts) for view in views.values()], axis=0)
        return np.where(understood, novelty(self.labelled, side_by_side(vectors)), 1)


def text_columns_of(texts: Any) -> str | list[str] | None:
    """The columns in which `clean_texts` finds the texts, if it has a choice."""
    if not hasattr(texts, "columns") or len(texts.columns) == 1:
        return None
    names = frame_table(texts, "The DataFrame", Hints()).text_names
    return names if len(names) > 1 else names[0]


def clean_texts(texts: Any, text_column: str | list[str] | None = None) -> list[str]:
    """The texts of a list, an array, a Series or a DataFrame, as a corpus would hold them."""
    if isinstance(texts, str | bytes):
        raise InputError("Give a list of texts, not one text: predict([text]).")
    if hasattr(texts, "columns") and len(texts.columns) != 1:
        table = frame_table(texts, "The DataFrame", Hints(text_column=text_column, or_usual=True))
        cleaned = [table.text(row) for row in table.rows]
        for notice in table.notices:
            say(notice)
        return cleaned
    if getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1:
        texts = np.asarray(texts, object)[:, 0]
    cells = list(texts)
    for cell in cells:
        if isinstance(cell, list | tuple | dict | np.ndarray):
            raise InputError(f"{str(cell)[:40]} is not one text. Give a flat list of texts.")
    return [clean_text(cell) for cell in cells]
