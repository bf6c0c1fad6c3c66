"""`fit` as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.cells import clean_label, is_blank
from graphs.support import InputError
from tuner.api.fitting import fit_corpus
from tuner.classifying.classifier import clean_texts
from tuner.classifying.folder import save_classifier
from tuner.experiment.dataset import Dataset
from tuner.options import Fit

__all__ = ["ShortTextClassifier"]


class ShortTextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of short texts from few labels. The arguments mean what the flags of `shorttune fit` do.

    Attributes:
        classes_: The labels in their own type and order, which is that of `predict_proba`'s columns.
        estimate_, members_: As in the JSON of `fit`.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        space: str = "default",
        class_names: Mapping[Any, str] | str | bool | None = None,
        unlabelled_value: Any = None,
        multi_label: str | None = None,
        params: Mapping[str, Any] | None = None,
        offline: bool = False,
    ) -> None:
        self.encoder = encoder
        self.space = space
        self.class_names = class_names
        self.unlabelled_value = unlabelled_value
        self.multi_label = multi_label
        self.params = params
        self.offline = offline

    def fit(self, X: Any, y: Any, unlabelled: Iterable[str] = ()) -> Self:
        """Learn from texts `X`. A label that is None, NaN or blank marks an unlabelled text, as are all `unlabelled`.

        For several labels to a text, `y` holds lists of labels, or zeros and ones [texts, classes].
        """
        texts, cells = clean_texts(X), self._label_cells(y)
        if len(texts) != len(cells):
            raise InputError(
                f"There are {len(texts):,} texts and {len(cells):,} labels. Give one label, or None, for each."
            )
        given = {label for row in cells for label in row}
        named = _like(given, self.class_names if isinstance(self.class_names, Mapping) else ())
        try:
            classes = sorted(given | set(named))
        except TypeError:
            raise InputError("The labels are of several types, such as numbers and strings. Use one type.") from None
        more, index = clean_texts(unlabelled), {label: place for place, label in enumerate(classes)}
        sets = [[index[label] for label in row] for row in cells] + [[] for _ in more]
        labels = np.array([row[0] if row else UNLABELLED for row in sets], np.int64)
        several = self._form != "one"
        corpus = Corpus(
            "estimator", [*texts, *more], labels, list(map(clean_label, classes)), label_sets=sets if several else None
        )
        if len(set(corpus.classes)) < len(classes):
            raise InputError("Some labels differ only in their spaces. Spell each in one way.")
        separator = (self.multi_label or "|") if several else None
        options = {name: getattr(self, name) for name in ("encoder", "space", "class_names", "params", "offline")}
        dataset = Dataset(source="", multi_label=separator)
        self._classifier, summary = fit_corpus(Fit(**options, multi_label=separator), dataset, corpus)
        classes += _like(given, self._classifier.classes_[len(classes) :])  # those that only a file of names has
        # A matrix may have a column without any text, as in a fold that lacks a rare label.
        self._columns = np.array(classes if self._form == "matrix" else range(len(classes)))
        classes = list(range(np.shape(y)[1])) if self._form == "matrix" else classes
        self.classes_ = np.array(classes, object if isinstance(classes[-1], str) else None)
        self.estimate_, self.members_ = summary["estimate"], summary["members"]
        return self

    def predict(self, X: Any, *, abstain: float | None = None, min_confidence: float | None = None) -> NDArray[Any]:
        """Labels in the form that `fit` got. A refused text gets None or, in a matrix, a row of zeros."""
        check_is_fitted(self)
        index = dict(zip(self._classifier.classes_, self._columns, strict=True))
        found = self._classifier.predict(X, abstain=abstain, min_confidence=min_confidence)
        places = [[index[label] for label in ([each] if isinstance(each, str) else each or ())] for each in found]
        if self._form == "matrix":
            return np.array([np.isin(self.classes_, row) for row in places], int).reshape(-1, len(self.classes_))
        if self._form == "one" and abstain is None and min_confidence is None:
            return np.asarray(self.classes_[[row[0] for row in places]])
        labels = [self.classes_[row].tolist() or None for row in places]
        return np.fromiter((row[0] if row and self._form == "one" else row for row in labels), object, len(labels))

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
        true, found = self._cells(y), self._cells(self.predict(X))
        weights = np.array([bool(row) or self._form == "matrix" for row in true], float)
        weights *= 1 if sample_weight is None else np.asarray(sample_weight)
        return float(np.average([set(a) == set(b) for a, b in zip(true, found, strict=True)], weights=weights))

    def save(self, folder: str | os.PathLike[str], *, bundle_encoders: bool = False) -> None:
        """Write the folder that `shorttune predict` and `load_classifier` read. There the labels are strings."""
        check_is_fitted(self)
        save_classifier(self._classifier, Path(folder).expanduser(), bundle_encoders=bundle_encoders)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _label_cells(self, y: Any) -> list[list[Any]]:
        """Note the form of `y`, and return each text's labels."""
        if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
            self._form = "matrix"
        else:
            is_nested = getattr(y, "ndim", 1) == 1 and any(
                isinstance(each, list | tuple | set | np.ndarray) for each in y
            )
            self._form = "lists" if is_nested or self.multi_label else "one"
        return self._cells(y)

    def _cells(self, y: Any) -> list[list[Any]]:
        if self._form == "matrix":
            marks = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
            if not np.isin(marks, (0, 1)).all():
                raise InputError(
                    "A matrix of labels holds only zeros and ones. For other labels, give a list for each text."
                )
            return [np.flatnonzero(row).tolist() for row in marks]
        found, blank = [], "" if self.unlabelled_value is None else clean_label(self.unlabelled_value)
        for cell in np.asarray(y, object)[:, 0] if getattr(y, "ndim", 1) == 2 else y:
            parts = cell if isinstance(cell, list | tuple | set | np.ndarray) else [cell]
            if self.multi_label and isinstance(cell, str):
                parts = [part.strip() for part in cell.split(self.multi_label)]
            plain = (part.item() if isinstance(part, np.generic) else part for part in parts)
            found.append([part for part in plain if not is_blank(part) and clean_label(part) != blank])
        return found


def _like(labels: set[Any], names: Iterable[Any]) -> list[Any]:
    """The keys of `class_names` in the type of the labels. A file's keys are always strings."""
    spelt, sample = {clean_label(label): label for label in labels}, next(iter(labels), None)
    kind: Any = type(sample) if type(sample) in (int, float, str) else lambda name: name
    try:
        return [spelt[key] if (key := clean_label(name)) in spelt else kind(name) for name in names]
    except ValueError:
        raise InputError(
            "The labels are numbers, and the keys of class_names are not. Use the same for both, and numbers "
            "with cross_val_predict, which turns any labels into 0, 1, 2 and so on."
        ) from None
