"""The fixed draws of Banking77 and CLINC150 on which the few-shot intent papers report. Nothing here is timed."""

from pathlib import Path

import pandas as pd

from benchmarks.peers.draws import FIXED_DRAWS, fixed_draw
from benchmarks.results.encoding import encode_once
from benchmarks.results.records import Record
from graphs.data.datasets import load_dataset
from graphs.views.passes import through_the_cache
from tuner import api, load_classifier, run_search

__all__ = ["PUBLISHED", "ROWS", "run"]

ROWS = {
    "fit": "`fit`, labels only",
    "fit-unlabelled": "`fit`, with unlabelled texts",
    "search": "`search --space large --model ridge`, labels only",
}
# Accuracy in percent.
PUBLISHED = {
    "ICDA": {"banking77-10": 89.8, "clinc150-10": 94.8},
    "CPFT": {"banking77-10": 87.2, "clinc150-10": 94.2},
    "USE + ConveRT": {"banking77-10": 85.2, "clinc150-10": 93.3},
}


def run(row: str, name: str, data: Path, folder: Path) -> Record:
    """Train in `folder` without the test texts, and count how many of them it gets right."""
    draw = fixed_draw(*FIXED_DRAWS[name], data)
    folder.mkdir(parents=True, exist_ok=True)
    unlabelled = [draw.unlabelled.assign(label="")] if row == "fit-unlabelled" else []
    training = pd.concat([draw.labelled, *unlabelled])[["text", "label"]]
    encode_once(load_dataset(pd.concat([training, draw.test])[["text"]], needs_classes=False))
    if row == "search":
        search = run_search(training, name=name, space="large", models=["ridge"], workdir=folder / "runs")
        search.final(seeds=1, skip_default=True, save=folder / "classifier")
    else:
        api.fit(training, save=folder / "classifier")
    with through_the_cache():
        right = draw.test["label"] == load_classifier(folder / "classifier").predict(draw.test["text"])
    return {"right": int(right.sum()), "tested": len(right)}
