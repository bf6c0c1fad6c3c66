"""shorttune: hyperparameter search for short-text classification with few labels."""

import lazy_loader

from tuner._siblings import import_siblings

import_siblings()
# The names of __init__.pyi are imported on first use, so that --help stays instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
