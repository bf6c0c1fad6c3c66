"""Measure what the records of docs/peers.md lack, and rewrite its tables: `make peers DATA=FOLDER`.

FOLDER holds the files that docs/datasets.md names. Delete benchmarks/results/data/peers-*.json to start from nothing.
Use a quiet Linux machine.
"""

import argparse
from pathlib import Path

from benchmarks.measuring import processor
from benchmarks.peers.contests import CAP_SECONDS, CONTENDERS, LABELS_PER_CLASS, run
from benchmarks.results import page, records
from graphs.support import say
from graphs.views.requirements import fetch_resources
from tuner.api.searching import plan_search
from tuner.experiment.provenance import versions
from tuner.options import Search


def main() -> None:
    """Each result is kept as soon as it is there."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path, help="that of an environment made from requirements.txt")
    parser.add_argument("--dataset", action="append", choices=LABELS_PER_CLASS, help="only these")
    given = parser.parse_args()
    fetch_resources(plan_search(Search(dataset="demo")).configs())  # so that no download is timed
    for dataset in given.dataset or LABELS_PER_CLASS:
        file, per_class = given.folder / f"{dataset}.csv", LABELS_PER_CLASS[dataset]
        setting = {"processor": processor(), "versions": versions(), "cap_seconds": CAP_SECONDS, "results": {}}
        record: records.Record = records.read(name := f"peers-{dataset}") or setting
        for title, contender in CONTENDERS.items():
            if title not in record["results"]:
                say(f"Measuring {title} on {dataset}")
                record["results"][title] = run(contender, file, per_class, given.python)
                records.write(name, record)
    page.rewrite()


if __name__ == "__main__":
    main()
