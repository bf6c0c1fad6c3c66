"""Draw awkward files from the public sets. Labels come from `train` rows, and scores from `test` rows."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

__all__ = ["COMMON", "RARE_SHARE", "PublicSet", "one_against_rest", "per_class", "read_set", "with_near_copies"]

COMMON = "other"
RARE_SHARE = 0.05
_TRAIN_ROWS = 3000
_TRAIN_ROWS_PER_CLASS = 28
_TEST_ROWS = 1000


@dataclass(frozen=True)
class PublicSet:
    """A fixed sample of a set, so that all draws share their encoded texts."""

    train: pd.DataFrame
    test: pd.DataFrame


@cache
def read_set(path: Path) -> PublicSet:
    """From a CSV file with the columns text, label and split."""
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).drop_duplicates("text")
    train, test = (
        rows.loc[rows["split"] == split, ["text", "label"]].sample(frac=1, random_state=0)
        for split in ("train", "test")
    )
    early = np.arange(len(train)) < _TRAIN_ROWS
    early_in_class = train.groupby("label").cumcount() < _TRAIN_ROWS_PER_CLASS
    return PublicSet(train[early | early_in_class], test.head(_TEST_ROWS))


def per_class(rows: pd.DataFrame, labels: int, unlabelled: int, draw: int) -> pd.DataFrame:
    """So many `labels` of each class, followed by `unlabelled` texts."""
    shuffled = rows.sample(frac=1, random_state=draw)
    labelled = shuffled.groupby("label").head(labels)
    return pd.concat([labelled, shuffled.drop(labelled.index).head(unlabelled).assign(label="")])


def one_against_rest(rows: pd.DataFrame, label: str, own: int, others: int, draw: int) -> pd.DataFrame:
    """`own` texts of one class, and `others` of all the rest, which are labelled `COMMON`."""
    shuffled = rows.sample(frac=1, random_state=draw)
    is_own = shuffled["label"] == label
    parts = [shuffled[is_own].head(own), shuffled[~is_own].head(others).assign(label=COMMON)]
    return pd.concat(parts, ignore_index=True)


def with_near_copies(rows: pd.DataFrame, edit: str) -> pd.DataFrame:
    """Each text once more, with other `punctuation` at its end or with a `ticket` number."""
    if edit == "ticket":
        numbers = np.random.default_rng(0).integers(10_000, 100_000, len(rows))
        copies = [f"{text} (ticket {number})" for text, number in zip(rows["text"], numbers, strict=True)]
    else:
        copies = [text[:-1].strip() if text.endswith((".", "?", "!")) else f"{text}." for text in rows["text"]]
    return pd.concat([rows, rows.assign(text=copies)], ignore_index=True)
