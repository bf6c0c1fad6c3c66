"""The demo dataset: first sentences of installed packages' docstrings, labelled by their package."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from graphs.data.corpus import Corpus
from graphs.support import cache_folder, digest, write_text

__all__ = ["demo_corpus"]

_TOPICS = {
    "linear algebra": "scipy/linalg",
    "neural networks": "torch/nn",
    "optimisation": "scipy/optimize",
    "parsing": "nltk/parse",
    "signal processing": "scipy/signal",
    "statistics": "scipy/stats",
}
_WORDS = range(4, 31)
_SENTENCE_END = re.compile(r"\.\s|\n\s*\n")


def demo_corpus() -> Corpus:
    """Real short texts that need no download. They change with the packages' versions."""
    versions = [distribution(folder.split("/")[0]).version for folder in _TOPICS.values()]
    kept = cache_folder() / f"demo-{digest(_TOPICS, versions)}.json"  # parsing the sources takes seconds
    try:
        labels = json.loads(kept.read_bytes())
    except (FileNotFoundError, ValueError):
        labels = _collect()
        write_text(kept, json.dumps(labels))
    return Corpus("demo", list(labels), np.array(list(labels.values()), np.int64), list(_TOPICS), draw="per_class")


def _collect() -> dict[str, int]:
    labels: dict[str, int] = {}
    for label, folder in enumerate(_TOPICS.values()):
        root = Path(str(distribution(folder.split("/")[0]).locate_file(folder)))
        for path in sorted(root.rglob("*.py")):
            if "tests" not in path.relative_to(root).parts:
                labels.update({text: label for text in _first_sentences(path) if text not in labels})
    return labels


def _first_sentences(path: Path) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            words = _SENTENCE_END.split(ast.get_docstring(node) or "")[0].split()
            if len(words) in _WORDS:
                yield " ".join(words).rstrip(".")
