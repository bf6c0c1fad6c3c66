"""Run one contender on a drawn file, with whichever checkout is on the path. It uses only the documented API."""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from tuner import api, load_classifier

SEARCHES: dict[str, dict[str, Any]] = {
    "search": {},
    "screens": {"models": ["ridge"]},
    "large-screens": {"models": ["ridge"], "space": "large"},
    "large": {"space": "large"},
}


def measure(contender: str, dataset: str) -> dict[str, Any]:
    """Its accuracy on the rows marked as test, once it has learnt from all other labels, and its processor time."""
    started = time.process_time()
    if contender == "fit":
        summary = api.fit(dataset, class_names=False)
        return {"accuracy": summary["test"]["accuracy"]["mean"], "seconds": time.process_time() - started}
    if contender == "saved-fit":
        return _saved_fit(dataset)
    with tempfile.TemporaryDirectory() as workdir:
        summary = api.search(dataset, class_names=False, workdir=workdir, local=True, **SEARCHES[contender])
        seconds = time.process_time() - started
        best = summary["best"]["blend"]
        accuracy = _refitted_accuracy(Path(best["config"]), workdir)
    weights: dict[str, float] = defaultdict(float)
    for member in best["members"]:
        weights[member["model"]] += member["weight"]
    return {
        "accuracy": accuracy,
        "seconds": seconds,
        "weights": {name: round(each, 2) for name, each in weights.items()},
    }


def _saved_fit(dataset: str) -> dict[str, Any]:
    """Also for a checkout whose `fit` knows no split column: the test labels are blank, and the saved one predicts."""
    rows = pd.read_csv(dataset, dtype=str, keep_default_na=False)
    test = rows[rows["split"] == "test"]
    with tempfile.TemporaryDirectory() as folder:
        rows.assign(label=rows["label"].where(rows["split"] == "train", ""))[["text", "label"]].to_csv(
            f"{folder}/rows.csv", index=False
        )
        summary = api.fit(f"{folder}/rows.csv", class_names=False, save=f"{folder}/saved")
        classifier = load_classifier(f"{folder}/saved")
        probabilities = classifier.predict_proba(test["text"])
    right = classifier.classes_[probabilities.argmax(axis=1)] == test["label"]
    return {"accuracy": right.mean(), "confidence": probabilities.max(axis=1).mean(), "seconds": summary["seconds"]}


def _refitted_accuracy(config: Path, workdir: str) -> float:
    final = api.final(config, seeds=1, skip_default=True, train_on_validation=True, workdir=workdir, local=True)
    return float(final["accuracy"]["mean"])


if __name__ == "__main__":
    contender, dataset, result = sys.argv[1:]
    Path(result).write_text(json.dumps(measure(contender, dataset)))
