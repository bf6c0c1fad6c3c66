"""The decisions of a search: which trial runs next and when it ends. It knows nothing of Ray.

Every decision follows from the journal and is written to it at once, so a new driver carries on
exactly where a dead one stopped.
"""

import math
import statistics
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna.trial import FrozenTrial, TrialState, create_trial

from graphs.progress import say
from graphs.storage import digest, write_text
from model.metrics import sign
from model.settings import Settings, make_settings
from tuner.errors import RunError
from tuner.searching import pruning
from tuner.searching.record import Search, Trial
from tuner.searching.sampling import default_suggestion, suggest
from tuner.searching.space import FamilySpace

__all__ = ["Ledger", "TrialKey"]

TrialKey = tuple[str, int]

_FAILURES_AT_START, _FAILURES_LATER = 4, 20  # in a row, in one family
_MOST_CRASHES = 4  # of the workers of one trial, with no seed in between


class Ledger:
    """Hands out trials and takes their reports."""

    def __init__(
        self,
        search: Search,
        spaces: Sequence[FamilySpace],
        view_keys: Callable[[Settings], dict[str, str]],
        *,
        prune: bool = True,
        seconds: float | None = None,
    ) -> None:
        self.search = search
        self.active: set[TrialKey] = set()
        self._spaces = {space.family: space for space in spaces}
        self._view_keys, self._prune = view_keys, prune
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._exhausted: set[str] = set()
        self._failures: Counter[str] = Counter()
        self._crashes: Counter[TrialKey] = Counter()
        for trial in search.trials():
            if trial.state == "running" and len(trial.seeds) == search.spec.protocol.seeds:
                self._end(trial, TrialState.COMPLETE)  # the last driver died just before saying so
        self._write_configs()

    @property
    def seconds_left(self) -> float:
        """What remains of the time budget."""
        return self._deadline - time.monotonic()

    def has_work(self) -> bool:
        """Whether a trial is unfinished or the budget allows another."""
        trials = self.search.trials()
        return any(trial.state == "running" for trial in trials) or self._next_family(trials) is not None

    def next_trial(self) -> Trial | None:
        """An interrupted trial, or else a new one. None if there is nothing to start at present."""
        trials = self.search.trials()
        idle = [
            trial for trial in trials if trial.state == "running" and (trial.family, trial.number) not in self.active
        ]
        trial = idle[0] if idle else None
        while trial is None and (family := self._next_family(trials)):
            trial = self._create(family)
        if trial:
            self.active.add((trial.family, trial.number))
        return trial

    def report(self, key: TrialKey, result: Mapping[str, Any]) -> bool:
        """Record one seed's result. Returns whether the trial goes on."""
        self._note(key, f"seed {result['seed']}", dict(result))
        self._crashes[key] = 0
        trial = self.trial(key)
        if len(trial.seeds) == self.search.spec.protocol.seeds:
            self._end(trial, TrialState.COMPLETE)
            self._write_configs()
        elif reason := self._reason_to_prune(trial):
            self._end(trial, TrialState.PRUNED, reason)
        else:
            return True
        self._failures[trial.family] = 0
        return False

    def fail(self, key: TrialKey, reason: str) -> None:
        """Record that a trial failed. Raises if its family does nothing else."""
        family = key[0]
        self._end(self.trial(key), TrialState.FAIL, reason)
        self._failures[family] += 1
        has_worked = any(trial.seeds for trial in self.search.trials(family))
        if self._failures[family] >= (_FAILURES_LATER if has_worked else _FAILURES_AT_START):
            raise RunError(f"{self._failures[family]} {family} trials in a row failed. The last reason: {reason}")

    def lose_worker(self, key: TrialKey, reason: str) -> None:
        """A trial's process or node died. It will go on from its next seed, unless it keeps doing that."""
        self.active.discard(key)
        self._crashes[key] += 1
        if self._crashes[key] >= _MOST_CRASHES:
            self.fail(key, f"its worker died {_MOST_CRASHES} times in a row: {reason}")

    def trial(self, key: TrialKey) -> Trial:
        """The present state of a trial."""
        return self.search.trials(key[0])[key[1]]

    def _next_family(self, trials: Sequence[Trial]) -> str | None:
        """The family that is furthest from its equal share. Defaults run whatever the clock says."""
        spent = Counter(trial.family for trial in trials if trial.state != "failed")
        if spent.total() >= self.search.budget:
            return None
        started = {trial.family for trial in trials}
        allowed = [
            family
            for family in self._spaces
            if family not in self._exhausted and (self.seconds_left > 0 or family not in started)
        ]
        return min(allowed, key=lambda family: spent[family], default=None)

    def _create(self, family: str) -> Trial | None:
        trials, space = self.search.trials(family), self._spaces[family]
        # The seed moves with the trial count, or a resumed search would replay its first configs.
        seed = int(digest(family, self.search.spec.protocol.split_seed, len(trials))[:8], 16)
        tried = {make_settings(family, trial.params) for trial in trials}
        suggestion = suggest(space, self._history(trials), tried, seed) if trials else default_suggestion(space)
        if suggestion is None:
            self._exhausted.add(family)
            say(f"The {family} space holds no config beyond the {len(trials)} already tried.")
            return None
        notes = {"params": suggestion.settings.model_dump(), "views": self._view_keys(suggestion.settings)}
        self.search.study(family).add_trial(
            create_trial(
                state=TrialState.RUNNING,
                params=suggestion.params,
                distributions=suggestion.distributions,
                user_attrs=notes,
            )
        )
        return self.trial((family, len(trials)))

    def _history(self, trials: Sequence[Trial]) -> list[tuple[FrozenTrial, float | None]]:
        """Each trial with the score that the sampler should learn from. A failure counts as the worst."""
        leader = self._yardstick(trials)
        estimates = {
            trial.number: pruning.estimate(self._signed(trial), leader)
            for trial in trials
            if leader and trial.state in ("complete", "pruned")
        }
        worst = min(estimates.values(), default=0.0) - 1
        return [(trial.frozen, worst if trial.state == "failed" else estimates.get(trial.number)) for trial in trials]

    def _yardstick(self, trials: Sequence[Trial]) -> list[float]:
        """What a trial has to beat. Before any is complete, that is the default, which will run every seed."""
        complete = [self._signed(trial) for trial in trials if trial.state == "complete"]
        return pruning.yardstick(complete) if complete else self._signed(trials[0])

    def _reason_to_prune(self, trial: Trial) -> str | None:
        if trial.number == 0:
            return None
        if self.seconds_left <= 0:
            return "the time budget ran out"
        if not self._prune:
            return None
        trials, scores = self.search.trials(trial.family), self._signed(trial)
        leader = self._yardstick(trials)
        noise = pruning.paired_noise(map(self._signed, trials[1:]), leader)
        if not pruning.is_losing(scores, leader, noise, self.search.spec.protocol.seeds):
            return None
        return f"{statistics.fmean(leader) - pruning.estimate(scores, leader):.3f} behind the leader on the same seeds"

    def _signed(self, trial: Trial) -> list[float]:
        return [sign(self.search.metric) * score for score in trial.scores]

    def _end(self, trial: Trial, state: TrialState, reason: str | None = None) -> None:
        key = (trial.family, trial.number)
        if reason:
            self._note(key, "reason", reason)
        values = [trial.mean] if state == TrialState.COMPLETE else None
        self.search.storage.set_trial_state_values(self._id(key), state, values)
        self.active.discard(key)

    def _note(self, key: TrialKey, name: str, value: Any) -> None:
        self.search.storage.set_trial_user_attr(self._id(key), name, value)

    def _id(self, key: TrialKey) -> int:
        storage = self.search.storage
        return storage.get_trial_id_from_study_id_trial_number(storage.get_study_id_from_name(key[0]), key[1])

    def _write_configs(self) -> None:
        for best in self.search.bests():
            write_text(self.search.config_path(best.family), self.search.config(best).to_yaml())
