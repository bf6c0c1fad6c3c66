"""The tables of docs/peers.md."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.peers.contests import CONTENDERS
from benchmarks.peers.draws import LABELS_PER_CLASS
from benchmarks.results import records
from benchmarks.results.records import Record

__all__ = ["TABLES"]

Rows = Iterator[list[str]]


def _table(title: str, cell: Callable[[Record, Record], str]) -> Rows:
    """`cell` gets a contender's result, and all of those on the same dataset."""
    found = {name: record["results"] for name in LABELS_PER_CLASS if (record := records.read(f"peers-{name}"))}
    yield [title, *found]
    for name in CONTENDERS:
        yield [name, *(cell(results[name], results) if name in results else "" for results in found.values())]


def _accuracy(own: Record, results: Record) -> str:
    text = f"{100 * own['right'] / own['tested']:.1f}"
    best = own["right"] == max(each["right"] for each in results.values())
    return (f"**{text}**" if best else text) + (" (cap)" if own.get("capped") else "")


def _seconds(own: Record, _: Record) -> str:
    whole = f" ({own['default_steps'] * own['seconds_per_step']:,.0f})" if "default_steps" in own else ""
    return f"{own['seconds']:.0f}{whole}"


TABLES: dict[str, Callable[[], Rows]] = {
    "peers_accuracy": partial(_table, "Test accuracy", _accuracy),
    "peers_seconds": partial(_table, "Seconds to a classifier", _seconds),
    "peers_memory": partial(_table, "Peak memory in GB", lambda own, _: f"{own['megabytes'] / 1024:.1f}"),
    "peers_rate": partial(_table, "Texts a second", lambda own, _: f"{own['texts_per_second']:,.0f}"),
}
