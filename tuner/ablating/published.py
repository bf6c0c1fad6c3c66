"""SHINE's published ablation (its Table 4), for display beside ours."""

from graphs.corpus import Corpus
from tuner.ablating.plan import FULL
from tuner.config import Config
from tuner.evaluating.published import published_scores

__all__ = ["published_ablation"]

_DATASETS = ("ohsumed", "twitter", "mr", "snippets", "tagmynews")
# Accuracy and macro-F1 in percent, on each dataset in turn.
_SHINE = {
    "no-word-graph": (21.91, 11.87, 60.93, 60.39, 55.03, 54.00, 70.25, 68.82, 55.68, 48.38),
    "no-pos-graph": (26.89, 13.10, 67.37, 66.78, 60.21, 59.79, 77.66, 75.86, 60.37, 52.96),
    "no-entity-graph": (30.17, 15.31, 68.46, 67.89, 61.54, 60.60, 80.48, 77.82, 60.44, 54.10),
    "no-document-graph": (33.20, 18.93, 68.53, 68.19, 61.08, 60.87, 78.68, 77.74, 61.05, 54.51),
    "no-pretrained": (36.23, 21.50, 69.04, 68.57, 61.97, 61.31, 78.47, 78.01, 61.09, 54.57),
    "pretrained-features": (27.13, 19.94, 66.70, 66.35, 60.56, 60.51, 71.70, 70.52, 57.04, 50.11),
    "no-word-gnn": (25.60, 17.14, 54.82, 53.85, 53.49, 52.74, 65.43, 64.62, 54.96, 45.32),
    "label-propagation": (37.41, 25.85, 70.60, 70.47, 61.94, 61.60, 79.27, 78.10, 61.38, 55.93),
    "single-gnn": (42.56, 28.18, 61.35, 61.20, 60.39, 60.21, 78.52, 73.64, 56.58, 48.18),
}


def published_ablation(corpus: Corpus, config: Config) -> dict[str, dict[str, float]]:
    """Published scores as fractions, by variant key. Empty unless the paper has this benchmark and protocol."""
    full = published_scores(corpus, config.protocol).get(config.model)
    if not full or config.model != "shine":
        return {}
    at = 2 * _DATASETS.index(corpus.name)
    return {FULL.key: full} | {
        key: {"accuracy": round(row[at] / 100, 4), "macro_f1": round(row[at + 1] / 100, 4)}
        for key, row in _SHINE.items()
    }
