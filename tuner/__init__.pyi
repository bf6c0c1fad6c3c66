from .classifying.classifier import Classifier
from .classifying.folder import load_classifier, load_plugin
from .estimator import ShortTextClassifier
from .notebook import SearchResult, run_search
from .version import __version__

__all__ = ["Classifier", "SearchResult", "ShortTextClassifier", "__version__"]
__all__ += ["load_classifier", "load_plugin", "run_search"]
