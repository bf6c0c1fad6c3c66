"""The families side by side, on validation scores: leaders, default against tuned, and progress."""

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from scipy.special import stdtrit

from model.members import BLEND
from model.metrics import sign
from tuner.reporting.final_table import METRIC_NAMES
from tuner.reporting.html.style import COLOURS, as_json
from tuner.reporting.wording import score, spread
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["axis_title", "ceiling", "overview", "unit"]

_LEADERS = 9


def unit(metric: str) -> int:
    """What a score is multiplied by for display."""
    return 1 if metric == "log_loss" else 100


def ceiling(metric: str) -> float:
    """The highest score that there can be. None is below 0."""
    return math.inf if metric == "log_loss" else 1


def axis_title(metric: str) -> str:
    """The name of a validation score, with its unit."""
    return "validation log loss" if metric == "log_loss" else f"validation {METRIC_NAMES[metric]} (%)"


def _seed_interval(scores: Sequence[float]) -> float | None:
    """Half the width of Student's 95% interval for the mean over seeds. One seed gives none."""
    if len(scores) < 2:
        return None
    return float(stdtrit(len(scores) - 1, 0.975)) * statistics.stdev(scores) / math.sqrt(len(scores))


def overview(search: Search, trials: Sequence[Trial]) -> dict[str, Any]:
    """A row for each family, and the two figures once a trial is complete."""
    families = {family: [trial for trial in trials if trial.family == family] for family in search.families}
    colours = dict(zip(families, itertools.cycle(COLOURS)))
    rows = [_row(search, family, members) for family, members in families.items()]
    rows += [[BLEND, "", "", "", "–", spread(each.mean, each.std, search.metric), "–"] for each in search.blends()[-1:]]
    if not search.ranked(trials):
        return {"rows": rows}
    shown = {
        trial.name: trial
        for members in families.values()
        for trial in search.ranked(members)[: _LEADERS // len(families)] + _defaults(members)
    }
    leaders = search.ranked(shown.values())
    height = max(260, 70 + 24 * len(leaders))
    return {
        "rows": rows,
        "leaders": as_json(_leaders(leaders, search.metric, colours), height),
        "progress": as_json(_progress(trials, search.metric, colours), height),
    }


def _defaults(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.is_default]


def _row(search: Search, family: str, trials: Sequence[Trial]) -> list[object]:
    counts = [sum(trial.state == state for trial in trials) for state in ("complete", "pruned", "failed")]
    default, best = (next(iter(search.ranked(among)), None) for among in (_defaults(trials), trials))
    scores = [spread(trial.mean, trial.std, search.metric) if trial else "–" for trial in (default, best)]
    change = "–"
    if default and best and not best.is_default:
        changes = [tuned - untuned for tuned, untuned in zip(best.scores, default.scores, strict=True)]
        mean = statistics.fmean(changes)
        half = _seed_interval(changes)
        change = _signed(mean, search.metric)
        if half is not None:
            most = ceiling(search.metric)
            low, high = max(mean - half, -most), min(mean + half, most)
            change += f" [{_signed(low, search.metric)}, {_signed(high, search.metric)}]"
    return [family, *counts, *scores, change]


def _signed(value: float, metric: str) -> str:
    return ("+" if value >= 0 else "") + score(value, metric)


def _leaders(leaders: Sequence[Trial], metric: str, colours: dict[str, str]) -> go.Figure:
    figure = go.Figure(layout={"showlegend": False})
    scale = unit(metric)
    for place, trial in enumerate(leaders):
        seeds = range(len(trial.scores))
        figure.add_scatter(
            x=[scale * value for value in trial.scores],
            y=[place + 0.5 * ((seed + 0.5) / len(seeds) - 0.5) for seed in seeds],  # or equal scores would hide
            text=[f"seed {seed}" for seed in seeds],
            mode="markers",
            marker={"color": colours[trial.family], "opacity": 0.3, "size": 6},
            hovertemplate="%{text}: %{x:.4g}<extra></extra>",
        )
        half = _seed_interval(trial.scores) or 0
        above, below = min(half, ceiling(metric) - trial.mean), min(half, trial.mean)
        figure.add_scatter(
            x=[scale * trial.mean],
            y=[place],
            error_x={"array": [scale * above], "arrayminus": [scale * below], "width": 0, "thickness": 2},
            mode="markers",
            marker={"color": colours[trial.family], "size": 10, "symbol": "diamond" if trial.is_default else "circle"},
            hovertemplate=f"{trial.name}: {spread(trial.mean, trial.std, metric)}<extra></extra>",
        )
    names = [f"{trial.family} default" if trial.is_default else trial.name for trial in leaders]
    figure.update_yaxes(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5])
    return figure.update_xaxes(title=axis_title(metric))


def _progress(trials: Sequence[Trial], metric: str, colours: dict[str, str]) -> go.Figure:
    """Against training time, since the clock also runs between a stop and a resume."""
    runs = sorted((seed["started"] + seed["seconds"], seed["seconds"], t.name) for t in trials for seed in t.seeds)
    spent = list(itertools.accumulate(seconds / 60 for _, seconds, _ in runs))
    ended = {name: minutes for (_, _, name), minutes in zip(runs, spent, strict=True)}
    figure = go.Figure()
    for family, colour in colours.items():
        complete = [trial for trial in trials if trial.family == family and trial.state == "complete"]
        complete.sort(key=lambda trial: ended[trial.name])
        x = [ended[trial.name] for trial in complete]
        y = [unit(metric) * trial.mean for trial in complete]
        best = list(itertools.accumulate(y, max if sign(metric) > 0 else min))
        line = {"color": colour, "shape": "hv"}
        figure.add_scatter(x=[*x, spent[-1]], y=best + best[-1:], name=family, mode="lines", line=line)
        figure.add_scatter(
            x=x,
            y=y,
            text=[trial.name for trial in complete],
            mode="markers",
            marker={"color": colour, "opacity": 0.6},
            showlegend=False,
            hovertemplate="%{text}: %{y:.4g}<extra></extra>",
        )
    figure.update_xaxes(title="minutes of training, summed over all trials", rangemode="tozero")
    return figure.update_yaxes(title=axis_title(metric))
