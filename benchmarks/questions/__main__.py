"""Measure several text columns, --fail-if-worse, --explain and --curve.

    python -m benchmarks.questions FOLDER [--part PART] [--encoder ID]

FOLDER holds the files that docs/data.md names.
"""

import argparse
import io
from contextlib import redirect_stderr
from pathlib import Path

from benchmarks.questions import columns, deletions, forecasts, gate
from graphs.views.encoder import DEFAULT_ENCODER


def main() -> None:
    """Print a line for each figure."""
    parts = {"columns": columns, "gate": gate, "explain": deletions, "forecast": forecasts}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", action="append", choices=parts, help="only these")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    given = parser.parse_args()
    for name in given.part or parts:
        with redirect_stderr(io.StringIO()):
            for line in parts[name].measure(given.folder, given.encoder):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
