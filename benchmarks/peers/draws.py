"""The labels, the unlabelled texts and the test rows that every contender gets on a set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphs.data.datasets import BENCHMARKS, load_dataset
from tuner.experiment.protocol import Protocol, Splitter

__all__ = ["FIXED_DRAWS", "LABELS_PER_CLASS", "Draw", "fixed_draw", "random_draw", "read_rows"]

LABELS_PER_CLASS = {"banking77": 10, "clinc150": 10, "trec": 20, "emotion": 20, "mr": 20, "tagmynews": 20}
FIXED_DRAWS = {f"{name}-{shots}": (name, shots) for name in ("banking77", "clinc150") for shots in (5, 10)}
_TEXTS = 5000  # labelled and unlabelled together
_TEST_TEXTS = 2000


@dataclass(frozen=True)
class Draw:
    """Tables with the columns text and label. No contender is given the labels of `unlabelled` or `test`."""

    labelled: pd.DataFrame
    unlabelled: pd.DataFrame
    test: pd.DataFrame


def read_rows(name: str, folder: Path) -> pd.DataFrame:
    """The columns text, label and split. Of a benchmark, `train` is the development part."""
    if name not in BENCHMARKS:
        return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
    corpus = load_dataset(name)
    split = np.full(len(corpus.texts), "test", object)
    split[Splitter(corpus, Protocol()).development_rows()] = "train"
    rows = pd.DataFrame({"text": corpus.texts, "label": np.array(corpus.classes)[corpus.labels], "split": split})
    return rows[rows["text"].str.strip() != ""]


def random_draw(rows: pd.DataFrame, per_class: int, *, is_benchmark: bool = False) -> Draw:
    """A benchmark's development part may be small, so its other test rows serve as unlabelled texts too."""
    rows = rows.sample(frac=1, random_state=0)
    train = rows[rows["split"] == "train"]
    test = rows[rows["split"] == "test"].head(_TEST_TEXTS)
    labelled = train.groupby("label").head(per_class)
    unlabelled = train.drop(labelled.index)
    if is_benchmark:
        unlabelled = pd.concat([unlabelled, rows[(rows["split"] == "test") & ~rows["text"].isin(test["text"])]])
    return Draw(labelled, unlabelled.head(_TEXTS - len(labelled)), test)


def fixed_draw(name: str, shots: int, folder: Path) -> Draw:
    """The draw on which the few-shot intent papers report, with all of their test rows."""
    rows = pd.read_csv(folder / f"{name}-few-shot.csv", dtype=str, keep_default_na=False)
    labelled = rows[rows["part"] == f"train_{shots}"]
    others = random_draw(read_rows(name, folder), LABELS_PER_CLASS[name])
    unlabelled = pd.concat([others.labelled, others.unlabelled])
    return Draw(labelled, unlabelled[~unlabelled["text"].isin(labelled["text"])], rows[rows["part"] == "test"])
