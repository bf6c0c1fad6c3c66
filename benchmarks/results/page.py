"""Fill the tables of the README and the manual from the records, and draw the plots. Prose is left as it is."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.few_labels.tables import against_fit
from benchmarks.measuring import PAPERS
from benchmarks.peers import plots
from benchmarks.peers import tables as peers
from benchmarks.results import records
from benchmarks.results.records import Record
from benchmarks.results.studies import DATASETS, PAPERS_DATASETS
from graphs.support import write_text
from tuner.reporting.comparison_table import render_comparison
from tuner.reporting.wording import score, spread

__all__ = ["PATHS", "filled", "rewrite"]

PATHS = [Path(__file__).parents[2] / name for name in ("docs/results.md", "README.md")]
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_MARKS = {"twitter": " (leaks its labels)"}

Rows = Iterator[Sequence[str]]


def filled(text: str) -> str:
    """The text with each marked table written anew."""
    return _BLOCK.sub(lambda block: block[1] + _table(block[2]) + block[3], text)


def rewrite() -> None:
    """Fill every page."""
    for path in PATHS:
        write_text(path, filled(path.read_text()))
    plots.draw(PATHS[0].parent)


def _table(name: str) -> str:
    return _compared(name) if name in ("accuracy", "macro_f1") else _markdown(_TABLES[name]())


def _compared(metric: str) -> str:
    """The answers of `compare` side by side. It compares within a dataset, so this is its table of them all."""
    rows = [
        row | {"dataset": name + _MARKS.get(name, "")}
        for name in DATASETS
        for row in _record(name)["comparison"]["rows"]
    ]
    table = render_comparison({"metric": metric, "rows": rows, "notices": []}, "markdown")
    return "".join(line for line in table.splitlines(keepends=True) if line.startswith("|"))


def _papers() -> Rows:
    yield ["Accuracy (published)", *PAPERS_DATASETS]
    for family in PAPERS:
        cells = []
        for dataset in PAPERS_DATASETS:
            study = _record(f"{dataset}-{family}")
            ours = spread(study["accuracy"]["mean"], study["accuracy"]["std"])
            cells.append(f"{ours} ({score(study['published'][family]['accuracy'])})")
        yield [family, *cells]


def _serving() -> Rows:
    record = _record("serving")
    yield ["", "With its environment, MB", "First answer, s", "Memory, MB"]
    for each in record["students"]:
        start = each["first_answer"]
        yield [each["name"], f"{each['total_megabytes']:.0f}", f"{start['seconds']:.2f}", f"{start['megabytes']:.0f}"]
    start = record["release_first_answer"]
    yield ["`fit` of the previous release", "", f"{start['seconds']:.2f}", f"{start['megabytes']:.0f}"]


_TABLES: dict[str, Callable[[], Rows]] = {
    "papers": _papers,
    "serving": _serving,
    "against_fit": against_fit,
    **peers.TABLES,
}


def _record(name: str) -> Record:
    record = records.read(name)
    if record is None:
        raise SystemExit(f"There is no record of {name!r} yet. docs/results.md says what measures it.")
    return record


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([*lines[:1], *("|---" * (line.count("|") - 1) + "|\n" for line in lines[:1]), *lines[1:]])
