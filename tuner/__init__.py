"""shorttune: hyperparameter search for short-text classification with few labels."""

from tuner._siblings import import_siblings
from tuner.version import __version__

import_siblings()

__all__ = ["__version__"]
