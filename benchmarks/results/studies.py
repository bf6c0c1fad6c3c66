"""A study is one search on one benchmark and its finals, run with the commands that a user would give."""

import json
from pathlib import Path
from typing import Any

from benchmarks.measuring import PAPERS, command, processor
from benchmarks.results.records import Record
from graphs.support import write_text
from graphs.support.yaml_files import read_yaml
from tuner.experiment.config import Config
from tuner.experiment.provenance import versions
from tuner.selection.space_files import SHIPPED
from tuner.store.searches import Search

__all__ = ["DATASETS", "PAPERS_DATASETS", "TUNED", "default_study", "papers_study"]

DATASETS = ("twitter", "twitter-clean", "mr", "snippets", "ohsumed", "tagmynews")
PAPERS_DATASETS = ("snippets", "ohsumed", "tagmynews")
TUNED = SHIPPED / "tuned"
_WORKDIR = Path("runs") / "results"
_CLASS_NAMES = Path(__file__).with_name("class_names.yaml")


def default_study(dataset: str) -> Record:
    """Search with no flag, ship the blend, and score it and the papers' families. Whatever has run is resumed."""
    found = _json_of("search", "--dataset", dataset)
    _json_of("export", "--name", dataset, "-o", blend := TUNED / f"{dataset}.yaml")
    finals = [_final(config) for config in (blend, *(found["best"][family]["config"] for family in PAPERS))]

    # A name of their own keeps these out of the table of the papers' setting.
    aided, names = f"{dataset}-aided", _WORKDIR / f"{dataset}-class-names.json"
    write_text(names, json.dumps(read_yaml(_CLASS_NAMES)[dataset]))
    if any(member.settings.name_view for member in Config.read(blend).to_model().members):
        _final(blend, "--name", aided, "--class-names", names)
    _final(blend, "--name", aided, "--train-on-validation")

    screened = [trial for trial in Search(_WORKDIR / dataset).trials() if trial.screened]
    return _conditions(found) | {
        "screen": {trial.params["encoder"]: trial.mean for trial in sorted(screened, key=lambda trial: trial.mean)},
        "best": {
            family: {key: best[key] for key in ("params", "validation")} for family, best in found["best"].items()
        },
        "sizes": finals[0]["sizes"],
        "seeds": {final["model"]: [seed["accuracy"] for seed in final["seeds"]] for final in finals},
        "comparison": _json_of("compare", "--name", dataset),
        "aided": _json_of("compare", "--name", finals[0]["record"], "--name", aided),
    }


def papers_study(dataset: str) -> Record:
    """Tune only what the papers describe, and score each family."""
    found = _json_of("search", "--dataset", dataset, "--space", "papers", "--trials", 60, "--name", f"{dataset}-papers")
    families = {}
    for family, best in found["best"].items():
        final = _final(best["config"])
        families[family] = {
            **{key: best[key] for key in ("params", "validation")},
            **{key: final[key] for key in ("sizes", "accuracy", "macro_f1", "published")},
            "seeds": [seed["accuracy"] for seed in final["seeds"]],
        }
    return _conditions(found) | {"families": families}


def _conditions(found: Record) -> Record:
    return {"processor": processor(), "versions": versions(), **{key: found[key] for key in ("trials", "seed_runs")}}


def _final(config: object, *flags: object) -> Any:
    return _json_of("final", "--config", config, "--skip-default", *flags)


def _json_of(name: str, *flags: object) -> Any:
    return json.loads(command(name, *flags, "--workdir", _WORKDIR, "--json").stdout)
