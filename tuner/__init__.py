"""shorttune: hyperparameter search for short-text classification with few labels."""

from importlib import import_module
from typing import TYPE_CHECKING

from tuner._siblings import import_siblings
from tuner.version import __version__

import_siblings()

__all__ = [
    "Classifier",
    "SearchResult",
    "ShortTextClassifier",
    "__version__",
    "load_classifier",
    "load_plugin",
    "run_search",
]

if TYPE_CHECKING:
    from model.registry import load_plugin
    from tuner.classifying.classifier import Classifier, load_classifier
    from tuner.estimator import ShortTextClassifier
    from tuner.notebook import SearchResult, run_search
else:
    # Imported on first use, so that --help stays instant and predicting loads nothing of the search.
    _MODULES = dict.fromkeys(("Classifier", "load_classifier"), "tuner.classifying.classifier")
    _MODULES |= {"SearchResult": "tuner.notebook", "run_search": "tuner.notebook", "load_plugin": "model.registry"}
    _MODULES["ShortTextClassifier"] = "tuner.estimator"

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tuner' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
