"""A search's queue: which trial runs next, and when it ends."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

from joblib import cpu_count
from optuna.trial import FrozenTrial, TrialState, create_trial

from graphs.support import RunError, digest, say
from graphs.support.outputs import write_output
from model.metrics import Labels, sign
from model.registry import find_family, make_settings
from model.settings import Settings
from model.task import Split
from tuner.runtime.queue import Job, JobQueue
from tuner.searching.blend_choice import gains, update_blend
from tuner.searching.budget import Claim, by_gain, charged_seconds, in_turn, pace, trials_to_start
from tuner.searching.forecast import screening_seconds, training_seconds, usual_seconds_per_seed
from tuner.searching.pruning import MARGIN, Race
from tuner.searching.sampling import Suggestion, start_suggestion, suggest
from tuner.selection.space import FamilySpace
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["Stage", "TrialQueue"]

Stage = Literal["preview", "screen", "defaults", "tuning"]
_SCREENS = ("preview", "screen")
_FAILURES_AT_START, _FAILURES_LATER = 4, 20  # in a row, in one family


class TrialQueue(JobQueue[Search]):
    """Each job is the seeds that one trial has yet to run.

    It tunes `spaces` within the budget. A stage that comes before that runs only the default configs of `first`: as a
    screen or its preview, which cost none of the budget, or as the first trials of the tuning.

    Under a `deadline`, which is on the monotonic clock, the families share the time and not the trials.
    """

    def __init__(
        self,
        search: Search,
        spaces: Sequence[FamilySpace],
        splits: Sequence[Split],
        view_keys: Callable[[Settings], dict[str, str]],
        *,
        texts: Labels,
        stage: Stage = "tuning",
        first: Sequence[FamilySpace] = (),
        prune: bool = True,
        deadline: float | None = None,
        building_seconds: float = 0,
        planned_screens: int = 0,
    ) -> None:
        super().__init__(search, splits)
        self._spaces = {space.family: space for space in spaces}
        self._view_keys = view_keys
        self._prune = prune
        self._stage = stage
        self._first = [(space.family, start_suggestion(space, {})) for space in first]
        self._texts = texts
        self._deadline = math.inf if deadline is None else deadline
        self._building_seconds = building_seconds
        self._planned_screens = planned_screens
        self._usual_seconds = {space.family: usual_seconds_per_seed(space.default()) for space in spaces}
        self._exhausted: set[str] = set()
        self._failures: Counter[str] = Counter()
        # Its cause may have been mended since, so each driver tries a failed default or screen once more.
        self._failed_before = {trial.name for trial in search.trials() if trial.state == "failed"}
        for family in search.families if stage == "tuning" else ():
            self._say_if_changed(family)
        for trial in search.trials():
            if trial.state == "running" and len(trial.seeds) == len(splits):
                search.end(trial, TrialState.COMPLETE)  # the last driver died just before saying so
        self._take_stock()

    @property
    def seconds_left(self) -> float:
        """What remains of the time budget."""
        return self._deadline - time.monotonic()

    def seconds_ahead(self) -> float:
        """A forecast for all that is left of the search, whatever the time budget. Gains can add trials to it."""
        tuned = [trial for trial in self.record.trials() if not trial.screened]
        training = training_seconds(tuned, self._to_start(), self._usual_seconds, len(self.splits))
        screening = screening_seconds(self.record.trials(), self._planned_screens, self.splits)
        slots = self.slots if self._stage == "tuning" else cpu_count()
        return (self._building_seconds + screening + training) / slots

    def has_work(self) -> bool:
        return super().has_work() or bool(self._unstarted() or self._to_retry()) or self._next_family() is not None

    def unfinished(self) -> list[Job]:
        return [self._job(trial) for trial in self.record.trials() if trial.state == "running"]

    def startable(self) -> list[Job]:
        return [self._job(trial) for trial in self._resumable()]

    def next_job(self) -> Job | None:
        for family in self._by_claim() if self._shares_time else ():
            trial = next(iter(self._waiting(family)), None) or self._create(family)
            if trial:
                job = self._job(trial)
                self.active.add(job.key)
                return job
        return super().next_job()

    def pause(self) -> None:
        super().pause()
        self._take_stock(is_last=True)

    @property
    def _shares_time(self) -> bool:
        return self._stage == "tuning" and self._deadline < math.inf and not self._to_retry()

    def _resumable(self) -> list[Trial]:
        """The trials with seeds left that this stage has the views and the time for."""
        running = [trial for trial in self.record.trials() if trial.state == "running" and self._is_in_time(trial)]
        own = [(family, each.settings.model_dump()) for family, each in self._first]
        if self._stage == "tuning":
            return [trial for trial in running if not trial.is_preview]
        return [trial for trial in running if self._is_of_stage(trial) and (trial.family, trial.params) in own]

    def _is_of_stage(self, trial: Trial) -> bool:
        return (trial.screened, trial.is_preview) == (self._stage in _SCREENS, self._stage == "preview")

    def _is_in_time(self, trial: Trial) -> bool:
        """Until there is a winner, what can give one goes on whatever the clock says."""
        return self.seconds_left > 0 or (_must_finish(trial) and not self.record.bests())

    def _waiting(self, family: str) -> list[Trial]:
        active = {name for name, _ in self.active}
        return [trial for trial in self._resumable() if trial.family == family and trial.name not in active]

    def _claims(self) -> dict[str, Claim]:
        """Those of the families that have a job, or could start one."""
        claims = {}
        active = {name for name, _ in self.active}
        for family in self.record.families:
            trials = [trial for trial in self.record.trials(family) if not trial.screened]
            busy = [trial for trial in trials if trial.name in active]
            waiting = self._waiting(family)
            can_start = bool(waiting) or self._next_family([family]) is not None
            if busy or can_start:
                begun = [*busy, *waiting][:1]
                seeds = len(self.splits) - sum(len(trial.seeds) for trial in begun)
                needed = seeds * (pace(begun) or pace(trials))
                claims[family] = Claim(needed > self.seconds_left, len(busy), charged_seconds(trials), can_start)
        return claims

    def _by_claim(self) -> list[str]:
        claims = {family: claim for family, claim in self._claims().items() if claim.can_start}
        return sorted(claims, key=lambda family: (claims[family], self._usual_seconds.get(family, 0)))

    def _must_make_way(self, family: str) -> bool:
        if not self._shares_time or len(self.active) < self.slots:
            return False
        claims = self._claims()
        return family in claims and any(claim.outranks(claims[family]) for claim in claims.values())

    def _to_start(self) -> Counter[str]:
        families = [family for family in self._spaces if family not in self._exhausted]
        return trials_to_start(families, self._spent(), None if self.record.open_ended else self.record.budget)

    def _job(self, trial: Trial) -> Job:
        left = range(len(trial.seeds), len(self.splits))
        return Job(trial.name, trial.family, trial.params, [trial.views], left, self._prune and not _must_finish(trial))

    def _new_job(self) -> Job | None:
        if waiting := self._unstarted():
            return self._job(self._start_first(*waiting[0]))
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
            return self._is_in_time(trial) and not self._must_make_way(trial.family)  # or it waits for its next turn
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

    def _unstarted(self) -> list[tuple[str, Suggestion]]:
        trials = filter(self._is_of_stage, self.record.trials() if self._first else [])
        tried = [(trial.family, trial.params) for trial in trials if trial.name not in self._failed_before]
        return [(family, each) for family, each in self._first if (family, each.settings.model_dump()) not in tried]

    def _start_first(self, family: str, suggestion: Suggestion) -> Trial:
        if self._stage not in _SCREENS:
            return self._spend(family, suggestion, default=True)
        notes = {"screened": True} | ({"preview": True} if self._stage == "preview" else {})
        default = self.record.default(family)
        if default and default.is_preview and default.params == suggestion.settings.model_dump():
            notes["default"] = True
        return self._start(family, suggestion, **notes)

    def _to_retry(self) -> list[str]:
        """The families whose default config failed under an earlier driver."""
        if self._stage != "tuning" or not self._failed_before:
            return []
        defaults = filter(None, map(self.record.default, self._spaces))
        return [trial.family for trial in defaults if trial.name in self._failed_before and not trial.screened]

    def _say_if_changed(self, family: str) -> None:
        if outdated := [trial for trial in self.record.trials(family) if trial.seeds and _is_outdated(trial)]:
            say(
                f"The family {family} has changed since {len(outdated)} of its trials ran, and their scores still "
                "count. If it now learns differently, begin a new search with another --name."
            )

    def _spent(self) -> list[Trial]:
        return [trial for trial in self.record.trials() if trial.state != "failed" and not trial.screened]

    def _next_family(self, among: Sequence[str] | None = None) -> str | None:
        if self._stage != "tuning":
            return None
        allowed = [family for family in self._spaces if family not in self._exhausted and family in (among or [family])]
        if self.seconds_left <= 0:  # only for the sake of a winner
            allowed = [] if self.record.bests() else [family for family in allowed if not self._is_alive(family)]
        if self.record.open_ended:
            return by_gain(allowed, self._spent(), self._gains)
        owed = self._to_start()
        is_spent = len(self._spent()) >= self.record.budget
        return None if is_spent else in_turn([each for each in allowed if owed[each] or not among], self._spent())

    def _is_alive(self, family: str) -> bool:
        return any(trial.state != "failed" for trial in self.record.trials(family))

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

    def _take_stock(self, *, is_last: bool = False) -> None:
        """Bring the blend and the files of the best configs up to date. A screen is blended once, when it is whole."""
        running = any(each.screened and each.state == "running" for each in self.record.trials())
        is_whole = not running and not (self._stage in _SCREENS and self._unstarted())
        if self.record.header.strategy.blend and (is_whole or is_last):
            update_blend(self.record, self.splits, self._texts)
        self._gains = gains(self.record)
        for best in self.record.bests():
            write_output(self.record.config_path(best.family), self.record.config(best).to_yaml(), set_aside=True)


def _must_finish(trial: Trial) -> bool:
    """Whether it is never pruned."""
    return trial.is_default or trial.screened


def _is_outdated(trial: Trial) -> bool:
    """Whether it began under another revision of its family."""
    present = find_family(trial.family).revision
    return bool(trial.frozen.user_attrs.get("revision", present) != present)
