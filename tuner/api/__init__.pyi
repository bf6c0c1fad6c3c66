from .classifiers import evaluate, predict
from .distilling import distill
from .fitting import audit, fit, suggest
from .records import compare, export, pull, report, status, ui
from .scoring import ablate, final
from .searching import prepare, search

__all__ = ["ablate", "audit", "compare", "distill", "evaluate", "export", "final", "fit", "predict"]
__all__ += ["prepare", "pull", "report", "search", "status", "suggest", "ui"]
