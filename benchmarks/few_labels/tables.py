"""Tables of the contenders' records."""

from collections.abc import Iterator
from statistics import fmean, median

from benchmarks.few_labels.drawing import DRAWS, SETS
from benchmarks.results import records
from benchmarks.results.records import Record

__all__ = ["RECORD_PREFIX", "against_fit", "overview"]

RECORD_PREFIX = "few-labels-"

Draws = dict[str, dict[int, Record]]  # by set and seed


def against_fit() -> Iterator[list[str]]:
    """The rows of docs/results.md."""
    yield ["Development accuracy", *SETS, "Mean", "Draws", "Minutes"]
    yield _row("`fit`", _draws("fit"))
    for contender, command in (("search", "search"), ("large", "search --space large")):
        if records.read(RECORD_PREFIX + contender):
            yield _row(f"`{command}`, ahead by", _draws(contender), _draws("fit"))


def overview() -> str:
    """The accuracy of every contender that has a record."""
    contenders = [name.removeprefix(RECORD_PREFIX) for name in records.names(RECORD_PREFIX)]
    rows = [["", *SETS, "mean", "draws", "minutes"], *(_row(name, _draws(name)) for name in contenders)]
    return "\n".join(" ".join(cell.rjust(13) for cell in row) for row in rows)


def _draws(contender: str) -> Draws:
    record = records.read(RECORD_PREFIX + contender) or {}
    return {name: {seed: record[key] for seed in range(DRAWS) if (key := f"{name}-{seed}") in record} for name in SETS}


def _row(title: str, draws: Draws, rival: Draws | None = None) -> list[str]:
    """With a `rival`, the cells are leads over it on the same draws."""

    def points(name: str, seed: int) -> float:
        return float(100 * (draws[name][seed]["accuracy"] - (rival[name][seed]["accuracy"] if rival else 0)))

    style = "+z.1f" if rival else ".1f"
    means = {name: fmean(points(name, seed) for seed in seeds) for name, seeds in draws.items() if seeds}
    cells = [format(means[name], style) if name in means else "" for name in SETS]
    mean = format(fmean(means.values()), style) if len(means) == len(SETS) else ""
    seconds = [result["seconds"] for seeds in draws.values() for result in seeds.values()]
    return [title, *cells, mean, str(len(seconds)), f"{median(seconds) / 60:.1f}" if seconds else ""]
