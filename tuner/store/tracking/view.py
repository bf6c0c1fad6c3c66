"""A search's saved view in MLflow's UI: its trials best first, each parameter against the score, and every seed."""

import base64
import json
import zlib
from typing import Any

from model.metrics import sign
from model.registry import with_symbol
from tuner.store.searches import Search
from tuner.store.tracking.client import experiment_name
from tuner.store.tracking.runs import ESTIMATE, LOG_PREFIX, NUMBER_PREFIX, SCORE, searched_parameters, seed_key
from tuner.store.workspace import Workspace

__all__ = ["save_view"]

_RUNS_MENU = "workflowType=machine_learning"  # or the menu is that for traces of language models
_EVERY_SEED = "every seed"
_PAPERS = "Parameters that the papers name"
_SEEDS = "Every seed of the complete trials, best first"
_LAYOUTS = {_PAPERS: {"columns": 2}, _SEEDS: {"columns": 1, "cardHeight": 600}}


def save_view(client: Any, search: Search, workspace: Workspace) -> str | None:
    """Save it, and return the path that opens its charts. By itself the UI folds the trials away."""
    experiment = client.get_experiment_by_name(experiment_name(workspace, search.header.corpus))
    if experiment is None or experiment.lifecycle_stage == "deleted":
        return None
    # A tag is short, so the UI also reads this form.
    packed = base64.b64encode(zlib.compress(json.dumps(_table(search) | _charts(search)).encode())).decode()
    key = search.header.id
    client.set_experiment_tag(experiment.experiment_id, f"mlflow.sharedViewState.{key}", f"deflate;{packed}")
    return f"/#/experiments/{experiment.experiment_id}/runs?viewStateShareKey={key}&compareRunsMode=CHART&{_RUNS_MENU}"


def _table(search: Search) -> dict[str, Any]:
    """The papers' own parameters come first, or they would be off the screen."""
    parameters = [
        (with_symbol(family, name) == name, f"metrics.`{NUMBER_PREFIX}{name}`" if is_number else f"params.`{name}`")
        for family in search.families
        for name, is_number in searched_parameters(search, family).items()
    ]
    ordered = (column for _, column in sorted(parameters, key=lambda pair: pair[0]))
    columns = [f"metrics.`{SCORE}`", "metrics.`validation_std`", "metrics.`seeds_run`", *dict.fromkeys(ordered)]
    return {
        "searchFilter": f"tags.kind = 'trial' and tags.search_id = '{search.header.id}'",
        "orderByKey": columns[0],
        "orderByAsc": sign(search.metric) < 0,
        "selectedColumns": columns,
        "columnOrder": columns,
    }


def _charts(search: Search) -> dict[str, Any]:
    """The papers' own parameters first, then all of each family's, and then the seeds."""
    score = f"validation {search.metric}"
    sections: dict[str, list[dict[str, Any]]] = {_PAPERS: []}
    for family in search.families:
        sections[f"Parameters of {family}"] = list(_scatter_charts(search, family, score).values())
        charts = _scatter_charts(search, family, f"{family} {score}")
        sections[_PAPERS] += [chart for name, chart in charts.items() if with_symbol(family, name) != name]
    sections[_SEEDS] = [_seeds_chart(search, family) for family in search.families]
    sections = {name: charts for name, charts in sections.items() if charts}
    return {
        "compareRunCharts": [
            chart | {"uuid": f"{number}-{place}", "metricSectionId": str(number)}
            for number, charts in enumerate(sections.values())
            for place, chart in enumerate(charts)
        ],
        "compareRunSections": [
            {"uuid": str(number), "name": name, "display": True, "isReordered": True} | _LAYOUTS.get(name, {})
            for number, name in enumerate(sections)
        ],
        "isAccordionReordered": True,
        "runsHiddenMode": "SHOW_ALL",
        # The UI adds a chart for every metric, and would join a trial's seeds into a curve.
        "chartsSearchFilter": f"{score}|{_EVERY_SEED}",
    }


def _scatter_charts(search: Search, family: str, score: str) -> dict[str, dict[str, Any]]:
    """An axis shows its `key`, and reads its `dataAccessKey`. It cannot be logarithmic."""
    y = {"type": "METRIC", "key": score, "dataAccessKey": f"{family}/{ESTIMATE}"}
    charts = {}
    for name, is_number in searched_parameters(search, family).items():
        label = with_symbol(family, name)
        if not is_number:
            x = {"type": "PARAM", "key": label, "dataAccessKey": name}
        elif search.header.space[family][name]["log"]:
            x = {"type": "METRIC", "key": f"log₁₀ {label}", "dataAccessKey": LOG_PREFIX + name}
        else:
            x = {"type": "METRIC", "key": label, "dataAccessKey": NUMBER_PREFIX + name}
        charts[name] = {"type": "SCATTER", "xaxis": x, "yaxis": y}
    return charts


def _seeds_chart(search: Search, family: str) -> dict[str, Any]:
    keys = [seed_key(family, seed) for seed in range(search.header.protocol.seeds)]
    return {"type": "BAR", "metricKey": _EVERY_SEED, "dataAccessKey": keys[0], "selectedMetricKeys": keys}
