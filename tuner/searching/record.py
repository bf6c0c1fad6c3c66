"""A search as its journal records it: an Optuna journal with one study per family.

The study `search` holds no trials, only the search's specification and budget.
"""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend
from optuna.trial import FrozenTrial, TrialState
from pydantic import BaseModel

from graphs.errors import InputError, unknown_name
from graphs.storage import check_format, digest
from model.metrics import sign
from tuner.config import Config, Dataset, Origin
from tuner.journal import Journal
from tuner.protocol import Protocol
from tuner.workspace import Workspace

__all__ = ["HEADER", "Search", "SearchSpec", "Trial", "all_searches", "has_begun", "open_search", "open_storage"]

SEARCH_FORMAT = 1
HEADER = "search"
_STATES = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


class SearchSpec(BaseModel):
    """What is fixed when a search begins."""

    format: int = SEARCH_FORMAT
    id: str
    started: float
    corpus: str
    dataset: Dataset
    protocol: Protocol
    space: dict[str, dict[str, Any]]
    left_out: list[str]
    artifacts: str
    versions: dict[str, str]
    notices: list[str] = []


@dataclass(frozen=True)
class Trial:
    """One config and what it has reported.

    Attributes:
        number: Its place in its family's study; 0 is the default config.
        state: running, complete, pruned or failed. A trial that was interrupted stays running.
        params: All of its parameters. `frozen.params` has only the searched ones.
        seeds: One result for each seed so far, in order.
        scores: The objective's value in each of them.
    """

    family: str
    number: int
    state: str
    params: dict[str, Any]
    seeds: list[dict[str, Any]]
    scores: list[float]
    reason: str | None
    frozen: FrozenTrial

    @property
    def name(self) -> str:
        """A readable name that is unique in the search."""
        return f"{self.family}-{self.number:03d}"

    @property
    def mean(self) -> float:
        """The mean validation score."""
        return statistics.fmean(self.scores)

    @property
    def std(self) -> float:
        """The sample deviation of the validation score over seeds."""
        return statistics.stdev(self.scores) if len(self.scores) > 1 else 0.0


class _Backend(BaseJournalBackend):
    """Optuna's file backend leaves a stale lock and a torn line behind a killed driver. This does not."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self._journal.read()[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self._journal.append(logs)


def open_storage(journal: Journal) -> JournalStorage:
    """Optuna's view of a journal."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return JournalStorage(_Backend(journal))


def has_begun(storage: JournalStorage) -> bool:
    """Whether the journal holds a search's specification."""
    return "spec" in _header(storage)


def _header(storage: JournalStorage) -> dict[str, Any]:
    try:
        return storage.get_study_user_attrs(storage.get_study_id_from_name(HEADER))
    except KeyError:
        return {}


