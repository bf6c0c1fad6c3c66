"""One family's parameters, through Optuna's plots: importance, slices and parallel coordinates."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution
from optuna.importance import PedAnovaImportanceEvaluator
from optuna.trial import TrialState, create_trial
from optuna.visualization import plot_parallel_coordinate, plot_param_importances, plot_slice

from model.metrics import sign
from tuner.reporting.html.leaders import axis_title, unit
from tuner.reporting.html.style import COLOURS, GREY, as_json, literal
from tuner.reporting.wording import brief
from tuner.searching.pruning import Race
from tuner.store.searches import Search, Trial

__all__ = ["FEWEST_FOR_IMPORTANCE", "family_section"]

FEWEST_FOR_IMPORTANCE = 8
_GOOD_SHARE = 0.25  # Optuna's tenth would be three of a default search's trials


def family_section(search: Search, family: str, trials: Sequence[Trial]) -> dict[str, Any]:
    """The best config beside the default, and as many of the figures as there are trials for."""
    trials = [trial for trial in trials if trial.family == family]
    ranked = search.ranked(trials)
    if not ranked:
        return {"name": family}
    best, default = ranked[0], trials[0]
    searched = [name for name in search.header.space[family] if any(name in trial.frozen.params for trial in trials)]
    section: dict[str, Any] = {
        "name": family,
        "best": best.name,
        "params": [(name, brief(default.params.get(name, "")), brief(best.params.get(name, ""))) for name in searched],
    }
    study = _scored_study(trials, best, search.metric)
    scored = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    names = [name for name in searched if any(name in trial.params for trial in scored)]
    if len(scored) < 2 or not names:
        return section
    title = axis_title(search.metric)
    with warnings.catch_warnings(action="ignore"):  # such as that all scores are equal, which the plots show
        section["slices"] = [_slice(study, name, trials, best, title) for name in names]
        section["parallel"] = _parallel(study, names)
        if len(scored) >= FEWEST_FOR_IMPORTANCE:
            section["importance"] = _importance(study, len(names))
    return section


def _scored_study(trials: Sequence[Trial], best: Trial, metric: str) -> optuna.Study:
    """A copy in which pruned trials have the sampler's estimate. Without them, plots would show only survivors."""
    study = optuna.create_study(direction="maximize" if sign(metric) > 0 else "minimize")
    ceiling = 1 if sign(metric) > 0 else math.inf
    race = Race([trial.scores for trial in trials if trial.state != "failed"], len(best.scores))
    for trial in trials:
        if trial.state not in ("complete", "pruned") or not trial.seeds:
            study.add_trial(create_trial(state=TrialState.FAIL))  # keeps the numbers
            continue
        params, domains = dict(trial.frozen.params), dict(trial.frozen.distributions)
        for name, domain in trial.frozen.distributions.items():
            if isinstance(domain, CategoricalDistribution):
                params[name] = literal(params[name])
                domains[name] = CategoricalDistribution([literal(choice) for choice in domain.choices])
        value = unit(metric) * min(max(race.estimate(trial.scores), 0), ceiling)
        study.add_trial(create_trial(value=value, params=params, distributions=domains))
    return study


def _slice(study: optuna.Study, name: str, trials: Sequence[Trial], best: Trial, title: str) -> dict[str, Any]:
    figure = plot_slice(study, [name], target_name=title)
    points = figure.data[0]
    shown = [trials[number] for number in points.marker.color]  # Optuna colours by trial number
    points.marker = {
        "color": [COLOURS[1] if trial is best else GREY if trial.reason else COLOURS[0] for trial in shown],
        "symbol": ["circle-open" if trial.state == "pruned" else "circle" for trial in shown],
        "size": 7,
    }
    points.text = [f"{trial.name}, {trial.state}" for trial in shown]
    points.hovertemplate = "%{text}<br>%{x}: %{y:.4g}<extra></extra>"
    axis = figure.layout.xaxis
    if axis.type == "log" and max(points.x) > 30 * min(points.x):
        axis.update(dtick=1, exponentformat="power", minexponent=1, tickangle=0)
    elif axis.type == "log":
        axis.update(dtick="D2", tickformat="~g", tickangle=0)
    elif axis.type == "category":  # Optuna puts quotes around the choices
        axis.update(tickvals=axis.categoryarray, ticktext=[choice[1:-1] for choice in axis.categoryarray])
    return as_json(figure, 230)


def _parallel(study: optuna.Study, names: list[str]) -> dict[str, Any]:
    figure = plot_parallel_coordinate(study, names, target_name="validation score")
    figure.update_xaxes(range=[-0.5, len(names) + 0.4], ticklabeloverflow="allow")
    figure.update_traces(opacity=0.8, selector={"mode": "lines"})
    return as_json(figure, 380)


def _importance(study: optuna.Study, count: int) -> dict[str, Any]:
    figure = plot_param_importances(study, PedAnovaImportanceEvaluator(target_quantile=_GOOD_SHARE))
    figure.update_traces(marker_color=COLOURS[0], hovertemplate=None, hoverinfo="skip")
    figure.update_layout(xaxis_title="share of importance", yaxis_title=None, margin={"r": 40})
    return as_json(figure, 60 + 28 * count)
