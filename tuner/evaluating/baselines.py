"""Two simple classifiers that any tuned model should be measured against, on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from scipy.special import expit

from graphs.text.tokens import tokenise
from graphs.views.artifacts import TEXT
from graphs.views.builder import ArtifactBuilder
from graphs.views.choice import taking
from graphs.views.encoder import EncoderView
from graphs.views.view import NONE
from model.metrics import decide_like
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

    def predictor(self, finals: Sequence[Split]) -> Callable[[Split], Any]:
        """What gives the classes of the test texts, for any of these seeds."""
        return partial(self._predict, self.features())

    def _predict(self, features: Any, final: Split) -> Any:
        from sklearn.multiclass import OneVsRestClassifier

        train, validation = final.train, final.validation
        models = [self.classifier(penalty) for penalty in _PENALTIES]
        if train.multi_label:
            models = list(map(OneVsRestClassifier, models))
        fitted = [model.fit(features[train.rows], train.labels) for model in models]
        best = max(fitted, key=lambda model: model.score(features[validation.rows], validation.labels))
        if train.multi_label:
            # A class without any training text has a constant score of 0.
            probabilities = expit(best.decision_function(features[final.test])) * train.labels.any(axis=0)
            return decide_like(probabilities, train.labels)
        return best.predict(features[final.test])


def text_only(configs: Sequence[Settings]) -> Any:
    """What the baselines need: the whole-text view of the first encoder in these configs, if they have any."""
    encoders = (config.model_dump(include={"encoder", "encoder_prompt", "encoder_revision"}) for config in configs)
    encoder = next(filter(None, encoders), {"encoder": NONE})
    return taking(Settings, [TEXT], [], EncoderView.name)(**encoder)


def baselines(texts: Sequence[str], builder: ArtifactBuilder, text_view: Any) -> list[Baseline]:
    """TF-IDF with a linear SVM, and the centred vectors of `text_only` with logistic regression."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    return [
        Baseline(
            "TF-IDF + SVM",
            lambda: TfidfVectorizer(analyzer=tokenise).fit_transform(texts),
            lambda penalty: LinearSVC(C=penalty, random_state=0),
        ),
        Baseline(
            f"{'LSA' if text_view.encoder == NONE else 'encoder'} + logistic regression",
            lambda: builder.build(text_view).text.vectors,
            lambda penalty: LogisticRegression(alpha=1 / penalty, max_iter=1000),
        ),
    ]
