"""Files as a user would have them: a few labels, and development labels marked as `test` among unlabelled texts."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from graphs.data.datasets import BENCHMARKS, load_dataset
from tuner.experiment.protocol import Protocol, Splitter

__all__ = ["DRAWS", "SETS", "TEXTS", "draw", "read_set"]

SETS = ("twitter-clean", "mr", "snippets", "ohsumed", "tagmynews", "banking77", "trec", "emotion")
DRAWS = 5
TEXTS = 5000
_POOL = 3000  # labels come from so many first rows, so that a draw is the same in a corpus of any size from there on
_LABELS_PER_CLASS = 20
_MANY_CLASSES = 50  # which get half as many


@cache
def read_set(name: str, folder: Path) -> pd.DataFrame:
    """Its distinct texts in a fixed order, those with a development label first. Other labels are blank."""
    if name in BENCHMARKS:
        corpus = load_dataset(name)
        development = Splitter(corpus, Protocol()).development_rows()
        labels = np.full(len(corpus.texts), "", object)
        labels[development] = np.array(corpus.classes)[corpus.labels[development]]
        rows = pd.DataFrame({"text": corpus.texts, "label": labels})
    else:
        rows = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        rows = rows.loc[rows["split"] == "train", ["text", "label"]]
    rows = rows[rows["text"].str.strip() != ""].drop_duplicates("text").sample(frac=1, random_state=0)
    return rows.sort_values("label", key=lambda label: label == "", kind="stable", ignore_index=True)


def draw(name: str, folder: Path, texts: int, seed: int) -> pd.DataFrame:
    """The columns text, label and split. Classes get equally many labels, unless the set's authors draw otherwise."""
    rows = read_set(name, folder).head(texts)
    pool = rows.head(_POOL).query("label != ''").sample(frac=1, random_state=seed)
    shares = pool["label"].value_counts(normalize=True)
    per_class = _LABELS_PER_CLASS // 2 if len(shares) > _MANY_CLASSES else _LABELS_PER_CLASS
    is_proportional = name in BENCHMARKS and BENCHMARKS[name].draw == "proportional"
    # A search needs two labels of each class.
    quotas = (shares * per_class * len(shares)).round().clip(lower=2) if is_proportional else shares * 0 + per_class
    train = pool.index[pool.groupby("label").cumcount() < pool["label"].map(quotas)]
    split = np.where(rows.index.isin(train), "train", np.where(rows["label"] == "", "", "test"))
    return rows.assign(split=split)
