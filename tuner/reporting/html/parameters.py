"""One family's parameters: the effect of each with its uncertainty, and parallel coordinates."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import optuna
import plotly.graph_objects as go
from optuna.distributions import CategoricalDistribution
from optuna.trial import create_trial
from optuna.visualization import plot_parallel_coordinate

from model.metrics import sign
from model.registry import with_symbol
from tuner.reporting.effects import Effect, estimated_scores, find_effects, in_order
from tuner.reporting.html.leaders import axis_title, ceiling, unit
from tuner.reporting.html.style import COLOURS, GREY, as_json, literal
from tuner.reporting.wording import brief
from tuner.selection.space import Parameter
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["family_section"]

_BANDS = {COLOURS[0]: "rgba(11, 107, 181, 0.15)", GREY: "rgba(120, 130, 142, 0.15)"}


def family_section(search: Search, family: str, trials: Sequence[Trial]) -> dict[str, Any]:
    """The best config beside the default, and as many of the figures as there are trials for."""
    trials = [trial for trial in trials if trial.family == family]
    ranked = search.ranked(trials)
    if not ranked:
        return {"name": family}
    best = ranked[0]
    default = search.default(family) or best
    space = search.header.space[family]
    effects = find_effects(search, family, trials)
    rows = []
    for name in space:
        if any(name in trial.frozen.params for trial in trials):
            values = (brief(trial.params.get(name, "")) for trial in (default, best))
            rows.append((with_symbol(family, name), *values, _verdict(effects.get(name), search.metric)))
    section: dict[str, Any] = {"name": family, "best": best.name, "params": rows}
    if not effects:
        return section
    # One scale for all, or noise would look as large as an effect.
    scores = _shown([score for effect in effects.values() for score in effect.scores.values()], search.metric)
    room = 0.2 * (max(scores) - min(scores)) or 0.01 * unit(search.metric)
    limits = [min(scores) - room, max(scores) + room]
    section["effects"] = []
    for name, effect in sorted(effects.items(), key=lambda item: not item[1].found):
        figure = _effect_figure(name, Parameter(**space[name]), effect, trials, best, search.metric)
        figure.update_yaxes(title=axis_title(search.metric), range=limits)
        section["effects"].append((with_symbol(family, name), _finding(effect), as_json(figure, 200)))
    section["parallel"] = _parallel(search, family, trials, list(effects))
    return section


def _finding(effect: Effect | None) -> str:
    if not (effect and effect.values):
        return "too few trials to tell"
    if effect.rivals:
        return "may matter"
    return "matters" if effect.found else "no effect found"


def _verdict(effect: Effect | None, metric: str) -> str:
    """The finding, with the size of the effect or of one that may have been missed."""
    if not (effect and effect.values):
        return _finding(effect)
    if effect.rivals:
        return f"{_finding(effect)}; these trials cannot tell it from {' or '.join(effect.rivals)}"
    if not effect.found:
        is_bounded = effect.most < ceiling(metric)
        return _finding(effect) + (f"; it may be up to {_difference(effect.most, metric)}" if is_bounded else "")
    best = effect.values[int(np.argmax(sign(metric) * np.array(effect.fitted)))]
    size = min(float(np.ptp(effect.fitted)), ceiling(metric))
    place = f"near {best:.2g}" if isinstance(best, float) else f"at {best}"
    return f"{_finding(effect)}: about {_difference(size, metric)}, best {place}"


def _difference(size: float, metric: str) -> str:
    return f"{size:.3f}" if unit(metric) == 1 else f"{100 * size:.1f} points"


def _shown(scores: Any, metric: str) -> list[float]:
    """In the page's unit, and within what is possible."""
    return list(map(float, unit(metric) * np.clip(scores, 0, ceiling(metric))))


