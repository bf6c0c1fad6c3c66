"""Regenerate docs/results.md: `make results`, or `make results ROWS="snippets overtuning"` for some of it.

What has a record in data/ is not run again unless it is named. Searches and finals resume from runs/results.
Delete both folders to start from nothing.
"""

import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType

from benchmarks.results import gaps, overtuning, page, records, studies
from benchmarks.results.records import Record
from graphs.support import say, unknown_name


def _on_development_labels(module: ModuleType) -> Record:
    return {dataset: module.study(dataset) for dataset in module.DATASETS}


_STUDIES: dict[str, Callable[[], Record]] = {
    **{dataset: partial(studies.default_study, dataset) for dataset in studies.DATASETS},
    **{f"{dataset}-papers": partial(studies.papers_study, dataset) for dataset in studies.PAPERS_DATASETS},
    **{module.NAME: partial(_on_development_labels, module) for module in (overtuning, gaps)},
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
