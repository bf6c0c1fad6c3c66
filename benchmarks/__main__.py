"""Measure the speed and memory of training and searching: `make bench`, or `make bench ROWS="oracle slots"` for some.

Each section's rows are kept in runs/benchmarks, so an interrupted run goes on where it stopped.
Naming a section measures it again. Use a quiet machine.
"""

import json
import platform
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import against_oracle, approximations, efficiency, packs, planted, racing, scale, searches
from benchmarks.measuring import Row, processor
from graphs.support import say, unknown_name, write_text
from tuner.experiment.provenance import training_code

_SECTIONS = {
    "oracle": against_oracle.rows,
    "labels": scale.label_rows,
    "texts": scale.text_rows,
    "approximations": approximations.rows,
    "search": searches.search_rows,
    "slots": searches.slot_rows,
    "memory": searches.memory_rows,
    "efficiency": efficiency.rows,
    "racing": racing.rows,
    "planted": planted.rows,
    "packs": packs.accuracy_rows,
    "gpu": packs.gpu_rows,
}


def main(chosen: list[str]) -> None:
    """Print the table as Markdown."""
    for name in set(chosen) - _SECTIONS.keys():
        raise SystemExit(unknown_name("section", name, _SECTIONS))
    rows = []
    for name in chosen or _SECTIONS:
        kept = Path("runs") / "benchmarks" / f"{name}-{training_code()}.json"
        if chosen or not kept.exists():
            say(f"Measuring {name}")
            write_text(kept, json.dumps({"format": 1, "rows": [asdict(row) for row in _SECTIONS[name]()]}))
        rows += [Row(**row) for row in json.loads(kept.read_text())["rows"]]
    print(f"{processor()}, Python {platform.python_version()}\n")
    print("| What | Measured |\n|---|---|")
    for row in rows:
        print(f"| {row.what} | {row.measured} |")


if __name__ == "__main__":
    main(sys.argv[1:])