def _effect_figure(
    name: str, domain: Parameter, effect: Effect, trials: Sequence[Trial], best: Trial, metric: str
) -> go.Figure:
    trials = [trial for trial in trials if trial.name in effect.scores]
    values = [trial.frozen.params[name] for trial in trials]
    colour = COLOURS[0] if effect.found else GREY
    fitted = np.array(effect.fitted)
    low, middle, high = (_shown(fitted + side * np.array(effect.margin), metric) for side in (-1, 0, 1))
    figure = go.Figure(layout={"showlegend": False})
    if domain.choices is None:
        places = values
        grid = list(effect.values)
        band = {"fill": "toself", "fillcolor": _BANDS[colour], "mode": "none"}
        figure.add_scatter(x=grid + grid[::-1], y=low + high[::-1], hoverinfo="skip", **band)
        figure.add_scatter(x=grid, y=middle, hoverinfo="skip", mode="lines", line={"color": colour})
        if domain.log:
            is_wide = max(values) > 30 * min(values)
            ticks = {"dtick": 1, "exponentformat": "power"} if is_wide else {"dtick": "D2", "tickformat": "~g"}
            figure.update_xaxes(type="log", tickangle=0, **ticks)
    else:
        choices = in_order(list(set(values)))
        places = [choices.index(value) - 0.15 for value in values]  # beside the interval, not under it
        bars = {"array": np.subtract(high, middle).tolist(), "arrayminus": np.subtract(middle, low).tolist()}
        marker = {"color": colour, "symbol": "square", "size": 8}
        figure.add_scatter(x0=0, dx=1, y=middle, error_y=bars, hoverinfo="skip", mode="markers", marker=marker)
        labels = list(map(literal, choices))
        figure.update_xaxes(tickvals=list(range(len(choices))), ticktext=labels, range=[-0.6, len(choices) - 0.4])
    return figure.add_scatter(
        x=places,
        y=_shown([effect.scores[trial.name] for trial in trials], metric),
        text=[f"{trial.name}, {trial.state}, at {literal(brief(trial.frozen.params[name]))}" for trial in trials],
        hovertemplate="%{text}: %{y:.4g}<extra></extra>",
        mode="markers",
        marker={
            "color": [COLOURS[1] if trial is best else colour for trial in trials],
            "symbol": ["circle-open" if trial.state == "pruned" else "circle" for trial in trials],
            "size": 7,
        },
    )


def _parallel(search: Search, family: str, trials: Sequence[Trial], names: Sequence[str]) -> dict[str, Any]:
    """Optuna's plot, of a study in which pruned trials have their estimate. Else it would show only survivors."""
    estimates, _ = estimated_scores(search, trials)
    labels = {name: with_symbol(family, name) for name in names}
    study = optuna.create_study(direction="maximize" if sign(search.metric) > 0 else "minimize")
    for trial in trials:
        if trial.name in estimates:
            params, domains = _labelled(trial, labels)
            (value,) = _shown([estimates[trial.name]], search.metric)
            study.add_trial(create_trial(value=value, params=params, distributions=domains))
    with warnings.catch_warnings(action="ignore"):  # such as that all scores are equal, which the plot shows
        figure = plot_parallel_coordinate(study, list(labels.values()), target_name="validation score")
    figure.update_xaxes(range=[-0.5, len(names) + 0.4], ticklabeloverflow="allow")
    figure.update_traces(opacity=0.8, selector={"mode": "lines"})
    return as_json(figure, 380)


def _labelled(trial: Trial, labels: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its parameters and their domains. Numbers stay numbers, so that they are sorted as such."""

    def escaped(choice: Any) -> Any:
        return choice if type(choice) in (int, float) else literal(choice)

    params, domains = {}, {}
    for name in labels.keys() & trial.frozen.params.keys():
        domain = trial.frozen.distributions[name]
        if isinstance(domain, CategoricalDistribution):
            domain = CategoricalDistribution(list(map(escaped, domain.choices)))
        params[labels[name]] = escaped(trial.frozen.params[name])
        domains[labels[name]] = domain
    return params, domains
