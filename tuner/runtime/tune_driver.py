"""Run an agenda on Ray Tune: a job is a Tune trial, and a seed, or a pack of seeds, is one of its steps.

Tune keeps no state of its own here. Each launch is a fresh Tuner over the journal, because
`Tuner.restore` loses or repeats trials after a kill, and cannot extend a search.
"""

import io
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import islice
from typing import Any

from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from graphs.support import RunError, say
from graphs.support.process import environment, rare_full_collections
from model.task import Split
from tuner.runtime.agenda import Agenda
from tuner.runtime.slots import Slot, live_runs, runs_to_request
from tuner.runtime.worker import Shared, run_seeds

__all__ = ["run_jobs"]

_RECOUNT_SECONDS = 2
_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # the journal is always up to date, so Ctrl-C may stop at once
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
    "TUNE_MAX_PENDING_TRIALS_PG": "1000000",  # by default workers start one by one; _Searcher sets the limit
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


class _Trainable(tune.Trainable):  # type: ignore[misc]
    def setup(self, config: dict[str, Any], shared: Shared, splits: Sequence[Split]) -> None:
        self._shared, self._splits = shared, splits
        self.reset_config(config)

    def reset_config(self, config: dict[str, Any]) -> bool:
        self._job = job = config["job"]
        self._packs = job.packs() if self._shared.slot.memory else (range(at, at + 1) for at in job.splits)
        return True

    def step(self) -> dict[str, Any]:
        places = next(self._packs)
        with rare_full_collections():  # the first step imports torch
            outcomes = run_seeds(self._shared, self._job, [self._splits[place] for place in places])
        return {"outcome": list(zip(places, outcomes, strict=False))}


class _Unsaved:
    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its searcher, scheduler and callbacks, and is never asked to restore them


class _Searcher(_Unsaved, Searcher):  # type: ignore[misc]
    def __init__(self, agenda: Agenda[Any], slot: Slot, most: int | None) -> None:
        super().__init__(metric="outcome", mode="max")
        self._agenda, self._slot, self._most = agenda, slot, most
        self.live, self._limit, self._counted = 0, 0, -math.inf

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:  # nodes come and go
            self.live, wanted = live_runs(self._slot), runs_to_request(self._slot)
            self._limit, self._counted = min(wanted, self._most or wanted), time.monotonic()
        if len(self._agenda.active) >= self._limit:
            return None
        if job := self._agenda.next_job():
            return {"job": job}
        # A job in flight may still fail or lose its worker, and then there is more to run.
        return None if self._agenda.active else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has already told the agenda."""


class _Scheduler(_Unsaved, FIFOScheduler):  # type: ignore[misc]
    def __init__(self, agenda: Agenda[Any], searcher: _Searcher) -> None:
        super().__init__()
        self._agenda, self._searcher, self._said = agenda, searcher, set[str]()

    def choose_trial_to_run(self, tune_controller: Any) -> Any:
        """Who gets a freed actor: the oldest waiting trial for which there is no room to start one.

        Tune would choose one whose actor is starting and end that, so with short trials a new node never came into use.
        """
        states = [(trial, trial.status) for trial in tune_controller.get_trials()]
        starting = self._searcher.live - sum(status == "RUNNING" for _, status in states) - 1
        return next(islice((trial for trial, status in states if status == "PENDING"), max(starting, 0), None), None)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> Any:
        job, outcomes, going = trial.config["job"], result.pop("outcome"), False
        for place, outcome in outcomes:
            if outcome.fatal:
                raise RunError(outcome.fatal)
            if outcome.failure:
                self._agenda.fail(replace(job, splits=range(place, job.splits.stop)), outcome.failure)
                return self.STOP
            for notice in set(outcome.notices) - self._said:
                self._said.add(notice)
                say(notice)
            going = self._agenda.report(job, outcome.result, outcome.predictions, place != outcomes[-1][0])
        return self.CONTINUE if going else self.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        if (job := trial.config["job"]).key in self._agenda.active:
            lines = str(trial.get_error() or "no reason was given").strip().splitlines()
            self._agenda.lose_worker(job, lines[-1][:300])


class _Ticker(_Unsaved, tune.Callback):  # type: ignore[misc]
    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        self._tick()


def run_jobs(agenda: Agenda[Any], shared: Shared, most: int | None, tick: Callable[[], None]) -> None:
    """Run until the agenda has no more work, with at most `most` jobs at once. Calls `tick` often."""
    searcher = _Searcher(agenda, shared.slot, most)
    trainable = tune.with_parameters(_Trainable, shared=shared, splits=agenda.splits)
    with (
        tempfile.TemporaryDirectory(prefix="shorttune-tune-", ignore_cleanup_errors=True) as scratch,
        environment(_TUNE_SETTINGS),
        redirect_stdout(io.StringIO()),
    ):
        tuner = tune.Tuner(
            tune.with_resources(trainable, tune.PlacementGroupFactory([shared.slot.resources])),
            tune_config=tune.TuneConfig(
                search_alg=searcher,
                scheduler=_Scheduler(agenda, searcher),
                trial_dirname_creator=lambda trial: trial.trial_id,
                num_samples=-1,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[_Ticker(tick)],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        )
        try:
            tuner.fit()
        except tune.TuneError as error:
            raise _own_cause(error) from None


def _own_cause(error: BaseException) -> BaseException:
    """Tune wraps what the agenda raises, such as a full disk, in errors of its own."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, RunError | OSError):
            return cause
        cause = cause.__cause__ or cause.__context__
    return error
