"""Fill the tables of the README and the manual from the records. Their prose is left as it is."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

from benchmarks.peers import tables as peers
from benchmarks.results import gaps, overtuning, records
from benchmarks.results.records import Record
from benchmarks.results.studies import DATASETS, PAPERS_DATASETS
from graphs.support import write_text
from model.members import BLEND
from tuner.reporting.comparison_table import render_comparison
from tuner.reporting.final_table import signed_interval
from tuner.reporting.wording import score, spread

__all__ = ["PATHS", "filled", "rewrite"]

PATHS = [Path(__file__).parents[2] / name for name in ("docs/results.md", "docs/peers.md", "README.md")]
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_MARKS = {"twitter": " (leaks its labels)"}
_ENCODERS = {"all-MiniLM-L6-v2": "MiniLM", "e5-small-v2": "E5"}

Rows = Iterator[Sequence[str]]


def filled(text: str) -> str:
    """The text with each marked table written anew."""
    return _BLOCK.sub(lambda block: block[1] + _table(block[2]) + block[3], text)


def rewrite() -> None:
    """Fill every page."""
    for path in PATHS:
        write_text(path, filled(path.read_text()))


def _compared(key: str, metric: str, shown: Callable[[Record], bool] = lambda row: True) -> str:
    """The answers of `compare` side by side. It compares within a dataset, so this is its table of them all."""
    rows = [
        row | {"dataset": name}
        for name, study in _measured(DATASETS).items()
        for row in study[key]["rows"]
        if shown(row)
    ]
    table = render_comparison({"metric": metric, "rows": rows, "notices": []}, "markdown")
    return "".join(line for line in table.splitlines(keepends=True) if line.startswith("|"))


def _is_blend(row: Record) -> bool:
    return bool(row["method"].startswith(BLEND))


def _measured(datasets: Sequence[str], suffix: str = "") -> dict[str, Record]:
    return {name + _MARKS.get(name, ""): record for name in datasets if (record := records.read(name + suffix))}


def _differences() -> Rows:
    found = {name: _tested(study) for name, study in _measured(DATASETS).items()}
    yield ["Accuracy less the best", *found]
    for method in next(iter(found.values())):
        leads = [tested[method]["difference"] for tested in found.values()]
        yield [method, *(signed_interval(lead) if lead else "best" for lead in leads)]


def _tested(study: Record) -> Record:
    return {row["method"]: row["accuracy"] for row in study["comparison"]["rows"] if row["scores"] == "test"}


def _searches() -> Rows:
    yield ["Search", "Screen", "The blend's members", "Trials", "Validation", "Less test", "Test texts"]
    for name, study in _measured(DATASETS).items():
        blend, tested = study["best"][BLEND], _tested(study)[BLEND]["mean"]
        yield [
            name,
            ", ".join(f"{_short(encoder)} {100 * best:.1f}" for encoder, best in sorted(study["screen"].items())),
            ", ".join(
                f"{part['weight']:.2f} {part['model']} on {_short(part['params']['encoder'])}"
                for part in blend["params"]["members"]
            ),
            str(sum(study["trials"].values())),
            score(blend["validation"]["mean"]),
            f"{100 * (blend['validation']['mean'] - tested):+.2f}",
            f"{study['sizes']['test']:,}",
        ]


def _short(encoder: str) -> str:
    return _ENCODERS.get(name := encoder.rpartition("/")[2], name)


def _papers() -> Rows:
    yield ["Dataset", "Family", "Tuned", "Published", "Gap", "Tuned F1", "Published F1"]
    for name, study in _measured(PAPERS_DATASETS, "-papers").items():
        for family, best in sorted(study["families"].items()):
            published = best["published"][family]
            yield [
                name,
                family,
                _spread(best["accuracy"]),
                score(published["accuracy"]),
                f"{100 * (best['accuracy']['mean'] - published['accuracy']):+.2f}",
                _spread(best["macro_f1"]),
                score(published["macro_f1"]),
            ]


def _development(module: ModuleType) -> Rows:
    if record := records.read(module.NAME):
        yield from module.table({dataset: record[dataset] for dataset in module.DATASETS})


_COMPARISONS: dict[str, Callable[[], str]] = {
    "accuracy": partial(_compared, "comparison", "accuracy"),
    "macro_f1": partial(_compared, "comparison", "macro_f1"),
    "aided": partial(_compared, "aided", "accuracy", _is_blend),
}
_TABLES: dict[str, Callable[[], Rows]] = {
    "differences": _differences,
    "searches": _searches,
    "papers": _papers,
    **peers.TABLES,
    **{module.NAME: partial(_development, module) for module in (overtuning, gaps)},
}


def _table(name: str) -> str:
    return _COMPARISONS[name]() if name in _COMPARISONS else _markdown(_TABLES[name]())


def _spread(scores: Record) -> str:
    return spread(scores["mean"], scores["std"])


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([*lines[:1], *("|---" * (line.count("|") - 1) + "|\n" for line in lines[:1]), *lines[1:]])
