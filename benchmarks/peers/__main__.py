"""Measure what the peers' records lack, and rewrite the tables and plots: `make peers DATA=FOLDER`.

FOLDER holds the files that docs/results.md names. Delete benchmarks/results/data/peers-*.json to start from nothing.
"""

import argparse
from pathlib import Path

from benchmarks.measuring import processor
from benchmarks.peers.contests import CONTENDERS, run
from benchmarks.peers.draws import LABELS_PER_CLASS, random_draw, read_rows
from benchmarks.results import page, records
from graphs.data.datasets import BENCHMARKS
from graphs.support import say
from tuner.experiment.provenance import versions

_FOLDER = Path("runs", "contests")


def main() -> None:
    """Each result is kept as soon as it is there."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the public sets; needed for what has no record")
    parser.add_argument("--dataset", action="append", choices=LABELS_PER_CLASS, help="only these")
    parser.add_argument("--contender", action="append", choices=CONTENDERS, help="only these")
    given = parser.parse_args()
    for dataset in given.dataset or LABELS_PER_CLASS:
        for contender in given.contender or CONTENDERS:
            if contender not in (records.read(f"peers-{dataset}") or {}):
                if not given.data:
                    raise SystemExit(f"{contender} has no record on {dataset}. Give DATA=FOLDER to measure it.")
                _measure(contender, dataset, given.data)
    page.rewrite()


def _measure(contender: str, dataset: str, data: Path) -> None:
    say(f"Measuring {contender} on {dataset}")
    draw = random_draw(read_rows(dataset, data), LABELS_PER_CLASS[dataset], is_benchmark=dataset in BENCHMARKS)
    result = run(contender, draw, _FOLDER / dataset)
    records.add(f"peers-{dataset}", {"processor": processor(), "versions": versions(), contender: result})


if __name__ == "__main__":
    main()
