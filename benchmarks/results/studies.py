"""A study is one search on one benchmark, and a final of each family's best config, run as a user would."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measuring import ONE_ENCODER, command, isolated, processor, run_seeds
from benchmarks.results import encoders, gaps, overtuning
from tuner.experiment.config import Config
from tuner.experiment.provenance import versions
from tuner.searching.space import SHIPPED
from tuner.store.searches import Search

__all__ = ["DEVELOPMENT_STUDIES", "STUDIES", "TUNED", "Study"]

TUNED = SHIPPED / "tuned"
_WORKDIR = Path("runs") / "results"


@dataclass(frozen=True)
class Study:
    """The encoder is the only setting that a dataset may have of its own."""

    dataset: str
    trials: int
    space: str = "default"
    encoder: str | None = None

    @property
    def name(self) -> str:
        """Of its search and its record."""
        return self.dataset if self.space == "default" else f"{self.dataset}-{self.space}"

    @property
    def flags(self) -> list[str]:
        """Those of `search` that decide the result."""
        space = ONE_ENCODER if self.space == "default" else self.space
        flags = ["--dataset", self.dataset, "--space", space, "--trials", str(self.trials)]
        return [*flags, "--encoder", self.encoder] if self.encoder else flags

    def run(self) -> dict[str, Any]:
        """Resume the search and the finals, ship the winner of the default space, and return the record."""
        found = _json_of("search", *self.flags, "--name", self.name)
        seeds = [seed for trial in Search(_WORKDIR / self.name).trials() for seed in trial.seeds]
        winner = Config.read(Path(found["best"][found["winner"]]["config"]))
        unused = isolated(
            run_seeds, winner.dataset.load(), winner.members()[0].settings, winner.protocol.seeds
        ).accuracies
        if self.space == "default":
            _json_of("export", "--name", self.name, "-o", str(TUNED / f"{self.dataset}.yaml"))
        return {
            "flags": self.flags,
            "processor": processor(),
            "versions": versions(),
            **{key: found[key] for key in ("winner", "trials", "seed_runs")},
            "training_seconds": sum(seed["seconds"] for seed in seeds),
            "unused_accuracy": statistics.fmean(unused),
            "families": {family: self._final(best) for family, best in found["best"].items()},
        }

    def _final(self, best: dict[str, Any]) -> dict[str, Any]:
        # Every space has the same default configs, so one study of a dataset scores them.
        final = _json_of("final", "--config", best["config"], *([] if self.space == "default" else ["--skip-default"]))
        kept = ("sizes", "accuracy", "macro_f1", "default", "baselines", "published")
        return {
            **{key: best[key] for key in ("params", "validation")},
            **{key: final[key] for key in kept},
            "seeds": [seed["accuracy"] for seed in final["seeds"]],
        }


STUDIES = (
    Study("twitter", 90),
    Study("twitter-clean", 90, encoder="intfloat/e5-small-v2"),
    Study("mr", 90, encoder="intfloat/e5-base-v2"),
    Study("snippets", 90),
    Study("ohsumed", 90),
    Study("tagmynews", 90),
    Study("snippets", 60, "papers"),
    Study("ohsumed", 60, "papers"),
    Study("tagmynews", 60, "papers"),
)
# These read development labels alone. Each has DATASETS, `study` for one of them, and `table` for all.
DEVELOPMENT_STUDIES = {module.NAME: module for module in (overtuning, encoders, gaps)}


def _json_of(name: str, *flags: str) -> Any:
    return json.loads(command(name, *flags, "--workdir", _WORKDIR, "--json").stdout)
