"""The cases, each a few figures from one draw. They use only the public API, which every checkout has."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.awkward.drawing import COMMON, RARE_SHARE, PublicSet, one_against_rest, per_class, with_near_copies

__all__ = ["PARTS", "Case", "calibration_error", "cases"]

PARTS = ("confidence", "rare", "audit", "copies")
_FEW_CLASSES = ("trec", "emotion", "sentiment-spanish")
_MANY_CLASSES = ("banking77", "clinc150")
_DRAWS = 6
_SLOW_DRAWS = 2
_SKEWED_ROWS = 200
_BINS = 10

Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    """The draws of one `setting` of a `dataset` make one row of its `part`'s table."""

    part: str
    dataset: str
    setting: str
    draw: int
    measure: Callable[[PublicSet, int], Figures]


def cases() -> Iterator[Case]:
    """Every case, set by set."""
    for dataset in (*_FEW_CLASSES, *_MANY_CLASSES):
        for labels in (3, 5, 20):
            for draw in range(_DRAWS if dataset in _FEW_CLASSES else _SLOW_DRAWS):
                yield Case("confidence", dataset, f"{labels} a class", draw, partial(_confidence, labels=labels))
        for draw in range(_DRAWS):
            yield Case("rare", dataset, "95 to 5", draw, _rare)
            yield Case("audit", dataset, "95 to 5", draw, _audit)
    for dataset in _FEW_CLASSES:
        for edit in ("punctuation", "ticket"):
            for draw in range(_DRAWS):
                yield Case("copies", dataset, edit, draw, partial(_copies, edit=edit))


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in ten bins of equal width (Guo et al., 2017)."""
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _confidence(data: PublicSet, draw: int, labels: int) -> Figures:
    """Every other draw has unlabelled texts too."""
    answers = _fit(per_class(data.train, labels, 1000 * (draw % 2), draw), data.test)[1]
    confidence = answers["confidence"].to_numpy()
    right = (answers["predicted_label"] == answers["label"]).to_numpy()
    return {
        "accuracy": right.mean(),
        "confidence": confidence.mean(),
        "calibration error": calibration_error(confidence, right),
    }


def _rare(data: PublicSet, draw: int) -> Figures:
    """The scores are those of a test file that is as skewed as the labels."""
    label = _rare_label(data, draw)
    answers = _fit(_skewed(data, label, draw), data.test)[1]
    said = answers["predicted_label"] == label
    recall = said[answers["label"] == label].mean()
    false_alarms = said[answers["label"] != label].mean() * (1 - RARE_SHARE)
    found = recall * RARE_SHARE
    mistakes = false_alarms + RARE_SHARE - found
    right = np.array([found, 1 - RARE_SHARE - false_alarms])
    return {"rare recall": recall, "accuracy": 1 - mistakes, "macro-F1": np.mean(2 * right / (2 * right + mistakes))}


def _audit(data: PublicSet, draw: int) -> Figures:
    """The even file has as many texts of the rare class as the skewed one. Then two labels of each class change."""
    label = _rare_label(data, draw)
    skewed = _skewed(data, label, draw)
    rare = (skewed["label"] == label).to_numpy()
    doubted = _doubted(skewed)
    changed = skewed.groupby("label").head(2).index
    spoilt = skewed.copy()
    spoilt.loc[changed, "label"] = np.where(rare[changed], COMMON, label)
    found = _doubted(spoilt)[changed]
    return {
        "right, even file": _doubted(one_against_rest(data.train, label, rare.sum(), rare.sum(), draw)).mean(),
        "right, rare": doubted[rare].mean(),
        "right, common": doubted[~rare].mean(),
        "changed to rare": found[~rare[changed]].mean(),
        "changed to common": found[rare[changed]].mean(),
    }


def _copies(data: PublicSet, draw: int, edit: str) -> Figures:
    rows = data.train.sample(120, random_state=draw)
    plain = _fit(rows, data.test)[1]
    summary, copied = _fit(with_near_copies(rows, edit), data.test)
    without, accuracy = ((each["predicted_label"] == each["label"]).mean() for each in (plain, copied))
    low, high = summary["estimate"]["accuracy"]["ci95"]
    return {
        "estimate": summary["estimate"]["accuracy"]["mean"],
        "accuracy": accuracy,
        "interval holds": float(low <= accuracy <= high),
        "cost": without - accuracy,
    }


def _rare_label(data: PublicSet, draw: int) -> str:
    labels = np.random.default_rng(0).permutation(np.unique(data.test["label"]))
    return str(labels[draw % len(labels)])


def _skewed(data: PublicSet, label: str, draw: int) -> pd.DataFrame:
    rare = round(_SKEWED_ROWS * RARE_SHARE)
    return one_against_rest(data.train, label, rare, _SKEWED_ROWS - rare, draw)


def _fit(rows: pd.DataFrame, test: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """The JSON of `fit` under its defaults, and `test` with the saved classifier's answers."""
    from tuner import api, load_classifier

    with tempfile.TemporaryDirectory() as scratch:
        summary = api.fit(rows, save=Path(scratch, "classifier"))
        answers = load_classifier(Path(scratch, "classifier")).answer(test["text"])
    return summary, test.assign(**answers)


def _doubted(rows: pd.DataFrame) -> np.ndarray:
    """Whether `audit` names a likelier label, for each row."""
    from tuner import api

    with tempfile.TemporaryDirectory() as scratch:
        api.audit(rows.assign(row=np.arange(len(rows))), text_column="text", output=Path(scratch, "doubts.csv"))
        doubts = pd.read_csv(Path(scratch, "doubts.csv"))
    return np.asarray(doubts.sort_values("row")["likelier_label"].notna())
