"""Show a search while it runs."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.support import say
from model.members import encoder_of
from tuner.reporting.terminal import table
from tuner.reporting.wording import duration, score, spread
from tuner.store.search_summary import summarise

if TYPE_CHECKING:
    from rich.table import Table

    from tuner.searching.trial_queue import TrialQueue
    from tuner.store.trials import Trial

__all__ = ["count_seed_runs", "leaders_table", "live_progress"]

_REDRAW_SECONDS = 0.5
_SILENCE_SECONDS = 60
_SPENT = ("complete", "pruned")


@contextmanager
def live_progress(queue: "TrialQueue") -> Iterator[Callable[[], None]]:
    """Yield a function to call often. It redraws a table in a terminal, and prints lines in a log."""
    say(_forecast(queue))
    if not sys.stderr.isatty():
        yield _Progress(queue, None).update
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield _Progress(queue, live).update


class _Progress:
    def __init__(self, queue: "TrialQueue", live: Any) -> None:
        self._queue = queue
        self._search = queue.record
        self._live = live
        self._is_late = False
        trials = self._search.trials()
        self._ended = {trial.name for trial in trials if trial.state != "running"}
        self._seed_runs = sum(len(trial.seeds) for trial in trials)
        blends = self._search.blends()
        self._members = sorted(blends[-1].frozen.user_attrs["members"]) if blends else []
        self._drawn = self._heard = time.monotonic()

    def update(self) -> None:
        self._say_if_late()
        now = time.monotonic()
        if now - self._drawn < _REDRAW_SECONDS and self._queue.active:
            return
        self._drawn = now
        trials = self._search.trials()
        done = sum(len(trial.seeds) for trial in trials)
        if self._seed_runs != done:
            self._seed_runs = done
            self._heard = now
        elif now - self._heard > _SILENCE_SECONDS:
            self._heard = now
            say("No seed has ended in the last minute: trials are training, or waiting for a worker.")
        for trial in trials:
            if trial.state != "running" and trial.name not in self._ended:
                self._ended.add(trial.name)
                if not self._live or trial.state == "failed":
                    say(f"{self._describe(trial)} [{self._headline(trials)}]")
        for blend in self._search.blends()[-1:]:
            members = sorted(blend.frozen.user_attrs["members"])
            if self._members != members:
                self._members = members
                metric = self._search.metric
                scores = spread(blend.mean, blend.std, metric)
                say(f"The winner so far is the blend of {' + '.join(members)}: validation {metric} {scores}")
        if self._live:
            from rich.console import Group

            running = (f"{trial.name} ({_seeds(trial)} done)" for trial in trials if trial.state == "running")
            leaders = leaders_table(summarise(self._search))
            queued = f"Running or queued: {', '.join(running)}"
            self._live.update(Group(self._headline(trials), leaders, queued), refresh=True)

    def _say_if_late(self) -> None:
        if self._queue.seconds_left <= 0 and not self._is_late and not self._search.bests():
            self._is_late = True
            say("The time budget is too short for a first winner. The search ends as soon as it has one.")

    def _headline(self, trials: list["Trial"]) -> str:
        line = f"{_spent(trials)}/{self._search.budget} trials, {count_seed_runs(trials)} seed runs"
        left = min(self._queue.seconds_ahead(), self._queue.seconds_left)
        return f"{line}, about {duration(left)} left" if left >= 1 else line

    def _describe(self, trial: "Trial") -> str:
        metric = self._search.metric
        if trial.state == "complete":
            best = self._search.ranked(self._search.trials(trial.family))[0]
            leader = "now the leader" if best.number == trial.number else f"leader {score(best.mean, metric)}"
            name = f"{trial.name} ({Path(encoder_of(trial.params)).name})" if trial.screened else trial.name
            name += ", on the labelled texts alone," if trial.is_preview else ""
            return f"{name} complete: validation {metric} {spread(trial.mean, trial.std, metric)}, {leader}"
        return f"{trial.name} {trial.state} after {_seeds(trial)}: {trial.reason}"


def count_seed_runs(trials: list["Trial"]) -> int:
    """As `status` counts them: the screen's are outside the budget."""
    return sum(len(trial.seeds) for trial in trials if not trial.screened)


def _forecast(queue: "TrialQueue") -> str:
    ahead = queue.seconds_ahead()
    line = f"The whole search needs about {duration(ahead)} more"
    if 0 < queue.seconds_left < ahead:
        return f"{line}, and this run has {duration(queue.seconds_left)}."
    return f"{line}."


def leaders_table(summary: Mapping[str, Any]) -> "Table":
    """Each family's trials, and its best score beside its default's, from the JSON of `search`."""
    rows = []
    for family in summary["families"] | summary["best"]:
        best = summary["best"].get(family, {})
        counts = summary["families"].get(family, {}).values() or ["", "", ""]
        scores = (best.get(config) for config in ("default", "validation"))
        shown = (spread(**each, metric=summary["metric"]) if each else "-" for each in scores)
        rows.append((family, *counts, *shown))
    header = ("family", "complete", "pruned", "failed", "default", "best")
    return table(header, rows, f"Validation {summary['metric']} over {summary['seeds']} seeds")


def _seeds(trial: "Trial") -> str:
    return "1 seed" if len(trial.seeds) == 1 else f"{len(trial.seeds)} seeds"


def _spent(trials: list["Trial"]) -> int:
    return sum(trial.state in _SPENT and not trial.screened for trial in trials)
