"""`fit` as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graphs.data.corpus import NO_CLASS, UNLABELLED, Corpus
from graphs.data.reading.cells import clean_label
from graphs.support import InputError, say
from model.metrics import decide
from tuner.api.fitting import fit_corpus
from tuner.classifying.classifier import clean_texts, text_columns_of
from tuner.classifying.folder import save_classifier
from tuner.experiment.dataset import Dataset
from tuner.options import Fit
from tuner.targets import classless_rows, form_of, label_lists, typed_like, unlabelled_marks

__all__ = ["ShortTextClassifier"]


class ShortTextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of short texts from few labels. The arguments mean what the flags of `shorttune fit` do.

    scikit-learn's cross-validation takes every value of `y` for a class. So give it the labelled texts alone, and the
    others as `params={"unlabelled": texts}`.

    Attributes:
        classes_: The labels in their own type, sorted. That is the order of `predict_proba`'s columns.
        estimate_, members_: As in the JSON of `fit`.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        space: str = "default",
        metric: str = "accuracy",
        class_names: Mapping[Any, str] | str | bool | None = None,
        unlabelled_value: Any = None,
        multi_label: str | None = None,
        params: Mapping[str, Any] | None = None,
        offline: bool = False,
    ) -> None:
        self.encoder = encoder
        self.space = space
        self.metric = metric
        self.class_names = class_names
        self.unlabelled_value = unlabelled_value
        self.multi_label = multi_label
        self.params = params
        self.offline = offline

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, unlabelled: Iterable[str] = ()) -> Self:
        """Learn from texts `X`. A label that is None, NaN or blank marks an unlabelled text, as are all `unlabelled`.

        For several labels to a text, `y` holds lists of labels, or zeros and ones [texts, classes].
        An empty list or a row of zeros says that no class applies.
        A text's `sample_weight` says how much its label counts; with 0 it is unlabelled.
        """
        texts = clean_texts(X)
        self._form = form_of(y, self.multi_label)
        given = {label for row in label_lists(y, self._form, self.multi_label) for label in row}
        self._no_labels = set() if self._form == "matrix" else unlabelled_marks(given, self.unlabelled_value)
        if self._no_labels and self.unlabelled_value is None:
            say("The label -1 is read as no label. If it is a class, rename it.")
        labels = self._labels(y)
        if len(texts) != len(labels):
            raise InputError(
                f"There are {len(texts):,} texts and {len(labels):,} labels. Give a label or None to each."
            )
        weights = _checked_weights(sample_weight, len(texts))
        labels = [row if weight else [] for row, weight in zip(labels, weights, strict=True)]
        classless = np.flatnonzero(classless_rows(y, self._form) & (weights > 0))
        corpus = self._corpus(texts, labels, classless, weights, clean_texts(unlabelled))

        separator = None if self._form == "one" else self.multi_label or "|"
        options = {name: value for name, value in self.get_params().items() if name != "unlabelled_value"}
        options["multi_label"] = separator
        dataset = Dataset(source="", text_column=text_columns_of(X), multi_label=separator)
        self._classifier, summary = fit_corpus(Fit(**options), dataset, corpus)
        self.estimate_ = summary["estimate"]
        self.members_ = summary["members"]

        learnt = typed_like(given - self._no_labels, self._classifier.classes_)  # a file of names may have added some
        # A class may have no text to learn from, as in a fold that lacks a rare label.
        every = range(np.shape(y if getattr(y, "ndim", 1) == 2 else list(y))[1]) if self._form == "matrix" else given
        classes = sorted({*every, *learnt} - self._no_labels)
        self.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
        self._columns = [classes.index(label) for label in learnt]
        return self

    def predict(self, X: Any, *, abstain: float | None = None, min_confidence: float | None = None) -> NDArray[Any]:
        """Labels in the form that `fit` got. Every text gets an answer, unless `abstain` or `min_confidence` refuses.

        A refused text gets None or, in a matrix, a row of zeros.
        """
        check_is_fitted(self)
        refused = set()
        if abstain is None and min_confidence is None:
            decided = decide(self.predict_proba(X), self._form != "one", self._classifier.manifest.none_applies)
            if self._form == "one":
                return np.asarray(self.classes_[decided])
        else:
            column = dict(zip(self._classifier.classes_, self._columns, strict=True))
            answers = self._classifier.predict(X, abstain=abstain, min_confidence=min_confidence)
            refused = {row for row, answer in enumerate(answers) if answer is None}
            decided = np.zeros((len(answers), len(self.classes_)), bool)
            for marks, answer in zip(decided, answers, strict=True):
                marks[[column[label] for label in ([answer] if isinstance(answer, str) else answer or ())]] = True
        if self._form == "matrix":
            return decided.astype(int)
        lists = [None if row in refused else self.classes_[marks].tolist() for row, marks in enumerate(decided)]
        return np.fromiter((row[0] if row and self._form == "one" else row for row in lists), object, len(lists))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Calibrated probabilities. With several labels to a text, each class has its own. [texts, classes]"""
        check_is_fitted(self)
        fitted = self._classifier.predict_proba(X)
        probabilities = np.zeros((len(fitted), len(self.classes_)))
        probabilities[:, self._columns] = fitted
        return probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labelled texts. With several labels to a text, a right answer has them all."""
        check_is_fitted(self)
        true = self._labels(y)
        right = [set(a) == set(b) for a, b in zip(true, self._labels(self.predict(X)), strict=True)]
        is_labelled = np.array(list(map(bool, true))) | classless_rows(y, self._form)
        return float(np.average(right, weights=_checked_weights(sample_weight, len(true)) * is_labelled))

    def save(self, folder: str | os.PathLike[str], *, bundle_encoders: bool = False) -> None:
        """Write the folder that `shorttune predict` and `load_classifier` read. There the labels are strings."""
        check_is_fitted(self)
        save_classifier(self._classifier, Path(folder).expanduser(), bundle_encoders=bundle_encoders)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _labels(self, y: Any) -> list[list[Any]]:
        lists = label_lists(y, self._form, self.multi_label)
        return [[label for label in row if label not in self._no_labels] for row in lists]

    def _corpus(
        self, texts: list[str], labels: list[list[Any]], classless: Any, weights: Any, unlabelled: list[str]
    ) -> Corpus:
        given = {label for row in labels for label in row}
        named = typed_like(given, self.class_names if isinstance(self.class_names, Mapping) else ())
        try:
            classes = sorted(given | set(named))
        except TypeError:
            raise InputError("The labels are of several types, such as numbers and strings. Use one type.") from None
        names = list(map(clean_label, classes))
        if len(set(names)) < len(classes):
            raise InputError("Some labels differ only in their spaces. Spell each in one way.")
        index = {label: place for place, label in enumerate(classes)}
        sets = [[index[label] for label in row] for row in labels] + [[] for _ in unlabelled]
        first = np.array([row[0] if row else UNLABELLED for row in sets], np.int64)
        first[classless] = NO_CLASS
        return Corpus(
            "estimator",
            [*texts, *unlabelled],
            first,
            names,
            label_sets=None if self._form == "one" else sets,
            weights=np.pad(weights, (0, len(unlabelled))) if len(set(weights) - {0}) > 1 else None,
        )


def _checked_weights(sample_weight: Any, texts: int) -> NDArray[np.float64]:
    weights = np.ones(texts) if sample_weight is None else np.asarray(sample_weight)
    if (
        weights.dtype.kind not in "biuf"
        or weights.shape != (texts,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
    ):
        raise InputError(
            f"sample_weight needs a number of 0 or more for each of the {texts:,} texts. "
            "Give texts without labels as unlabelled=[...]."
        )
    return weights.astype(np.float64)
