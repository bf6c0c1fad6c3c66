"""The papers' test scores, for display beside ours (MI-DELIGHT, Table 2)."""

from graphs.corpus import Corpus
from tuner.protocol import PAPERS_LABELS_PER_CLASS, Protocol

__all__ = ["published_scores"]

# Accuracy and macro-F1 in percent.
_SCORES = {
    "twitter": {"mi-delight": (75.11, 75.06), "shine": (72.54, 72.19)},
    "mr": {"mi-delight": (66.49, 66.47), "shine": (64.58, 63.89)},
    "snippets": {"mi-delight": (87.90, 86.84), "shine": (82.39, 81.62)},
    "ohsumed": {"mi-delight": (48.56, 33.20), "shine": (45.57, 30.98)},
    "tagmynews": {"mi-delight": (69.72, 65.94), "shine": (62.50, 56.21)},
}


def published_scores(corpus: Corpus, protocol: Protocol) -> dict[str, dict[str, float]]:
    """Each paper's scores as fractions, if the corpus is a benchmark with the papers' number of labels."""
    if not corpus.draw or protocol.labels_per_class not in (None, PAPERS_LABELS_PER_CLASS):
        return {}
    return {
        family: {"accuracy": round(accuracy / 100, 4), "macro_f1": round(f1 / 100, 4)}
        for family, (accuracy, f1) in _SCORES.get(corpus.name, {}).items()
    }
