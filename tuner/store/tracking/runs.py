"""What each journal should look like in MLflow. Nothing here talks to MLflow.

Ray's own MLflow callback would not do: it sets no parent run, and forgets its runs when a search is resumed.
"""

import math
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from model.members import BLEND
from model.metrics import METRICS, TEST_METRICS
from tuner.store.distillations import Distillation
from tuner.store.evaluations import Evaluation
from tuner.store.search_summary import summarise
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = [
    "ESTIMATE",
    "LOG_PREFIX",
    "NUMBER_PREFIX",
    "SCORE",
    "Run",
    "distillation_runs",
    "evaluation_runs",
    "search_runs",
    "searched_parameters",
    "seed_key",
]

SCORE = "validation_score"
# MLflow sorts parameters as text (128 < 32 < 4e-06), so searched numbers are metrics as well.
NUMBER_PREFIX = "param/"
LOG_PREFIX = "log10/"
# It follows the name of a family, since a chart cannot leave the runs of other families out.
ESTIMATE = "estimated_score"
_STUDENT_METRICS = ("agreement", "expected_loss", "ms", "texts_per_second", "megabytes", "seconds", "peak_memory_mb")
_TRIAL_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}


@dataclass(frozen=True)
class Run:
    """An MLflow run. `key` identifies it for good; a metric is one value or a series by step."""

    key: str
    name: str
    status: str
    started: float
    ended: float
    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float | Sequence[float]] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)


def search_runs(search: Search, running: bool) -> tuple[Run, list[Run]]:
    """The search's parent run, and a child for each trial that has ended."""
    spec = search.header
    summary = summarise(search)
    provenance = _provenance(spec.artifacts, spec.versions)
    children = [_trial_run(search, trial, provenance) for trial in search.trials() if trial.state != "running"]
    children += [_blend_run(search, blend, provenance) for blend in search.blends()]
    parent = Run(
        spec.id,
        f"search {search.name}",
        "RUNNING" if running else "KILLED" if summary["unfinished"] else "FINISHED",
        spec.started,
        max((child.ended for child in children), default=spec.started),
        {"dataset": spec.corpus, **spec.protocol.model_dump()},
        {f"trials/{state}": count for state, count in summary["trials"].items()}
        | {"trials/seed_runs": summary["seed_runs"]}
        | _against_fit(summary["against_fit"])
        | {f"best_validation/{family}": best["validation"]["mean"] for family, best in summary["best"].items()},
        provenance | {"kind": "search", "winner": summary["winner"] or ""},
    )
    return parent, children


def evaluation_runs(evaluation: Evaluation, running: bool) -> tuple[Run, list[Run]]:
    """A final as one run, or an ablation as a parent with a child for each variant that has ended."""
    header = evaluation.header
    summary = evaluation.summary()
    provenance = _provenance(header.artifacts, header.versions)
    origin = header.config.origin
    link = {"search": origin.search, "search_id": origin.search_id, "trial": origin.trial} if origin else {}
    results = {arm.name: evaluation.results(arm.name) for arm in header.arms}
    ended = {name: _test_metrics(seeds) for name, seeds in results.items() if len(seeds) == header.seeds}
    first = header.arms[0]
    parent = Run(
        header.id,
        f"{header.kind} {header.config.model}",
        "RUNNING" if running else "FINISHED" if summary else "KILLED",
        header.started,
        max((_span(seeds)[1] for seeds in results.values() if seeds), default=header.started),
        {"dataset": header.corpus, "model": first.model, "seeds": header.seeds, **_flat(first.params)},
        ended.get(first.name, {}) | (dict(_comparisons(summary)) if summary and header.kind == "final" else {}),
        provenance | link | {"kind": header.kind},
    )
    children = [
        Run(
            f"{header.id}/{arm.name}",
            arm.name,
            "FINISHED",
            *_span(results[arm.name]),
            {"model": arm.model, "labels_per_class": arm.labels_per_class, **_flat(arm.params)},
            ended[arm.name],
            provenance | {"kind": "variant"},
        )
        for arm in header.arms
        if arm.name in ended and header.kind == "ablation"
    ]
    return parent, children


def distillation_runs(distillation: Distillation, running: bool) -> tuple[Run, list[Run]]:
    """A parent, with a child for each student that has been measured."""
    header = distillation.header
    provenance = _provenance(header.artifacts, header.versions)
    students = distillation.students()
    children = [
        Run(
            f"{header.id}/{student.name}",
            student.name,
            "FINISHED",
            *_span([student.result]),
            student.params,
            {name: student.result[name] for name in _STUDENT_METRICS},
            provenance | {"kind": "student"},
        )
        for student in students
        if student.result
    ]
    is_whole = all(student.result or distillation.last_failure(student.name) for student in students)
    parent = Run(
        header.id,
        f"distill {header.teacher}",
        "RUNNING" if running else "FINISHED" if is_whole else "KILLED",
        header.started,
        max((child.ended for child in children), default=header.started),
        {"dataset": header.corpus, "teacher": header.teacher, "texts": header.texts},
        {"students": len(children)},
        provenance | {"kind": header.kind},
    )
    return parent, children


def searched_parameters(search: Search, family: str) -> dict[str, bool]:
    """The parameters that vary between a family's trials, and whether each takes only numbers."""
    return {
        name: all(type(choice) in (int, float) for choice in domain["choices"] or ())
        for name, domain in search.header.space[family].items()
        if domain["choices"] is None or len(domain["choices"]) > 1
    }


def seed_key(family: str, seed: int) -> str:
    """The metric with a complete trial's score on one seed."""
    return f"{family}/seed {seed}"


