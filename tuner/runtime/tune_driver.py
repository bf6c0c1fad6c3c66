"""Run a queue on Ray Tune: a job is a Tune trial, and a seed, or a pack of seeds, is one of its steps.

Tune keeps no state of its own here. Each launch is a fresh Tuner over the journal, because
`Tuner.restore` loses or repeats trials after a kill, and cannot extend a search. The searcher and the scheduler are
our own, because `OptunaSearch` records a trial that was stopped early as complete, with its partial score.
"""

import io
import math
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import islice
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from graphs.support import InputError, RunError
from graphs.support.clock import is_time_up
from graphs.support.process import best_device, environment, rare_full_collections
from graphs.support.scratch import temporary_folder
from model.task import Split
from tuner.experiment.provenance import other_code, training_code
from tuner.internals import kill_actors
from tuner.runtime.memory import begin_run
from tuner.runtime.queue import Job, JobQueue, Outcome
from tuner.runtime.session import restore_home
from tuner.runtime.slots import Slot, live_runs, runs_to_request
from tuner.runtime.worker import Shared, is_spoilt, run_seeds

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
    """What a worker runs. It holds on to its views, which keeps their tensors alive from one trial to the next."""

    def setup(self, config: dict[str, Any], shared: Shared, splits: Sequence[Split], slot: Slot, code: str) -> None:
        restore_home()
        self._shared = shared
        self._splits = splits
        self._slot = slot
        self._code = code
        self._views: dict[str, Any] = {}
        self._spoilt = False
        self.reset_config(config)

    def reset_config(self, config: dict[str, Any]) -> bool:
        self._job: Job = config["job"]
        self._packs = self._job.packs() if self._slot.memory else (range(at, at + 1) for at in self._job.splits)
        return True

    def step(self) -> dict[str, Any]:
        if self._spoilt:
            raise RunError("This worker makes way for a new one.")  # Tune reuses every actor but one that has raised
        places = next(self._packs)
        with rare_full_collections():  # the first step imports torch
            outcomes = self._run([self._splits[place] for place in places])
        self._spoilt = is_spoilt()
        return {"outcome": (places, outcomes), "spoilt": self._spoilt}

    def _run(self, splits: Sequence[Split]) -> list[Outcome]:
        node = ray.util.get_node_ip_address()
        if training_code() != self._code:
            return [Outcome(fatal=other_code(node, self._code))]
        try:
            for plugin in self._shared.plugins:
                plugin.load()
        except InputError as error:
            return [Outcome(fatal=f"On {node}: {error} Whatever a plugin imports must be installed on every node.")]
        for key in self._job.view_keys - self._views.keys():
            self._views[key] = ray.get(self._shared.views[key])
        shared = replace(self._shared, views=self._views, device=_claim(self._slot), memory=self._slot.memory)
        return [replace(each, result=each.result | {"node": node}) for each in run_seeds(shared, self._job, splits)]


def _claim(slot: Slot) -> str:
    """Keep this process within its slot, and return its device."""
    import torch

    torch.set_num_threads(max(1, int(slot.cpus)))
    begin_run()
    if not (slot.gpus and best_device() == "cuda"):
        return "cpu"
    total = torch.cuda.get_device_properties(0).total_memory  # Ray shows a worker only the GPU that it was given
    torch.cuda.set_per_process_memory_fraction(min(slot.gpus, slot.memory / total or 1.0))
    torch.cuda.reset_peak_memory_stats()
    return "cuda"


class _Unsaved:
    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its searcher, scheduler and callbacks, and is never asked to restore them


