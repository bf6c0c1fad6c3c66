"""A search's finals: test scores beside their rivals', per-class scores and the confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from model.members import BLEND
from model.metrics import class_counts
from tuner.reporting.final_table import final_notes, final_rows
from tuner.reporting.html.style import BLUES, as_json, literal
from tuner.reporting.wording import score
from tuner.store.evaluations import Evaluation, EvaluationHeader, finals_in
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["final_section", "final_sections"]

_MOST_NUMBERED_CLASSES = 25
_LONGEST_TICK = 24


def final_sections(search: Search, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Finals of the search's configs, and others in its folder on its data. Oldest first, never by score."""
    finals = (final for folder in search.folder.parent.iterdir() for final in finals_in(folder))
    ours = sorted((final for final in finals if _belongs(final, search)), key=lambda final: final.header.started)
    return [final_section(final, _title(final.header, search, trials)) for final in ours]


def _belongs(final: Evaluation, search: Search) -> bool:
    config = final.header.config
    if config.origin:
        return config.origin.search_id == search.header.id
    return final.folder.parents[1] == search.folder and final.header.corpus == search.header.corpus


def _title(header: EvaluationHeader, search: Search, trials: Sequence[Trial]) -> str:
    config = header.config
    number = config.origin.trial if config.origin else 0
    trial = next((trial for trial in trials if (trial.family, trial.number) == (config.model, number)), None)
    if trial is None:
        return f"{config.model}, not from this search"
    changed = {name: value for name, value in header.arms[0].params.items() if trial.params.get(name, value) != value}
    changes = ["other members" if name == "members" else f"{name}={value}" for name, value in changed.items()]
    for name in ("labels_per_class", "test_size"):
        if getattr(config.protocol, name) != getattr(search.header.protocol, name):
            changes.append(f"{name}={getattr(config.protocol, name)}")
    if config.origin and config.dataset.fingerprint != search.header.dataset.fingerprint:
        changes.append(f"dataset={config.dataset.source}")
    name = trial.name if number or config.model == BLEND else f"{config.model} default"
    return f"{name}, with {', '.join(changes)}" if changes else name


def final_section(final: Evaluation, title: str) -> dict[str, Any]:
    """What the page shows of one final."""
    header = final.header
    arm = header.arms[0].name
    classes = header.classes
    summary = final.summary()
    section: dict[str, Any] = {"title": title, "seeds": header.seeds, "done": len(final.results(arm))}
    if summary is None:
        return section
    seeds = final.predictions(arm)
    labels = np.concatenate([seed.labels for seed in seeds])
    predicted = np.concatenate([seed.predicted for seed in seeds])
    if labels.ndim == 1:  # with several labels to a text, no class is taken for one other
        confusion = np.bincount(labels * len(classes) + predicted, minlength=len(classes) ** 2)
        section["confusion"] = as_json(
            _heatmap(confusion.reshape(len(classes), -1), classes), min(900, 200 + 22 * len(classes))
        )
    rows = _class_rows(class_counts(labels, predicted, len(classes)), classes, header.seeds)
    return section | {
        "sizes": summary["sizes"],
        "rows": final_rows(summary),
        "notes": final_notes(summary),
        "classes": rows,
    }


def _class_rows(counts: NDArray[np.int64], classes: Sequence[str], seeds: int) -> list[tuple[str, ...]]:
    def share(part: int, whole: int) -> str:
        return score(part / whole) if whole else "–"

    return [
        (name, f"{true / seeds:,.0f}", share(right, predicted), share(right, true), share(2 * right, true + predicted))
        for name, right, true, predicted in zip(classes, *counts, strict=True)
    ]


def _heatmap(confusion: NDArray[np.int64], classes: Sequence[str]) -> go.Figure:
    shares = 100 * confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    figure = go.Figure()
    figure.add_heatmap(
        z=shares.round(1).tolist(),
        zmin=0,
        zmax=100,
        colorscale=BLUES,
        xgap=1,
        ygap=1,
        showscale=len(classes) > _MOST_NUMBERED_CLASSES,
        texttemplate="%{z:.0f}" if len(classes) <= _MOST_NUMBERED_CLASSES else None,
        hovertemplate="%{y} taken for %{x}: %{z}%<extra></extra>",
    )
    # Cells are placed by index, so that labels such as "10" or "2024-01" are not read as numbers or dates.
    ticks = [literal(name if len(name) <= _LONGEST_TICK else name[: _LONGEST_TICK - 1] + "…") for name in classes]
    axis = {"tickvals": list(range(len(classes))), "ticktext": ticks, "showgrid": False}
    figure.update_xaxes(title="predicted class", **axis)
    return figure.update_yaxes(title="true class", autorange="reversed", **axis)
