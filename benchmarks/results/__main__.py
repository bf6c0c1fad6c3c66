"""Regenerate docs/results.md: `make results`, or `make results ROWS="snippets overtuning"` for some of it.

What has a record in data/ is not run again unless it is named, or its flags have changed. Searches and finals
resume from runs/results. Delete both folders to start from nothing.
"""

import sys

from benchmarks.results import page, records
from benchmarks.results.studies import DEVELOPMENT_STUDIES, STUDIES
from graphs.support import say, unknown_name


def main(chosen: list[str]) -> None:
    """Measure what is missing, and rewrite the tables."""
    names = [*(study.name for study in STUDIES), *DEVELOPMENT_STUDIES]
    for name in set(chosen) - set(names):
        raise SystemExit(unknown_name("study", name, names))
    for study in STUDIES:
        current = (records.read(study.name) or {}).get("flags") == study.flags
        if study.name in chosen or not (chosen or current):
            say(f"Measuring {study.name}")
            records.write(study.name, study.run())
    for name, module in DEVELOPMENT_STUDIES.items():
        if name in chosen or not (chosen or records.read(name)):
            say(f"Measuring {name}")
            records.write(name, {dataset: module.study(dataset) for dataset in module.DATASETS})
    page.rewrite()


if __name__ == "__main__":
    main(sys.argv[1:])