class _Searcher(_Unsaved, Searcher):  # type: ignore[misc]
    def __init__(self, queue: JobQueue[Any], slot: Slot, most: int | None) -> None:
        super().__init__(metric="outcome", mode="max")
        self._queue = queue
        self._slot = slot
        self._most = most or math.inf
        self.live = 0
        self._limit: float = 0
        self._counted = -math.inf

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:  # nodes come and go
            self.live = live_runs(self._slot)
            self._queue.slots = max(1, int(min(self.live, self._most)))
            self._limit = min(runs_to_request(self._slot), self._most)
            self._counted = time.monotonic()
        if len(self._queue.active) >= self._limit:
            return None
        if job := self._queue.next_job():
            return {"job": job}
        # A job in flight may still fail or lose its worker, and then there is more to run.
        return None if self._queue.active else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has already told the queue."""


class _Scheduler(_Unsaved, FIFOScheduler):  # type: ignore[misc]
    def __init__(self, queue: JobQueue[Any], searcher: _Searcher) -> None:
        super().__init__()
        self._queue = queue
        self._searcher = searcher
        self._retiring: set[str] = set()

    def choose_trial_to_run(self, tune_controller: Any) -> Any:
        """Who gets a freed actor: the oldest waiting trial for which there is no room to start one.

        Tune would choose one whose actor is starting and end that, so with short trials a new node never came into use.
        """
        states = [(trial, trial.status) for trial in tune_controller.get_trials()]
        starting = self._searcher.live - sum(status == "RUNNING" for _, status in states) - 1
        return next(islice((trial for trial, status in states if status == "PENDING"), max(starting, 0), None), None)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> Any:
        job = trial.config["job"]
        goes_on = self._queue.finish(job, *result.pop("outcome"))
        if result.pop("spoilt"):  # its next step ends the worker, and what is left of the job goes to another
            self._retiring.add(trial.trial_id)
            self._queue.active.discard(job.key)
            return self.CONTINUE
        return self.CONTINUE if goes_on else self.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        job = trial.config["job"]
        if job.key in self._queue.active and trial.trial_id not in self._retiring:
            lines = str(trial.get_error() or "no reason was given").strip().splitlines()
            self._queue.lose_worker(job, lines[-1][:300])


class _Ticker(_Unsaved, tune.Callback):  # type: ignore[misc]
    def __init__(self, queue: JobQueue[Any], tick: Callable[[], None]) -> None:
        self._queue = queue
        self._tick = tick
        self.has_stopped = False

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        self._tick()
        if is_time_up() and not self.has_stopped:
            self.has_stopped = True
            self._queue.active.clear()  # they have not crashed, and go on from their next seed in a later run
            kill_actors(trial for trial in trials if trial.status == "RUNNING")


class _Stopper(_Unsaved, tune.Stopper):  # type: ignore[misc]
    def __init__(self, ticker: _Ticker) -> None:
        self._ticker = ticker

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._ticker.has_stopped


def run_jobs(queue: JobQueue[Any], shared: Shared, slot: Slot, most: int | None, tick: Callable[[], None]) -> None:
    """Run until the work or the time is at an end, with at most `most` jobs at once. Calls `tick` often."""
    searcher = _Searcher(queue, slot, most)
    ticker = _Ticker(queue, tick)
    shared = replace(shared, views={key: ray.put(view) for key, view in shared.views.items()})
    trainable = tune.with_parameters(_Trainable, shared=shared, splits=queue.splits, slot=slot, code=training_code())
    with (
        temporary_folder() as scratch,
        environment(_TUNE_SETTINGS),
        redirect_stdout(io.StringIO()),
    ):
        tuner = tune.Tuner(
            tune.with_resources(trainable, tune.PlacementGroupFactory([slot.resources])),
            tune_config=tune.TuneConfig(
                search_alg=searcher,
                scheduler=_Scheduler(queue, searcher),
                trial_dirname_creator=lambda trial: trial.trial_id,
                num_samples=-1,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                storage_path=str(scratch),
                verbose=0,
                callbacks=[ticker],
                stop=_Stopper(ticker),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        )
        try:
            tuner.fit()
        except tune.TuneError as error:
            raise _own_cause(error) from None


def _own_cause(error: BaseException) -> BaseException:
    """Tune wraps what the queue raises, such as a full disk, in errors of its own."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, RunError | OSError):
            return cause
        cause = cause.__cause__ or cause.__context__
    return error
