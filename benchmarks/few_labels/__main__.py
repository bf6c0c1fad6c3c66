"""Measure a contender on five draws of each set, and print the table of all that were measured so far.

    python -m benchmarks.few_labels FOLDER RESULTS saved-fit --name release --checkout ../release
    python -m benchmarks.few_labels FOLDER RESULTS fit

FOLDER holds the files that docs/data.md names. Each draw is kept in RESULTS as soon as it is measured, so the same
command goes on where it was stopped. `screens` is a search without the networks.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.few_labels.drawing import SETS, draw


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument(
        "contender", nargs="?", choices=["fit", "saved-fit", "search", "screens", "large", "large-screens"]
    )
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2], help="the code to measure")
    parser.add_argument("--name", help="what the table calls it")
    parser.add_argument("--texts", type=int, default=5000)
    parser.add_argument("--draws", type=int, nargs="+", default=range(5))
    parser.add_argument("--sets", nargs="+", default=SETS)
    given = parser.parse_args()
    if given.contender:
        _measure_missing(given)
    print(table(given.results))


def table(results: Path) -> str:
    """Mean accuracies in percent by contender and set, with the number of draws behind each row."""
    records = [
        {"texts": int(path.parts[-3]), "contender": path.parent.name, "set": path.stem.rpartition("-")[0]}
        | json.loads(path.read_text())
        for path in results.glob("*/*/*.json")
    ]
    if not records:
        return f"{results} holds no results yet. Name a contender."
    rows = pd.DataFrame(records)
    means = 100 * rows.pivot_table("accuracy", ["texts", "contender"], "set")
    means = means.assign(mean=means.mean(axis=1, skipna=False), draws=rows.groupby(["texts", "contender"]).size())
    return str(means.round(2).to_string())


def _measure_missing(given: argparse.Namespace) -> None:
    folder = given.results.resolve() / str(given.texts)
    own = folder / (given.name or given.contender)
    own.mkdir(parents=True, exist_ok=True)
    paths = []
    for name in given.sets:
        for seed in given.draws:
            dataset, result = folder / f"{name}-{seed}.csv", own / f"{name}-{seed}.json"
            if not dataset.exists():
                draw(name, given.folder, given.texts, seed).to_csv(dataset, index=False)
            paths += [] if result.exists() else [dataset, result]
    script = Path(__file__).with_name("contenders.py")
    variables = os.environ | {"PYTHONPATH": str(given.checkout.resolve())}
    subprocess.run([sys.executable, "-P", script, given.contender, *paths], check=True, env=variables)


if __name__ == "__main__":
    main()
