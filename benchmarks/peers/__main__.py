"""Measure what the peers' records lack, and rewrite the tables and plots: `make peers DATA=FOLDER`.

FOLDER holds the files that docs/data.md names. Delete benchmarks/results/data/peers-*.json to start from nothing.
"""

import argparse
from pathlib import Path

from benchmarks.measuring import processor
from benchmarks.peers import few_shot
from benchmarks.peers.contests import CONTENDERS, run
from benchmarks.peers.draws import FIXED_DRAWS, LABELS_PER_CLASS, random_draw, read_rows
from benchmarks.results import page, records
from graphs.data.datasets import BENCHMARKS
from graphs.support import say
from tuner.experiment.provenance import versions

_FOLDER = Path("runs", "contests")


def main() -> None:
    """Each result is kept as soon as it is there."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the public sets; needed for what has no record")
    data = parser.parse_args().data
    jobs = [(_measure, name, dataset) for dataset in LABELS_PER_CLASS for name in CONTENDERS]
    jobs += [(_measure_few_shot, name, draw) for draw in FIXED_DRAWS for name in few_shot.ROWS]
    for measure, name, dataset in jobs:
        if name not in (records.read(f"peers-{dataset}") or {}):
            if not data:
                raise SystemExit(f"{name} has no record on {dataset}. Give DATA=FOLDER to measure it.")
            measure(name, dataset, data)
    page.rewrite()


def _measure(contender: str, dataset: str, data: Path) -> None:
    say(f"Measuring {contender} on {dataset}")
    draw = random_draw(read_rows(dataset, data), LABELS_PER_CLASS[dataset], is_benchmark=dataset in BENCHMARKS)
    result = run(contender, draw, _FOLDER / dataset) | {"processor": processor()}
    records.add(f"peers-{dataset}", {"versions": versions(), contender: result})


def _measure_few_shot(contender: str, dataset: str, data: Path) -> None:
    say(f"Measuring {contender} on {dataset}")
    result = few_shot.run(contender, dataset, data, _FOLDER / dataset / contender)
    records.add(f"peers-{dataset}", {"versions": versions(), contender: result})


if __name__ == "__main__":
    main()