class Search:
    """Reads a search, running or not. It never writes, and each call sees the journal's latest state."""

    def __init__(self, folder: Path, storage: JournalStorage | None = None) -> None:
        self.folder, self.name = folder, folder.name
        self.storage = storage or open_storage(Journal(folder))
        if not has_begun(self.storage):
            raise InputError(f"The search {self.name!r} has not begun yet. Run `shorttune search` again.")
        check_format(_header(self.storage)["spec"], SEARCH_FORMAT, folder)
        self.spec = SearchSpec.model_validate(_header(self.storage)["spec"])
        self.families = list(self.spec.space)
        self.metric = self.spec.protocol.metric

    @property
    def budget(self) -> int:
        """The number of complete and pruned trials that was last asked for."""
        return int(_header(self.storage).get("budget", 0))

    def study(self, family: str) -> optuna.Study:
        """A family's Optuna study."""
        return optuna.load_study(study_name=family, storage=self.storage)

    def trials(self, family: str | None = None) -> list[Trial]:
        """The trials of one family, or of all."""
        return [
            self._trial(name, frozen)
            for name in ([family] if family else self.families)
            for frozen in self.storage.get_all_trials(self.storage.get_study_id_from_name(name), deepcopy=False)
        ]

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The complete ones among `trials`, best first. Only they have run every seed."""
        complete = (trial for trial in trials if trial.state == "complete")
        return sorted(complete, key=lambda trial: (-sign(self.metric) * round(trial.mean, 12), trial.number))

    def bests(self) -> list[Trial]:
        """Each family's best trial, the winner first."""
        return self.ranked(best for family in self.families for best in self.ranked(self.trials(family))[:1])

    def check_family(self, family: str | None) -> None:
        """Refuse a family that was not searched."""
        if family and family not in self.families:
            raise InputError(f"In the search {self.name!r}: {unknown_name('model', family, self.families)}")

    def leaders(self, family: str | None = None) -> list[Trial]:
        """The complete trials of one family or of all, best first. There is at least one."""
        self.check_family(family)
        if ranked := self.ranked(self.trials(family)):
            return ranked
        raise InputError(f"No trial of {family or self.name} has run all its seeds yet. Let the search go on.")

    def config(self, trial: Trial) -> Config:
        """What `export` writes for a trial."""
        default = self.trials(trial.family)[0].params
        origin = Origin(
            search=self.name,
            search_id=self.spec.id,
            trial=trial.number,
            default={name: value for name, value in default.items() if value != trial.params[name]},
            validation={"metric": self.metric, "mean": trial.mean, "std": trial.std, "seeds": trial.scores},
            artifacts=digest(sorted(trial.frozen.user_attrs["views"].values())),
            versions=self.spec.versions,
        )
        return Config(
            dataset=self.spec.dataset,
            protocol=self.spec.protocol,
            model=trial.family,
            params=trial.params,
            origin=origin,
        )

    def config_path(self, family: str) -> Path:
        """Where the driver keeps a family's best config."""
        return self.folder / "configs" / f"{family}.yaml"

    def summary(self) -> dict[str, Any]:
        """The JSON of `search` and `status`."""
        trials, bests = self.trials(), self.bests()
        return {
            "name": self.name,
            "dataset": self.spec.corpus,
            "metric": self.metric,
            "running": Journal(self.folder).has_driver(),
            "budget": self.budget,
            "trials": {state: sum(trial.state == state for trial in trials) for state in _STATES.values()},
            "unfinished": sum(trial.state == "running" for trial in trials),
            "seed_runs": sum(len(trial.seeds) for trial in trials),
            "winner": bests[0].family if bests else None,
            "best": {best.family: self._describe(best, self.trials(best.family)) for best in bests},
        }

    def _describe(self, best: Trial, family: Sequence[Trial]) -> dict[str, Any]:
        default = family[0]
        return {
            "trial": best.number,
            "params": best.params,
            "validation": {"mean": best.mean, "std": best.std},
            "default": {"mean": default.mean, "std": default.std} if default.state == "complete" else None,
            "config": str(self.config_path(best.family)),
        }

    def _trial(self, family: str, frozen: FrozenTrial) -> Trial:
        notes = frozen.user_attrs
        seeds = [notes[key] for seed in range(self.spec.protocol.seeds) if (key := f"seed {seed}") in notes]
        scores = [seed[self.metric] for seed in seeds]
        state = _STATES.get(frozen.state, "running")
        return Trial(family, frozen.number, state, notes["params"], seeds, scores, notes.get("reason"), frozen)


def all_searches(workspace: Workspace) -> list[Search]:
    """Every search in the workdir that has begun."""
    storages = {name: open_storage(Journal(workspace.workdir / name)) for name in workspace.searches()}
    return [Search(workspace.workdir / name, storage) for name, storage in storages.items() if has_begun(storage)]


def open_search(workspace: Workspace, name: str) -> Search:
    """The search of this name, or an error that lists those that exist."""
    names = workspace.searches()
    if not names:
        raise InputError(f"There is no search in {workspace.workdir}. Check --workdir, or run `shorttune search`.")
    alike = [found for found in names if found.lower() == name.lower()]
    if name not in names and len(alike) != 1:
        raise InputError(unknown_name("search", name, names))
    return Search(workspace.workdir / (name if name in names else alike[0]))
