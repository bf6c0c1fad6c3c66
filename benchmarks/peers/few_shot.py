"""The fixed draws of Banking77 and CLINC150 on which the few-shot intent papers report. Nothing here is timed."""

from pathlib import Path

import pandas as pd

from benchmarks.peers.draws import FIXED_DRAWS, fixed_draw
from benchmarks.results.encoding import encode_once
from benchmarks.results.records import Record
from graphs.data.datasets import load_dataset
from graphs.views.passes import through_the_cache
from tuner import api, load_classifier

__all__ = ["PUBLISHED", "ROWS", "run"]

ROWS = {"fit": "`fit`, labels only", "fit-unlabelled": "`fit`, with unlabelled texts"}
# Accuracy in percent, in the order of FIXED_DRAWS.
PUBLISHED = {
    "ICDA (Lin et al., 2023), published": (84.0, 89.8, 92.6, 94.8),
    "CPFT (Zhang et al., 2021), published": (80.9, 87.2, 92.3, 94.2),
    "USE + ConveRT (Casanueva et al., 2020), published": (77.8, 85.2, 90.5, 93.3),
}


def run(row: str, name: str, data: Path, folder: Path) -> Record:
    """Train in `folder` without the test texts, and count how many of them it gets right."""
    draw = fixed_draw(*FIXED_DRAWS[name], data)
    folder.mkdir(parents=True, exist_ok=True)
    unlabelled = [draw.unlabelled.assign(label="")] if row == "fit-unlabelled" else []
    training = pd.concat([draw.labelled, *unlabelled])[["text", "label"]]
    encode_once(load_dataset(pd.concat([training, draw.test])[["text"]], needs_classes=False))
    api.fit(training, save=folder / "classifier")
    with through_the_cache():
        right = draw.test["label"] == load_classifier(folder / "classifier").predict(draw.test["text"])
    return {"right": int(right.sum()), "tested": len(right)}
