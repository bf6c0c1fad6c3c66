"""A search as its journal records it: an Optuna journal with one study per family.

The study `search` holds no trials, only the search's header and budget. In the study `blend`, each trial
is the blend as it was chosen at some moment, and the latest one counts.

A trial's user attributes hold all its `params`, the keys of its `views`, a `seed N` for each result, and the `reason`
why it was pruned or failed. Optuna's `JournalStorage(JournalFileBackend(path))` can read the file, but must not write.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from graphs.support import InputError, find_user_file, unknown_name
from graphs.views.artifacts import views_digest
from model.members import BLEND
from model.metrics import sign
from tuner.experiment.config import Config, Origin
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.experiment.strategy import Strategy
from tuner.migrations import upgrade_params
from tuner.store.journal import Journal
from tuner.store.record import Header, Record, Result
from tuner.store.trials import Trial
from tuner.store.workspace import Workspace

__all__ = ["Search", "SearchHeader", "all_searches", "open_search"]

_NOTES = "search"
_STATES = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


class SearchHeader(Header):
    """The data, and what is searched.

    Attributes:
        asked: The shipped space, models and fixed values that gave `space`.
        plugins: The files of the families and views that are the user's, as they were found.
        files: Every other file of the user's that it reads, likewise.
        starts: What each family tries after its default config.
        fits_classes: Whether its families take their values `for_many_classes`, if it has many.
    """

    dataset: Dataset
    protocol: Protocol
    space: dict[str, dict[str, Any]]
    left_out: list[str]
    asked: dict[str, Any] | None = None
    plugins: list[str] = []
    files: list[str] = []
    strategy: Strategy = Strategy()
    starts: dict[str, list[dict[str, Any]]] = {}
    fits_classes: bool = False


class _Backend(BaseJournalBackend):
    """Optuna's file backend leaves a stale lock and a torn line behind a killed driver. This does not."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self._journal.read()[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self._journal.append(logs)