def _charted(search: Search, trial: Trial) -> Iterator[tuple[str, float]]:
    """What the saved view draws."""
    for name, is_number in searched_parameters(search, trial.family).items():
        value = trial.params.get(name)
        domain = search.header.space[trial.family][name]
        conditions = (domain["when"] or {}).items()
        is_used = all(trial.params.get(other) in allowed for other, allowed in conditions)
        if is_number and is_used and isinstance(value, int | float):  # a default may be "auto"
            yield NUMBER_PREFIX + name, value
            if domain["log"] and value > 0:
                yield LOG_PREFIX + name, math.log10(value)
    if trial.state != "failed" and trial.seeds:
        yield f"{trial.family}/{ESTIMATE}", trial.frozen.user_attrs.get("estimate", trial.mean)
    if trial.state == "complete":
        yield from ((seed_key(trial.family, seed), score) for seed, score in enumerate(trial.scores))


def _trial_run(search: Search, trial: Trial, provenance: Mapping[str, str]) -> Run:
    metrics: dict[str, float | Sequence[float]] = {"seeds_run": len(trial.seeds), **dict(_charted(search, trial))}
    if trial.seeds:
        # Only a complete trial has a score, so that one lucky seed never tops the column.
        mean, std = (SCORE, "validation_std") if trial.state == "complete" else ("partial/mean", "partial/std")
        metrics |= {
            mean: trial.mean,
            std: trial.std,
            "seconds": sum(seed["seconds"] for seed in trial.seeds),
            "peak_memory_mb": max(seed["peak_memory_mb"] for seed in trial.seeds),
        }
        metrics |= {f"seed/validation_{name}": [seed[name] for seed in trial.seeds] for name in METRICS}
        metrics["seed/steps"] = [seed["steps"] for seed in trial.seeds]
        for name in trial.seeds[0]["statistics"]:
            metrics[f"seed/{name}"] = [seed["statistics"][name] for seed in trial.seeds]
    moments = (trial.frozen.datetime_start, trial.frozen.datetime_complete)
    started, ended = (moment.timestamp() if moment else search.header.started for moment in moments)
    tags = {"kind": "trial", "state": trial.state, "metric": search.metric, "search_id": search.header.id}
    tags |= {"reason": trial.reason} if trial.reason else {}
    return Run(
        f"{search.header.id}/{trial.name}",
        trial.name + (" (default)" if trial.is_default else ""),
        _TRIAL_STATUS[trial.state],
        *(_span(trial.seeds) if trial.seeds else (started, ended)),
        {"model": trial.family, **trial.params},
        metrics,
        {**provenance, **tags},
    )


def _blend_run(search: Search, blend: Trial, provenance: Mapping[str, str]) -> Run:
    chosen = blend.frozen.datetime_complete.timestamp() if blend.frozen.datetime_complete else search.header.started
    metrics: dict[str, float | Sequence[float]] = {SCORE: blend.mean, "validation_std": blend.std}
    metrics |= {f"seed/validation_{name}": [seed[name] for seed in blend.seeds] for name in METRICS}
    members = ", ".join(blend.frozen.user_attrs["members"])
    tags = {"kind": BLEND, "metric": search.metric, "search_id": search.header.id, "members": members}
    params = {"model": BLEND, **_flat(blend.params)}
    key = f"{search.header.id}/{blend.name}"
    return Run(key, blend.name, "FINISHED", chosen, chosen, params, metrics, {**provenance, **tags})


def _against_fit(lead: Mapping[str, Any] | None) -> dict[str, float]:
    if not lead:
        return {}
    ends = zip(("against_fit/low", "against_fit/high"), lead["ci95"] or (), strict=False)
    return {"against_fit/mean": lead["mean"], **dict(ends)}


def _flat(params: Mapping[str, Any]) -> Mapping[str, Any]:
    """A blend's parameters as `member_1/encoder` and so on, since MLflow's are short texts."""
    if "members" not in params:
        return params
    return {"sharpness": params["sharpness"]} | {
        f"member_{place}/{name}": value
        for place, part in enumerate(params["members"], 1)
        for name, value in ({"model": part["model"], "weight": part["weight"]} | part["params"]).items()
    }


def _test_metrics(results: Sequence[Mapping[str, Any]]) -> dict[str, float | Sequence[float]]:
    metrics: dict[str, float | Sequence[float]] = {"seconds": sum(result["seconds"] for result in results)}
    for name in TEST_METRICS:
        scores = [result[name] for result in results]
        std = statistics.stdev(scores) if len(scores) > 1 else 0.0
        metrics |= {f"test_{name}": statistics.fmean(scores), f"test_{name}_std": std, f"seed/test_{name}": scores}
    return metrics


def _comparisons(summary: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    rivals = summary["baselines"] | ({"default": summary["default"]} if summary["default"] else {})
    for name in TEST_METRICS:
        if summary[name]["ci95"]:
            yield from zip((f"test_{name}_low", f"test_{name}_high"), summary[name]["ci95"], strict=True)
        for rival, scores in rivals.items():
            yield f"rival/{re.sub(r'[^a-z]+', '_', rival.lower())}/test_{name}", scores[name]["mean"]


def _span(seeds: Sequence[Mapping[str, Any]]) -> tuple[float, float]:
    return min(seed["started"] for seed in seeds), max(seed["started"] + seed["seconds"] for seed in seeds)


def _provenance(artifacts: str, versions: Mapping[str, str]) -> dict[str, str]:
    return {"artifacts": artifacts} | {f"version.{name}": version for name, version in versions.items()}
