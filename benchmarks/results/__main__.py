"""Regenerate docs/results.md: `make results`, or `make results ROWS="snippets mr"` for some of it.

What has a record in data/ is not run again unless it is named. Searches and finals resume from runs/results.
Delete both folders to start from nothing.
"""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks.measuring import PAPERS
from benchmarks.results import page, records, studies
from benchmarks.results.records import Record
from graphs.support import say, unknown_name

_STUDIES: dict[str, Callable[[], Record]] = {
    **{dataset: partial(studies.quick_study, dataset) for dataset in studies.DATASETS},
    **{
        f"{dataset}-{family}": partial(studies.papers_study, dataset, family)
        for dataset in studies.PAPERS_DATASETS
        for family in PAPERS
    },
}


def main(chosen: list[str]) -> None:
    """Measure what is named or missing, and rewrite the tables."""
    for name in set(chosen) - set(_STUDIES):
        raise SystemExit(unknown_name("study", name, list(_STUDIES)))
    for name in chosen or [name for name in _STUDIES if not records.read(name)]:
        say(f"Measuring {name}")
        records.write(name, _STUDIES[name]())
    page.rewrite()


if __name__ == "__main__":
    main(sys.argv[1:])
