"""Run a ledger's trials on Ray Tune: one Tune step is one seed.

Tune keeps no state of its own here. Each launch is a fresh Tuner over the journal, because
`Tuner.restore` loses or repeats trials after a kill, and cannot extend a search.
"""

import io
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from graphs.progress import say
from model.splits import Split
from tuner.errors import RunError
from tuner.runtime.session import environment
from tuner.runtime.slots import Slot, runs_to_request
from tuner.runtime.worker import Recipe, Shared, run_seed
from tuner.searching.ledger import Ledger, TrialKey

__all__ = ["run_trials"]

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
        self._recipe = Recipe(config["family"], config["params"], config["views"])
        self._seed = config["first_seed"]
        return True

    def step(self) -> dict[str, Any]:
        outcome = run_seed(self._shared, self._recipe, self._splits[self._seed])
        self._seed += 1
        return {"outcome": outcome}


class _Searcher(Searcher):  # type: ignore[misc]
    def __init__(self, ledger: Ledger, slot: Slot, most: int | None) -> None:
        super().__init__(metric="outcome", mode="max")
        self._ledger, self._slot, self._most = ledger, slot, most
        self._limit, self._counted = 0, -math.inf

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:  # nodes come and go
            wanted = runs_to_request(self._slot)
            self._limit, self._counted = min(wanted, self._most or wanted), time.monotonic()
        if len(self._ledger.active) >= self._limit:
            return None
        trial = self._ledger.next_trial()
        if trial is None:
            # A trial in flight may still fail or lose its worker, and then there is more to run.
            return None if self._ledger.active else Searcher.FINISHED
        return {
            "family": trial.family,
            "number": trial.number,
            "params": trial.params,
            "views": trial.frozen.user_attrs["views"],
            "first_seed": len(trial.seeds),
        }

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has already told the ledger."""

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its searcher, and is never asked to restore it


class _Scheduler(FIFOScheduler):  # type: ignore[misc]
    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        self._ledger = ledger

    def choose_trial_to_run(self, tune_controller: Any) -> Any:
        """Who gets a freed actor: the oldest waiting trial, unless one of its own is already starting.

        Tune would end that one half started, so that with short trials a new node never came into use.
        """
        controller = tune_controller._tune_controller  # Tune has no public view of its actors
        for trial in controller.get_trials():
            actor = controller._trial_to_actor.get(trial)
            if trial.status == "PENDING" and not (actor and controller._actor_manager.is_actor_started(actor)):
                return trial
        return None

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> Any:
        outcome = result.pop("outcome")
        if outcome.fatal:
            raise RunError(outcome.fatal)
        if outcome.failure:
            self._ledger.fail(_key(trial), outcome.failure)
            return self.STOP
        return self.CONTINUE if self._ledger.report(_key(trial), outcome.record) else self.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        if _key(trial) in self._ledger.active:
            lines = str(trial.get_error() or "no reason was given").strip().splitlines()
            self._ledger.lose_worker(_key(trial), lines[-1][:300])
            if (lost := self._ledger.trial(_key(trial))).state == "running":
                say(f"{lost.name} lost its worker, and goes on from seed {len(lost.seeds)}.")

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Ticker(tune.Callback):  # type: ignore[misc]
    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        self._tick()

    def __getstate__(self) -> dict[str, Any]:
        return {}


def run_trials(
    ledger: Ledger, shared: Shared, splits: Sequence[Split], most: int | None, tick: Callable[[], None]
) -> None:
    """Run until the ledger has no more work, with at most `most` trials at once. Calls `tick` often."""
    trainable = tune.with_parameters(_Trainable, shared=shared, splits=splits)
    with (
        tempfile.TemporaryDirectory(prefix="shorttune-tune-", ignore_cleanup_errors=True) as scratch,
        environment(_TUNE_SETTINGS),
        redirect_stdout(io.StringIO()),
    ):
        tuner = tune.Tuner(
            tune.with_resources(trainable, tune.PlacementGroupFactory([shared.slot.resources])),
            tune_config=tune.TuneConfig(
                search_alg=_Searcher(ledger, shared.slot, most),
                scheduler=_Scheduler(ledger),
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


def _key(trial: Any) -> TrialKey:
    return trial.config["family"], trial.config["number"]


def _own_cause(error: BaseException) -> BaseException:
    """Tune wraps what the ledger raises, such as a full disk, in errors of its own."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, RunError | OSError):
            return cause
        cause = cause.__cause__ or cause.__context__
    return error
