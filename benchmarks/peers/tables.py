"""The tables of docs/results.md that set shorttune beside other tools."""

from collections.abc import Callable, Iterator
from statistics import fmean, median

from benchmarks.peers import few_shot
from benchmarks.peers.contests import CONTENDERS
from benchmarks.peers.draws import FIXED_DRAWS, LABELS_PER_CLASS
from benchmarks.results import records
from benchmarks.results.records import Record

__all__ = ["TABLES", "summaries"]

Rows = Iterator[list[str]]


def summaries() -> dict[str, Record]:
    """For each contender, its accuracy on each set and their mean, and the medians of its costs."""
    sets = [records.read(f"peers-{name}") or {} for name in LABELS_PER_CLASS]
    found = {}
    for name, contender in CONTENDERS.items():
        accuracies = [_accuracy(results[name]) for results in sets]
        # A student cannot be had without its teacher, nor chosen without the whole ladder.
        steps = (contender.teacher, "distill") if contender.teacher else (name,)
        found[name] = {
            "title": contender.title,
            "accuracies": accuracies,
            "accuracy": fmean(accuracies),
            "seconds": median(sum(results[step]["seconds"] for step in steps) for results in sets),
            **{key: median(results[name][key] for results in sets) for key in ("texts_per_second", "ms")},
        }
    return found


def _accuracy(result: Record) -> float:
    return float(100 * result["right"] / result["tested"])


def _peers() -> Rows:
    found = list(summaries().values())
    scores = [[*each["accuracies"], each["accuracy"]] for each in found]
    best = [max(column) for column in zip(*scores, strict=True)]
    yield ["Test accuracy", *LABELS_PER_CLASS, "Mean", "Seconds to train", "Texts a second", "One text, ms"]
    for each, own in zip(found, scores, strict=True):
        cells = [f"**{score:.1f}**" if score == top else f"{score:.1f}" for score, top in zip(own, best, strict=True)]
        costs = [f"{each['seconds']:.0f}", f"{each['texts_per_second']:,.0f}", f"{each['ms']:.3g}"]
        yield [each["title"], *cells, *costs]


def _few_shot() -> Rows:
    results = [records.read(f"peers-{draw}") or {} for draw in FIXED_DRAWS]
    yield ["Test accuracy", *(f"{name}, {shots} labels a class" for name, shots in FIXED_DRAWS.values())]
    for row, title in few_shot.ROWS.items():
        yield [title, *(f"{_accuracy(each[row]):.1f}" for each in results)]
    for title, scores in few_shot.PUBLISHED.items():
        yield [f"{title}, published", *(str(scores.get(draw, "")) for draw in FIXED_DRAWS)]


TABLES: dict[str, Callable[[], Rows]] = {"peers": _peers, "few_shot": _few_shot}
