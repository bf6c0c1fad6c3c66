"""One function for each command, of the same name. This is the only place where jobs are chained.

Its `options` are those of the command's class in `tuner.options`. It returns the command's JSON, and raises a
ValueError on bad input. Each is imported on first use, so that predicting loads nothing of the search.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