class Search(Record[SearchHeader]):
    """A search. Its results go by the names of its trials."""

    _header_kind = SearchHeader
    _arrays_folder = "predictions"

    @cached_property
    def _storage(self) -> JournalStorage:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        return JournalStorage(_Backend(self.journal))

    @property
    def families(self) -> list[str]:
        """Those that it searches."""
        return list(self.header.space)

    @property
    def metric(self) -> str:
        """Its objective."""
        return self.header.protocol.metric

    @property
    def budget(self) -> int:
        """The number of complete and pruned trials that was last asked for."""
        return int(self._notes().get("budget", 0))

    @property
    def open_ended(self) -> bool:
        """Whether the budget grows for as long as trials improve the blend."""
        return bool(self._notes().get("open_ended"))

    @property
    def plugins(self) -> list[str]:
        """The user's files of families and views, as its last driver was given them."""
        return list(self._notes().get("plugins", self.header.plugins))

    @property
    def against_fit(self) -> dict[str, Any] | None:
        """Its blend's lead over one of only the candidates of `fit`, on the same labels. None if it has no such."""
        if all(trial.screened for trial in self.trials()):  # it may not have screened all of them yet
            return None
        return next((blend.frozen.user_attrs.get("against_fit") for blend in self.blends()[-1:]), None)

    def default(self, family: str) -> Trial | None:
        """The last attempt at a family's default config."""
        return next((trial for trial in reversed(self.trials(family)) if trial.is_default), None)

    def blends(self) -> list[Trial]:
        """The blend at each moment at which it was chosen."""
        return self.trials(BLEND) if self.header.strategy.blend else []

    def trials(self, family: str | None = None) -> list[Trial]:
        """The trials of one family, or of all."""
        return [
            self._trial(name, frozen)
            for name in ([family] if family else self.families)
            for frozen in self._storage.get_all_trials(self._storage.get_study_id_from_name(name), deepcopy=False)
        ]

    def trial(self, name: str) -> Trial:
        """The trial of this name."""
        return self._trial(name.rpartition("-")[0], self._storage.get_trial(self._id(name)))

    def results(self, name: str) -> list[Result]:
        return self.trial(name).seeds

    def begin(self, header: SearchHeader) -> None:
        direction = StudyDirection.MAXIMIZE if sign(header.protocol.metric) > 0 else StudyDirection.MINIMIZE
        for name in (_NOTES, *header.space, *([BLEND] if header.strategy.blend else [])):
            optuna.create_study(storage=self._storage, study_name=name, direction=direction, load_if_exists=True)
        self.note("spec", header.model_dump(mode="json"))  # last, as it marks the search as begun

    def note(self, name: str, value: Any) -> None:
        """Record something about the whole search."""
        self._storage.set_study_user_attr(self._storage.get_study_id_from_name(_NOTES), name, value)

    def start(self, family: str, trial: FrozenTrial) -> Trial:
        """Record a new trial."""
        created = self._storage.create_new_trial(self._storage.get_study_id_from_name(family), trial)
        return self._trial(family, self._storage.get_trial(created))

    def end(self, trial: Trial, state: TrialState, reason: str | None = None, **notes: Any) -> None:
        """Record how a trial ended."""
        for name, value in (notes | ({"reason": reason} if reason else {})).items():
            self._storage.set_trial_user_attr(self._id(trial.name), name, value)
        values = [trial.mean] if state == TrialState.COMPLETE else None
        self._storage.set_trial_state_values(self._id(trial.name), state, values)

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The complete ones among `trials`, best first. Only they have run every seed.

        A preview is left out once its config has run on the whole corpus.
        """
        complete = [trial for trial in trials if trial.state == "complete"]
        screened = [trial.params for trial in complete if trial.screened and not trial.is_preview]
        complete = [trial for trial in complete if not (trial.is_preview and trial.params in screened)]
        return sorted(complete, key=lambda trial: (-sign(self.metric) * round(trial.mean, 12), trial.number))

    def bests(self) -> list[Trial]:
        """The blend and each family's best trial, the winner first.

        The blend wins whatever its score: a lead over it is mostly the luck of the best among many trials.
        """
        bests = self.ranked(best for family in self.families for best in self.ranked(self.trials(family))[:1])
        return self.blends()[-1:] + bests

    def check_family(self, family: str | None) -> None:
        """Refuse a family that was not searched."""
        known = [*self.families, *([BLEND] if self.header.strategy.blend else [])]
        if family and family not in known:
            raise InputError(f"In the search {self.name!r}: {unknown_name('model', family, known)}")

    def leaders(self, family: str | None = None) -> list[Trial]:
        """The complete trials of one family or of all, the winner first. There is at least one."""
        self.check_family(family)
        blend = self.blends()[-1:] if family in (None, BLEND) else []
        if ranked := blend + ([] if family == BLEND else self.ranked(self.trials(family))):
            return ranked
        raise InputError(self.why_no_leader(None if family == BLEND else family))

    def why_no_leader(self, family: str | None = None) -> str:
        """What to do about a family, or a search, without a complete trial."""
        trials = self.trials(family)
        if not trials or any(trial.state != "failed" for trial in trials):
            return f"No trial of {family or self.name} has run all its seeds yet. Let the search go on."
        reason, _ = Counter(trial.reason for trial in trials).most_common(1)[0]
        return f"Every trial of {family or self.name} has failed: {reason}. Mend that, and run the search again."

    def config(self, trial: Trial) -> Config:
        """What `export` writes for a trial."""
        origin = Origin(
            search=self.name,
            search_id=self.header.id,
            trial=trial.number,
            default=self.differing_defaults(trial),
            validation={"metric": self.metric, "mean": trial.mean, "std": trial.std, "seeds": trial.scores},
            artifacts=views_digest(trial.views.values()),
            versions=self.header.versions,
        )
        return Config(
            dataset=self.header.dataset,
            protocol=self.header.protocol,
            model=trial.family,
            params=trial.params,
            origin=origin,
        )

    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        own = filter(None, map(find_user_file, [*self.header.files, *self.plugins]))
        return [*self.header.dataset.files(), *own]

    def config_path(self, family: str) -> Path:
        """Where the driver keeps a family's best config."""
        return self.folder / "configs" / f"{family}.yaml"

    def differing_defaults(self, trial: Trial) -> dict[str, Any]:
        """The parameters in which its family's default config differs from a trial."""
        if trial.family == BLEND:
            return {}
        default = (self.default(trial.family) or trial).params
        return {name: value for name, value in default.items() if value != trial.params.get(name)}

    def _notes(self) -> dict[str, Any]:
        if not self.journal.read() or "kind" in self.journal.read()[0]:  # an evaluation's
            return {}
        return next((study.user_attrs for study in self._storage.get_all_studies() if study.study_name == _NOTES), {})

    def stored_header(self) -> Any:
        return self._notes().get("spec")

    def _append(self, name: str, result: Result) -> None:
        self._storage.set_trial_user_attr(self._id(name), f"seed {result['seed']}", result)

    def _id(self, name: str) -> int:
        family, _, number = name.rpartition("-")
        study = self._storage.get_study_id_from_name(family)
        return self._storage.get_trial_id_from_study_id_trial_number(study, int(number))

    def _trial(self, family: str, frozen: FrozenTrial) -> Trial:
        notes = frozen.user_attrs
        seeds = [notes[f"seed {seed}"] for seed in range(self.header.protocol.seeds) if f"seed {seed}" in notes]
        scores = [seed[self.metric] for seed in seeds]
        state = _STATES.get(frozen.state, "running")
        params = upgrade_params(family, notes["params"], self.header.format)
        return Trial(family, frozen.number, state, params, seeds, scores, notes.get("reason"), frozen)


def all_searches(workspace: Workspace) -> list[Search]:
    """Every search in the workdir that has begun."""
    searches = (Search(workspace.workdir / name) for name in workspace.searches())
    return [search for search in searches if search.begun]


def open_search(workspace: Workspace, name: str) -> Search:
    """The search of this name, or an error that lists those that exist."""
    names = workspace.searches()
    if not names:
        raise InputError(f"There is no search in {workspace.workdir}. Check --workdir, or run `shorttune search`.")
    alike = [other for other in names if other.lower() == name.lower()]
    if name not in names and len(alike) != 1:
        raise InputError(unknown_name("search", name, names))
    return Search(workspace.workdir / (name if name in names else alike[0]))
