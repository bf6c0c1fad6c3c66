"""Show a search: live while it runs, and as a summary."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.progress import say
from tuner.preparing import show_statistics
from tuner.printing import brief, command_line, duration, score, show, spread, table, workdir_flag
from tuner.searching.record import Search, Trial

if TYPE_CHECKING:
    from rich.table import Table

    from tuner.searching.ledger import Ledger

__all__ = ["live_progress", "seed_runs_ahead", "show_plan", "show_search", "show_searches"]

_REDRAW_SECONDS = 0.5
_SILENCE_SECONDS = 60
_FORECAST_AFTER = 5  # trials
_SPENT = ("complete", "pruned")


@contextmanager
def live_progress(ledger: "Ledger") -> Iterator[Callable[[], None]]:
    """Yield a function to call often. It redraws a table in a terminal, and prints lines in a log."""
    if not sys.stderr.isatty():
        yield _Progress(ledger, None).update
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield _Progress(ledger, live).update


class _Progress:
    def __init__(self, ledger: "Ledger", live: Any) -> None:
        self._ledger, self._search, self._live = ledger, ledger.search, live
        trials = self._search.trials()
        self._ended = {trial.name for trial in trials if trial.state != "running"}
        self._seed_runs = self._seed_runs_before = _seed_runs(trials)
        self._started = self._drawn = self._heard = time.monotonic()

    def update(self) -> None:
        now = time.monotonic()
        if now - self._drawn < _REDRAW_SECONDS and self._ledger.active:
            return
        self._drawn = now
        trials = self._search.trials()
        for trial in trials:
            if trial.state != "running" and trial.name not in self._ended:
                self._ended.add(trial.name)
                if not self._live or trial.state == "failed":
                    say(f"{self._describe(trial)} [{self._headline(trials)}]")
        if self._seed_runs != _seed_runs(trials):
            self._seed_runs, self._heard = _seed_runs(trials), now
        elif now - self._heard > _SILENCE_SECONDS:
            self._heard = now
            say("No seed has ended in the last minute: trials are training, or waiting for a worker.")
        if self._live:
            from rich.console import Group

            running = (f"{trial.name} ({_seeds(trial)} done)" for trial in trials if trial.state == "running")
            parts = (self._headline(trials), _leaders(self._search), f"Running or queued: {', '.join(running)}")
            self._live.update(Group(*parts), refresh=True)

    def _headline(self, trials: list[Trial]) -> str:
        budget, done = self._search.budget, _seed_runs(trials)
        line = f"{_spent(trials)}/{budget} trials, {done} seed runs"
        if done > self._seed_runs_before and (ahead := seed_runs_ahead(trials, budget)):
            pace = (time.monotonic() - self._started) / (done - self._seed_runs_before)
            line += f", about {duration(max(0, min(pace * ahead, self._ledger.seconds_left)))} left"
        return line

    def _describe(self, trial: Trial) -> str:
        metric = self._search.metric
        if trial.state == "complete":
            best = self._search.ranked(self._search.trials(trial.family))[0]
            leader = "now the leader" if best.number == trial.number else f"leader {score(best.mean, metric)}"
            return f"{trial.name} complete: validation {metric} {spread(trial.mean, trial.std, metric)}, {leader}"
        return f"{trial.name} {trial.state} after {_seeds(trial)}: {trial.reason}"


def seed_runs_ahead(trials: list[Trial], budget: int) -> float | None:
    """A forecast, once there is a basis for one. Default configs are none: unlike the rest, they are never pruned."""
    lengths = [len(trial.seeds) for trial in trials if trial.number > 0 and trial.state in _SPENT]
    return statistics.fmean(lengths) * max(0, budget - _spent(trials)) if len(lengths) >= _FORECAST_AFTER else None


def show_search(search: Search, workdir: Path) -> None:
    """Print each family's best config beside its default, and the next command."""
    trials, bests = search.trials(), search.bests()
    headline = f"Search {search.name}: {_spent(trials)} of {search.budget} trials, {_seed_runs(trials)} seed runs"
    show(headline, "", _leaders(search))
    for best in bests:
        default = search.trials(best.family)[0].params
        changed = [
            (name, brief(default[name]), brief(value)) for name, value in best.params.items() if value != default[name]
        ]
        show(
            "",
            table((best.name, "default", "best"), changed)
            if changed
            else f"{best.family}: the default config is the best.",
        )
    if bests:
        where = workdir_flag(workdir)
        show(
            "",
            f"Winner: {bests[0].family}. Validation scores are optimistic, as they chose the configs. For test scores:",
            f"  {command_line('export', '--name', search.name, *where, '-o', 'best.yaml')}",
            f"  {command_line('final', '--config', 'best.yaml', *where)}",
        )


def show_searches(summaries: list[dict[str, Any]], workdir: Path) -> None:
    """Print one line for each search."""
    rows = []
    for found in summaries:
        spent = found["trials"]["complete"] + found["trials"]["pruned"]
        best = score(found["best"][found["winner"]]["validation"]["mean"], found["metric"]) if found["winner"] else "-"
        state = "running" if found["running"] else "stopped" if spent < found["budget"] else "done"
        rows.append(
            (found["name"], found["dataset"], state, f"{spent}/{found['budget']}", found["winner"] or "-", best)
        )
    header = ("search", "dataset", "state", "trials", "winner", "validation score")
    show(table(header, rows) if rows else f"There is no search in {workdir}.")


def show_plan(plan: dict[str, Any]) -> None:
    """Print what --dry-run found."""
    show_statistics(plan["artifacts"])
    for family, parameters in plan["space"].items():
        show("", table((family, "values"), [(name, _domain(domain)) for name, domain in parameters.items()]))
    show(
        "",
        f"Search {plan['name']} would run {plan['budget']} trials of up to {plan['protocol']['seeds']} seeds, each "
        f"with {plan['sizes']['train']:,} training and {plan['sizes']['validation']:,} validation texts.",
    )


def _domain(domain: dict[str, Any]) -> str:
    span = f"{domain['low']:g} to {domain['high']:g}{' (log)' if domain['log'] else ''}"
    conditions = "".join(f", if {name} in {values}" for name, values in (domain["when"] or {}).items())
    return (", ".join(map(str, domain["choices"])) if domain["choices"] else span) + conditions


def _leaders(search: Search) -> "Table":
    rows = []
    for family in search.families:
        trials = search.trials(family)
        counts = [sum(trial.state == state for trial in trials) for state in ("complete", "pruned", "failed")]
        scores = [
            spread(found[0].mean, found[0].std, search.metric) if found else "-"
            for found in (search.ranked(trials[:1]), search.ranked(trials))
        ]
        rows.append((family, *counts, *scores))
    header = ("family", "complete", "pruned", "failed", "default", "best")
    return table(header, rows, f"Validation {search.metric} over {search.spec.protocol.seeds} seeds")


def _seeds(trial: Trial) -> str:
    return "1 seed" if len(trial.seeds) == 1 else f"{len(trial.seeds)} seeds"


def _spent(trials: list[Trial]) -> int:
    return sum(trial.state in _SPENT for trial in trials)


def _seed_runs(trials: list[Trial]) -> int:
    return sum(len(trial.seeds) for trial in trials)
