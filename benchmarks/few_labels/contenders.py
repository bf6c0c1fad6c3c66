"""Run one contender on drawn files, with whichever checkout is on the path. It uses only the documented API."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tuner import api

_SEARCHES: dict[str, dict[str, Any]] = {
    "search": {},
    "screens": {"models": ["ridge"]},
    "large-screens": {"models": ["ridge"], "space": "large"},
    "large": {"space": "large"},
}


def measure(contender: str, dataset: str) -> dict[str, Any]:
    """Its accuracy on the rows marked as test, once it has learnt from all other labels."""
    started = time.perf_counter()
    if contender == "fit":
        summary = api.fit(dataset, class_names=False)
        found = {"estimate": summary["estimate"]["accuracy"], "members": summary["members"]}
        return found | {"accuracy": summary["test"]["accuracy"]["mean"], "seconds": time.perf_counter() - started}
    with tempfile.TemporaryDirectory() as workdir:
        summary = api.search(dataset, class_names=False, workdir=workdir, local=True, **_SEARCHES[contender])
        seconds = time.perf_counter() - started
        best = summary["best"]["blend"]
        accuracy = _refitted_accuracy(Path(best["config"]), workdir)
    return {
        "accuracy": accuracy,
        "seconds": seconds,
        "against_fit": summary.get("against_fit"),
        "members": best["members"],
    }


def _refitted_accuracy(config: Path, workdir: str) -> float:
    final = api.final(config, seeds=1, train_on_validation=True, workdir=workdir, local=True)
    return float(final["accuracy"]["mean"])


if __name__ == "__main__":
    contender, *paths = sys.argv[1:]
    for dataset, result in zip(paths[::2], paths[1::2], strict=True):
        Path(result).write_text(json.dumps(measure(contender, dataset)))
