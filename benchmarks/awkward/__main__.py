"""Measure rare classes, near copies and confidence, and print the tables of all checkouts measured so far.

    python -m benchmarks.awkward FOLDER RESULTS --name release --checkout ../release
    python -m benchmarks.awkward FOLDER RESULTS

FOLDER holds the files that docs/data.md names. Each case is kept in the folder RESULTS as soon as it is
measured, so the same command goes on where it was stopped.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.awkward.cases import PARTS, cases
from benchmarks.awkward.drawing import read_set
from benchmarks.awkward.encoding import remembering_vectors
from benchmarks.awkward.results import measure_missing, tables


def main() -> None:
    """Print Markdown."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2], help="the code to measure")
    parser.add_argument("--name", default="now", help="what the tables call it")
    parser.add_argument("--part", action="append", choices=PARTS, help="only these")
    given = parser.parse_args()
    if not (given.checkout / "tuner").is_dir():
        parser.error(f"{given.checkout} is no checkout of shorttune: it has no folder tuner.")
    sys.path.insert(0, str(given.checkout.resolve()))  # nothing of the product has been imported yet

    wanted = [case for case in cases() if case.part in (given.part or PARTS)]
    given.results.mkdir(parents=True, exist_ok=True)
    with remembering_vectors(given.results / "vectors"):
        measure_missing(wanted, lambda name: read_set(given.folder / f"{name}.csv"), given.results / given.name)
    print(tables(given.results))


if __name__ == "__main__":
    main()
