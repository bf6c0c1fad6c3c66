"""A study is one search on one benchmark and its finals, run with the commands that a user would give."""

import json
from pathlib import Path
from typing import Any

from benchmarks.measuring import command, processor
from benchmarks.results.encoding import encode_once
from benchmarks.results.records import Record
from graphs.data.datasets import load_dataset
from tuner.experiment.provenance import versions
from tuner.selection.space_files import SHIPPED, load_space

__all__ = ["DATASETS", "PAPERS_DATASETS", "TUNED", "papers_study", "quick_study"]

DATASETS = ("twitter", "twitter-clean", "mr", "snippets", "ohsumed", "tagmynews")
PAPERS_DATASETS = ("snippets", "tagmynews")
TUNED = SHIPPED / "tuned"
_WORKDIR = Path("runs") / "results"
_QUICK_SPACE = Path(__file__).with_name("quick.yaml")


def quick_study(dataset: str) -> Record:
    """Search the quick space, ship the blend, and score it. Whatever has run is resumed."""
    encode_once(load_dataset(dataset))
    found = _json_of("search", "--dataset", dataset, "--space", _QUICK_SPACE)
    blend = TUNED / f"{dataset}.yaml"
    blend.unlink(missing_ok=True)  # `export` does not write over a file that came with the clone
    _json_of("export", "--name", dataset, "-o", blend)
    final = _final(blend)
    return _conditions(found) | {
        "blend": {key: found["best"]["blend"][key] for key in ("params", "validation")},
        "sizes": final["sizes"],
        "seeds": [seed["accuracy"] for seed in final["seeds"]],
        "comparison": _json_of("compare", "--name", dataset),
    }


def papers_study(dataset: str, family: str) -> Record:
    """Race the family's published defaults against the starts of `--space papers`, and score the winner."""
    (space,) = load_space("papers", [family])
    name = f"{dataset}-{family}"
    flags = ("--space", "papers", "--model", family, "--trials", 1 + len(space.starts), "--name", name)
    found = _json_of("search", "--dataset", dataset, *flags)
    best = found["best"][family]
    final = _final(best["config"])
    return _conditions(found) | {
        **{key: best[key] for key in ("params", "validation")},
        **{key: final[key] for key in ("sizes", "accuracy", "macro_f1", "published")},
        "seeds": [seed["accuracy"] for seed in final["seeds"]],
    }


def _conditions(found: Record) -> Record:
    return {"processor": processor(), "versions": versions(), **{key: found[key] for key in ("trials", "seed_runs")}}


def _final(config: object) -> Any:
    return _json_of("final", "--config", config, "--skip-default")


def _json_of(name: str, *flags: object) -> Any:
    return json.loads(command(name, *flags, "--workdir", _WORKDIR, "--json").stdout)
