"""Fill the tables of the README and the manual from the records. Their prose is left as it is."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.peers import tables as peers
from benchmarks.results import records
from benchmarks.results.records import Record
from benchmarks.results.studies import DEVELOPMENT_STUDIES, STUDIES
from graphs.support import write_text
from model.registry import loaded_families
from tuner.reporting.final_table import signed_interval
from tuner.reporting.wording import score, spread

__all__ = ["PATHS", "filled", "rewrite"]

PATHS = [Path(__file__).parents[2] / name for name in ("docs/results.md", "docs/peers.md", "README.md")]
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_MARKS = {"twitter": " (leaks its labels)"}

Rows = Iterator[Sequence[str]]


def filled(text: str) -> str:
    """The text with each marked table written anew."""
    return _BLOCK.sub(lambda block: block[1] + _markdown(_TABLES[block[2]]()) + block[3], text)


def rewrite() -> None:
    """Fill every page."""
    for path in PATHS:
        write_text(path, filled(path.read_text()))


def _measured(space: str | None = None) -> dict[str, Record]:
    found = {study.name: records.read(study.name) for study in STUDIES if space in (None, study.space)}
    return {name + _MARKS.get(name, ""): record for name, record in found.items() if record}


def _headline() -> Rows:
    studies = _measured("default")
    winners = [study["families"][study["winner"]] for study in studies.values()]
    yield ["Test accuracy", *studies]
    yield ["The search's winner", *(f"**{_spread(winner['accuracy'])}**" for winner in winners)]
    yield ["Its family", *(study["winner"] for study in studies.values())]
    yield ["Encoder", *(winner["params"]["encoder"].rpartition("/")[2] for winner in winners)]
    for name in winners[0]["baselines"]:
        yield [f"Baseline: {name}", *(score(winner["baselines"][name]["accuracy"]["mean"]) for winner in winners)]
    yield ["MI-DELIGHT, published", *(_published(winner, "mi-delight", "accuracy") for winner in winners)]


def _families() -> Rows:
    yield ["Dataset", "Family", "Default", "Tuned", "Tuned less default", "Published", "Tuned F1", "Published F1"]
    for name, study in _measured("default").items():
        for family in filter(study["families"].__contains__, loaded_families()):
            best = study["families"][family]
            default = best["default"]  # None where no trial beat the default config
            yield [
                name,
                f"**{family}**" if family == study["winner"] else family,
                _spread((default or best)["accuracy"]),
                _spread(best["accuracy"]),
                signed_interval(default["difference"]["accuracy"]) if default else "the same config",
                _published(best, family, "accuracy"),
                _spread(best["macro_f1"]),
                _published(best, family, "macro_f1"),
            ]


def _baselines() -> Rows:
    yield ["Dataset", "Test texts", "Baseline", "Accuracy", "F1", "The winner's lead in accuracy"]
    for name, study in _measured("default").items():
        winner = study["families"][study["winner"]]
        for baseline, scores in winner["baselines"].items():
            lead = scores["difference"]["accuracy"]
            yield [
                name,
                f"{winner['sizes']['test']:,}",
                baseline,
                _spread(scores["accuracy"]),
                _spread(scores["macro_f1"]),
                f"{signed_interval(lead)} {lead['verdict']}",
            ]


def _papers() -> Rows:
    yield ["Search", "Family", "Tuned", "Published", "Gap", "Tuned F1", "Published F1"]
    for name, study in _measured("papers").items():
        for family, best in sorted(study["families"].items()):
            yield [
                name,
                family,
                _spread(best["accuracy"]),
                _published(best, family, "accuracy"),
                f"{100 * (best['accuracy']['mean'] - best['published'][family]['accuracy']):+.2f}",
                _spread(best["macro_f1"]),
                _published(best, family, "macro_f1"),
            ]


def _searches() -> Rows:
    yield ["Search", "Trials", "Pruned", "Seed runs", "Core minutes", "Validation", "Unused labels", "Optimism"]
    for name, study in _measured().items():
        trials, unused = study["trials"], study["unused_accuracy"]
        validation = study["families"][study["winner"]]["validation"]["mean"]
        yield [
            name,
            str(trials["complete"] + trials["pruned"]),
            str(trials["pruned"]),
            str(study["seed_runs"]),
            f"{study['training_seconds'] / 60:.0f}",
            score(validation),
            score(unused),
            f"{100 * (validation - unused):+.2f}",
        ]


def _development(name: str) -> Rows:
    module = DEVELOPMENT_STUDIES[name]
    if record := records.read(name):
        yield from module.table({dataset: record[dataset] for dataset in module.DATASETS})


_TABLES: dict[str, Callable[[], Rows]] = {
    "headline": _headline,
    "families": _families,
    "baselines": _baselines,
    "papers": _papers,
    "searches": _searches,
    **peers.TABLES,
    **{name: partial(_development, name) for name in DEVELOPMENT_STUDIES},
}


def _spread(scores: Record) -> str:
    return spread(scores["mean"], scores["std"])


def _published(best: Record, family: str, metric: str) -> str:
    return score(best["published"][family][metric]) if family in best["published"] else ""


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in rows]
    return "".join([*lines[:1], *("|---" * (line.count("|") - 1) + "|\n" for line in lines[:1]), *lines[1:]])
