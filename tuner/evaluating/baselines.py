"""Two simple classifiers that any tuned model should be measured against, on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.text.tokens import tokenise
from graphs.views.builder import ArtifactBuilder
from graphs.views.options import NONE, GraphOptions
from model.settings import Settings
from model.task import Split

__all__ = ["Baseline", "baselines", "text_only"]

_PENALTIES = (1.0, 10.0, 0.1)  # scikit-learn's C, chosen on validation; the first wins ties


@dataclass(frozen=True)
class Baseline:
    """A linear classifier on fixed features, which are made only when they are needed."""

    name: str
    features: Callable[[], Any]
    classifier: Callable[[float], Any]

    def predict(self, features: Any, final: Split) -> NDArray[np.int64]:
        """The classes of the test texts."""
        train, validation = final.train, final.validation
        fitted = [self.classifier(penalty).fit(features[train.rows], train.labels) for penalty in _PENALTIES]
        best = max(fitted, key=lambda model: model.score(features[validation.rows], validation.labels))
        predicted: NDArray[np.int64] = best.predict(features[final.test])
        return predicted


def text_only(options: GraphOptions) -> Settings:
    """What the baselines need: the whole-text view of that encoder."""
    encoder = options.model_dump(include={"encoder", "encoder_prompt", "encoder_revision"})
    return Settings(word_graph=False, pos_graph=False, entity_graph=False, text_view=True, **encoder)


def baselines(texts: Sequence[str], builder: ArtifactBuilder, options: GraphOptions) -> list[Baseline]:
    """TF-IDF with a linear SVM, and the centred text vectors of the encoder of `options` with logistic regression."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    def text_vectors() -> Any:
        view = builder.build(text_only(options)).text
        assert view is not None
        return view.vectors

    return [
        Baseline(
            "TF-IDF + SVM",
            lambda: TfidfVectorizer(analyzer=tokenise).fit_transform(texts),
            lambda penalty: LinearSVC(C=penalty, random_state=0),
        ),
        Baseline(
            f"{'LSA' if options.encoder == NONE else 'encoder'} + logistic regression",
            text_vectors,
            lambda penalty: LogisticRegression(C=penalty, max_iter=1000),
        ),
    ]
