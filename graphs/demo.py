"""The demo dataset: first sentences of installed packages' docstrings, labelled by their package."""

import ast
import re
import warnings
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pyarrow as pa

from graphs.cache import cached_table, stage_key
from graphs.corpus import Corpus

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


def demo_corpus() -> Corpus:
    """Real short texts that need no download. They change with the packages' versions."""
    versions = [distribution(folder.split("/")[0]).version for folder in _TOPICS.values()]
    table = cached_table(stage_key("demo", _TOPICS, versions), _collect)
    labels = table["label"].to_numpy().astype(np.int64)
    return Corpus("demo", table["text"].to_pylist(), labels, list(_TOPICS), draw="per_class")


def _collect() -> pa.Table:
    labels: dict[str, int] = {}
    for label, folder in enumerate(_TOPICS.values()):
        root = Path(str(distribution(folder.split("/")[0]).locate_file(folder)))
        for path in sorted(root.rglob("*.py")):
            if "tests" not in path.relative_to(root).parts:
                labels.update({text: label for text in _first_sentences(path) if text not in labels})
    return pa.table({"text": list(labels), "label": list(labels.values())})


def _first_sentences(path: Path) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and (docstring := ast.get_docstring(node)):
            words = re.split(r"\.\s|\n\s*\n", docstring, maxsplit=1)[0].split()
            if len(words) in _WORDS:
                yield " ".join(words).rstrip(".")
