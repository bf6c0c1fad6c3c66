"""A saved view of each search in the MLflow UI, which by itself shows no score and folds the trials away."""

import json
from typing import Any

from model.metrics import sign
from tuner.searching.record import Search
from tuner.tracking.runs import NUMBER_PREFIX, SCORE, searched_parameters

__all__ = ["save_view"]

_FOR_RUNS = "workflowType=machine_learning"  # or the menu is that for traces of language models


def save_view(client: Any, search: Search) -> str | None:
    """Save the search's trials, best first, as a view. Returns its path in the UI, if MLflow has the search."""
    experiment = client.get_experiment_by_name(search.spec.corpus)
    if experiment is None:
        return None
    parameters = [
        f"metrics.`{NUMBER_PREFIX}{name}`" if is_number else f"params.`{name}`"
        for family in search.families
        for name, is_number in searched_parameters(search, family).items()
    ]
    columns = [f"metrics.`{SCORE}`", "metrics.`validation_std`", "metrics.`seeds_run`", *dict.fromkeys(parameters)]
    view = {
        "searchFilter": f"tags.kind = 'trial' and tags.search_id = '{search.spec.id}'",
        "orderByKey": columns[0],
        "orderByAsc": sign(search.metric) < 0,
        "chartsSearchFilter": "seed/validation",
        "selectedColumns": columns,
        "columnOrder": columns,
    }
    client.set_experiment_tag(experiment.experiment_id, f"mlflow.sharedViewState.{search.spec.id}", json.dumps(view))
    return f"/#/experiments/{experiment.experiment_id}/runs?viewStateShareKey={search.spec.id}&{_FOR_RUNS}"
