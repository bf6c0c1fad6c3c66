"""A search's agenda: which trial runs next, and when it ends."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence

from optuna.trial import FrozenTrial, TrialState, create_trial

from graphs.support import RunError, digest, say, write_text
from model.metrics import sign
from model.registry import find_family, make_settings
from model.settings import Settings
from model.task import Split
from tuner.runtime.agenda import Agenda, Job
from tuner.searching import pruning
from tuner.searching.sampling import start_suggestion, suggest
from tuner.searching.space import FamilySpace
from tuner.store.searches import Search, Trial

__all__ = ["Ledger"]

_FAILURES_AT_START, _FAILURES_LATER = 4, 20  # in a row, in one family


class Ledger(Agenda[Search]):
    """Each job is the seeds that one trial has yet to run."""

    def __init__(
        self,
        search: Search,
        spaces: Sequence[FamilySpace],
        splits: Sequence[Split],
        view_keys: Callable[[Settings], dict[str, str]],
        *,
        prune: bool = True,
        seconds: float | None = None,
    ) -> None:
        super().__init__(search, splits)
        self._spaces = {space.family: space for space in spaces}
        self._view_keys, self._prune = view_keys, prune
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._exhausted: set[str] = set()
        self._failures: Counter[str] = Counter()
        for trial in search.trials():
            if trial.state == "running" and len(trial.seeds) == len(splits):
                search.end(trial, TrialState.COMPLETE)  # the last driver died just before saying so
        self._write_configs()

    @property
    def seconds_left(self) -> float:
        """What remains of the time budget."""
        return self._deadline - time.monotonic()

    def has_work(self) -> bool:
        return super().has_work() or self._next_family(self.record.trials()) is not None

    def unfinished(self) -> list[Job]:
        return [self._job(trial) for trial in self.record.trials() if trial.state == "running"]

    def _job(self, trial: Trial) -> Job:
        return Job(trial.name, trial.family, trial.params, trial.views, range(len(trial.seeds), len(self.splits)))

    def _new_job(self) -> Job | None:
        while family := self._next_family(self.record.trials()):
            if trial := self._create(family):
                return self._job(trial)
        return None

    def _goes_on(self, job: Job) -> bool:
        trial = self.record.trial(job.name)
        if len(trial.seeds) == len(self.splits):
            self.record.end(trial, TrialState.COMPLETE)
            self._write_configs()
        elif reason := self._reason_to_prune(trial):
            self.record.end(trial, TrialState.PRUNED, reason)
        else:
            return True
        self._failures[job.family] = 0
        return False

    def _failed(self, job: Job, reason: str) -> None:
        """Another trial takes its place, unless its family does nothing but fail."""
        self.record.end(self.record.trial(job.name), TrialState.FAIL, reason)
        self._failures[job.family] += 1
        has_worked = any(trial.seeds for trial in self.record.trials(job.family))
        if (count := self._failures[job.family]) >= (_FAILURES_LATER if has_worked else _FAILURES_AT_START):
            raise RunError(f"{count} {job.family} trials in a row failed. The last reason: {reason}")

    def _next_family(self, trials: Sequence[Trial]) -> str | None:
        """The family that is furthest from its equal share. Defaults run whatever the clock says."""
        spent = Counter(trial.family for trial in trials if trial.state != "failed")
        if spent.total() >= self.record.budget:
            return None
        started = {trial.family for trial in trials}
        allowed = [
            family
            for family in self._spaces
            if family not in self._exhausted and (self.seconds_left > 0 or family not in started)
        ]
        return min(allowed, key=lambda family: spent[family], default=None)

    def _create(self, family: str) -> Trial | None:
        trials, space = self.record.trials(family), self._spaces[family]
        # The seed moves with the trial count, or a resumed search would replay its first configs.
        seed = int(digest(family, self.record.header.protocol.split_seed, len(trials))[:8], 16)
        tried = {make_settings(family, trial.params) for trial in trials}
        starts = (start_suggestion(space, start) for start in ({}, *find_family(family).starts))
        untried = (start for start in starts if start.settings not in tried)
        suggestion = next(untried, None) or suggest(space, self._history(trials), tried, seed)
        if suggestion is None:
            self._exhausted.add(family)
            say(f"The {family} space holds no config beyond the {len(trials)} already tried.")
            return None
        notes = {"params": suggestion.settings.model_dump(), "views": self._view_keys(suggestion.settings)}
        return self.record.start(
            family,
            create_trial(
                state=TrialState.RUNNING,
                params=suggestion.params,
                distributions=suggestion.distributions,
                user_attrs=notes,
            ),
        )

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
        trials, scores = self.record.trials(trial.family), self._signed(trial)
        leader = self._yardstick(trials)
        noise = pruning.paired_noise(map(self._signed, trials[1:]), leader)
        if not pruning.is_losing(scores, leader, noise, len(self.splits)):
            return None
        return f"{statistics.fmean(leader) - pruning.estimate(scores, leader):.3f} behind the leader on the same seeds"

    def _signed(self, trial: Trial) -> list[float]:
        return [sign(self.record.metric) * score for score in trial.scores]

    def _write_configs(self) -> None:
        for best in self.record.bests():
            write_text(self.record.config_path(best.family), self.record.config(best).to_yaml())
