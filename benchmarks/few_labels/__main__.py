"""Measure a contender on five draws of each set, and print the table of all that were measured so far.

    python -m benchmarks.few_labels FOLDER search
    python -m benchmarks.few_labels FOLDER saved-fit --name release --checkout ../release

FOLDER holds the files that docs/data.md names. Each draw joins its contender's record in benchmarks/results/data as
soon as it is measured, so the same command goes on where it was stopped. `screens` is a search without the networks.
A search's time leaves out the encoding of the texts, which is done once for all draws.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.few_labels import tables
from benchmarks.few_labels.contenders import SEARCHES
from benchmarks.few_labels.drawing import DRAWS, SETS, TEXTS, draw
from benchmarks.few_labels.warming import cache_vectors
from benchmarks.results import records
from benchmarks.results.records import Record
from graphs.support import say
from graphs.support.process import environment

_CONTENDERS = ("fit", "saved-fit", *SEARCHES)
# One core each, so that times can be compared and several contenders can be measured at once.
_ONE_CORE = {"TUNER_EXECUTOR": "in-process", "OMP_NUM_THREADS": "1"}


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("contender", nargs="?", choices=_CONTENDERS)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2], help="the code to measure")
    parser.add_argument("--name", help="what the table calls it")
    parser.add_argument("--draws", type=int, nargs="+", default=range(DRAWS))
    parser.add_argument("--sets", nargs="+", default=SETS)
    given = parser.parse_args()
    if given.contender:
        _measure_missing(given)
    print(tables.overview())


def _measure_missing(given: argparse.Namespace) -> None:
    record = tables.RECORD_PREFIX + (given.name or given.contender)
    for seed, name in product(given.draws, given.sets):
        key = f"{name}-{seed}"
        if key not in (records.read(record) or {}):
            say(f"Measuring {key}")
            records.add(record, {key: _measure(given, name, seed)})


def _measure(given: argparse.Namespace, name: str, seed: int) -> Record:
    """In a process of its own, which imports the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        dataset = Path(folder, f"{name}.csv")
        result = Path(folder, "result.json")
        rows = draw(name, given.folder, TEXTS, seed)
        rows.to_csv(dataset, index=False)
        script = Path(__file__).with_name("contenders.py")
        with environment(_ONE_CORE | {"PYTHONPATH": str(given.checkout.resolve())}):
            if given.contender in SEARCHES:
                cache_vectors(list(rows["text"]), SEARCHES[given.contender].get("space", "default"))
            subprocess.run([sys.executable, "-P", script, given.contender, dataset, result], check=True)
        return dict(json.loads(result.read_text()))


if __name__ == "__main__":
    main()
