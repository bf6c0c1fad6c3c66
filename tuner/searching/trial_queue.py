"""A search's queue: which trial runs next, and when it ends."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from optuna.trial import FrozenTrial, TrialState, create_trial

from graphs.support import RunError, digest, say
from graphs.support.outputs import write_output
from model.metrics import Labels, sign
from model.registry import find_family, make_settings
from model.settings import Settings
from model.task import Split
from tuner.runtime.queue import Job, JobQueue
from tuner.searching.blend_choice import gains, update_blend
from tuner.searching.budget import by_gain, in_turn
from tuner.searching.pruning import MARGIN, Race
from tuner.searching.sampling import Suggestion, start_suggestion, suggest
from tuner.selection.space import FamilySpace
from tuner.store.searches import Search, Trial

__all__ = ["TrialQueue"]

_FAILURES_AT_START, _FAILURES_LATER = 4, 20  # in a row, in one family


class TrialQueue(JobQueue[Search]):
    """Each job is the seeds that one trial has yet to run.

    It tunes `spaces` within the budget. Or else it runs the default configs of a `screen`, which cost none of it.
    """

    def __init__(
        self,
        search: Search,
        spaces: Sequence[FamilySpace],
        splits: Sequence[Split],
        view_keys: Callable[[Settings], dict[str, str]],
        *,
        texts: Labels,
        screen: Sequence[FamilySpace] = (),
        prune: bool = True,
        seconds: float | None = None,
    ) -> None:
        super().__init__(search, splits)
        self._spaces = {space.family: space for space in spaces}
        self._view_keys = view_keys
        self._prune = prune
        self._screen = [(space.family, start_suggestion(space, {})) for space in screen]
        self._texts = texts
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._exhausted: set[str] = set()
        self._failures: Counter[str] = Counter()
        # Its cause may have been mended since, so each driver tries a failed default or screen once more.
        self._failed_before = {trial.name for trial in search.trials() if trial.state == "failed"}
        for family in search.families if spaces else ():
            self._say_if_changed(family)
        for trial in search.trials():
            if trial.state == "running" and len(trial.seeds) == len(splits):
                search.end(trial, TrialState.COMPLETE)  # the last driver died just before saying so
        self._take_stock()

    @property
    def seconds_left(self) -> float:
        """What remains of the time budget."""
        return self._deadline - time.monotonic()

    def has_work(self) -> bool:
        return super().has_work() or bool(self._unscreened() or self._to_retry()) or self._next_family() is not None

    def unfinished(self) -> list[Job]:
        return [self._job(trial) for trial in self.record.trials() if trial.state == "running"]

    def startable(self) -> list[Job]:
        return [job for job in self.unfinished() if self.seconds_left > 0 or _must_finish(self.record.trial(job.name))]

    def _job(self, trial: Trial) -> Job:
        left = range(len(trial.seeds), len(self.splits))
        return Job(trial.name, trial.family, trial.params, [trial.views], left, self._prune and not _must_finish(trial))

    def _new_job(self) -> Job | None:
        if waiting := self._unscreened():
            return self._job(self._start(*waiting[0], screened=True))
        if families := self._to_retry():
            space = self._spaces[families[0]]
            return self._job(self._spend(space.family, start_suggestion(space, {}), default=True))
        while family := self._next_family():
            if trial := self._create(family):
                return self._job(trial)
        return None

    def _goes_on(self, job: Job) -> bool:
        trial = self.record.trial(job.name)
        if len(trial.seeds) == len(self.splits):
            self.record.end(trial, TrialState.COMPLETE)
            self._take_stock()
        elif not self._prune_if_losing(trial):
            return self.seconds_left > 0 or _must_finish(trial)  # or it waits for the search to be resumed
        self._failures[job.model] = 0
        return False

    def _failed(self, job: Job, reason: str) -> None:
        """Another trial takes its place, unless its family does nothing but fail."""
        self.record.end(self.record.trial(job.name), TrialState.FAIL, reason)
        self._take_stock()
        self._failures[job.model] += 1
        has_worked = any(trial.seeds for trial in self.record.trials(job.model))
        count = self._failures[job.model]
        if count >= (_FAILURES_LATER if has_worked else _FAILURES_AT_START):
            raise RunError(f"{count} {job.model} trials in a row failed. The last reason: {reason}")

    def _unscreened(self) -> list[tuple[str, Suggestion]]:
        trials = self.record.trials() if self._screen else []
        tried = [(trial.family, trial.params) for trial in trials if trial.name not in self._failed_before]
        return [(family, each) for family, each in self._screen if (family, each.settings.model_dump()) not in tried]

    def _to_retry(self) -> list[str]:
        """The families whose default config failed under an earlier driver."""
        defaults = filter(None, map(self.record.default, self._spaces)) if self._failed_before else ()
        return [trial.family for trial in defaults if trial.name in self._failed_before and not trial.screened]

    def _say_if_changed(self, family: str) -> None:
        if outdated := [trial for trial in self.record.trials(family) if trial.seeds and _is_outdated(trial)]:
            say(
                f"The family {family} has changed since {len(outdated)} of its trials ran, and their scores still "
                "count. If it now learns differently, begin a new search with another --name."
            )

    def _spent(self) -> list[Trial]:
        return [trial for trial in self.record.trials() if trial.state != "failed" and not trial.screened]

    def _next_family(self) -> str | None:
        """Defaults run whatever the clock says."""
        started = {trial.family for trial in self.record.trials()}
        closed = self._exhausted | (set() if self.seconds_left > 0 else started)
        allowed = [family for family in self._spaces if family not in closed]
        spent = self._spent()
        if self.record.open_ended:
            return by_gain(allowed, spent, self._gains)
        return in_turn(allowed, spent) if len(spent) < self.record.budget else None

    def _create(self, family: str) -> Trial | None:
        trials = self.record.trials(family)
        space = self._spaces[family]
        # The seed moves with the trial count, or a resumed search would replay its first configs.
        seed = int(digest(family, self.record.header.protocol.split_seed, len(trials))[:8], 16)
        # A failure of an earlier version of the family says nothing about that config now.
        trials = [trial for trial in trials if not (trial.state == "failed" and _is_outdated(trial))]
        tried = {make_settings(family, trial.params) for trial in trials}
        starts = (start_suggestion(space, start) for start in ({}, *space.starts))
        untried = (start for start in starts if start.settings not in tried)
        suggestion = next(untried, None) or suggest(space, self._history(trials), tried, seed)
        if suggestion is None:
            self._exhausted.add(family)
            say(f"The {family} space holds no config beyond the {len(trials)} already tried.")
            return None
        return self._spend(family, suggestion)

    def _spend(self, family: str, suggestion: Suggestion, **notes: Any) -> Trial:
        """Start a trial that counts towards the budget, which grows if it has to."""
        if len(self._spent()) >= self.record.budget:
            self.record.note("budget", len(self._spent()) + 1)
        return self._start(family, suggestion, **notes)

    def _start(self, family: str, suggestion: Suggestion, **notes: Any) -> Trial:
        notes |= {"params": suggestion.settings.model_dump(), "views": self._view_keys(suggestion.settings)}
        notes["revision"] = find_family(family).revision
        searched: dict[str, Any] = {"params": suggestion.params, "distributions": suggestion.distributions}
        return self.record.start(family, create_trial(state=TrialState.RUNNING, user_attrs=notes, **searched))

    def _history(self, trials: Sequence[Trial]) -> list[tuple[FrozenTrial, float | None]]:
        """Each trial with the score that the sampler should learn from. A failure counts as the worst."""
        race = self._race(trials)
        ended = (trial for trial in trials if trial.state in ("complete", "pruned") and trial.seeds)
        estimates = {trial.number: race.estimate(self._signed(trial)) for trial in ended}
        worst = min(estimates.values(), default=0.0) - 1
        return [(trial.frozen, worst if trial.state == "failed" else estimates.get(trial.number)) for trial in trials]

    def _race(self, trials: Sequence[Trial]) -> Race:
        return Race([self._signed(trial) for trial in trials if trial.state != "failed"], len(self.splits))

    def _prune_if_losing(self, trial: Trial) -> bool:
        if _must_finish(trial) or not self._prune:
            return False
        race = self._race(self.record.trials(trial.family))
        scores = self._signed(trial)
        if not race.is_losing(scores, MARGIN if self.record.open_ended else 0):
            return False
        lead = race.lead(scores)
        place = f"{-lead:.3f} behind" if lead < 0 else f"only {lead:.3f} ahead of"
        estimate = sign(self.record.metric) * race.estimate(scores)
        self.record.end(trial, TrialState.PRUNED, f"{place} the leader on the same seeds", estimate=estimate)
        return True

    def _signed(self, trial: Trial) -> list[float]:
        return [sign(self.record.metric) * score for score in trial.scores]

    def _take_stock(self) -> None:
        """Bring the blend and the files of the best configs up to date. A screen is blended once, when it is whole."""
        running = any(each.screened and each.state == "running" for each in self.record.trials())
        if self.record.header.strategy.blend and not (running or self._unscreened()):
            update_blend(self.record, self.splits, self._texts)
        self._gains = gains(self.record)
        for best in self.record.bests():
            write_output(self.record.config_path(best.family), self.record.config(best).to_yaml(), set_aside=True)


def _must_finish(trial: Trial) -> bool:
    return trial.is_default or trial.screened


def _is_outdated(trial: Trial) -> bool:
    """Whether it began under another revision of its family."""
    present = find_family(trial.family).revision
    return bool(trial.frozen.user_attrs.get("revision", present) != present)
