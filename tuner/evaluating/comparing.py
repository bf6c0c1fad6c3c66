"""`compare`: the results of several searches and finals, with paired differences wherever they share their tests."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from graphs.support import InputError, digest, unknown_name
from model.metrics import TEST_METRICS
from tuner.evaluating.arms import advantage
from tuner.evaluating.final_scores import CONFIG
from tuner.evaluating.scores import estimates
from tuner.store.evaluations import Evaluation, finals_in
from tuner.store.journal import JOURNAL
from tuner.store.searches import Search, open_search
from tuner.store.workspace import Workspace

__all__ = ["compare_records"]

Row = dict[str, Any]


def compare_records(workspace: Workspace, names: Sequence[str], metric: str) -> dict[str, Any]:
    """The JSON of `compare`. A name stands for all its finals, or for its validation scores if it has none."""
    if metric not in TEST_METRICS:
        raise InputError(unknown_name("metric", metric, TEST_METRICS))
    finals, searches, notices = _open(workspace, names)
    groups: dict[tuple[str, str], list[Evaluation]] = {}
    for final in finals:
        tests = digest([(seed.rows.tolist(), seed.labels.tolist()) for seed in final.predictions(CONFIG)])
        groups.setdefault((final.header.corpus, tests), []).append(final)
    rows: list[Row] = []
    met: Counter[str] = Counter()
    for (dataset, _), group in groups.items():
        met[dataset] += 1
        column = f"{dataset} ({met[dataset]})" if met[dataset] > 1 else dataset
        if column != dataset:
            notices.append(f"{column} has other seeds or test texts than {dataset}, so it is a column of its own.")
        rows += [{"dataset": column} | row for row in _tested(group)]
        notices += [notice for notice in group[0].header.notices if not advantage(notice)]
    rows += [row for search in searches for row in _validated(search)]
    if not rows:
        raise InputError(f"{', '.join(names)}: nothing has run all its seeds yet. Let the search or the final go on.")
    return {"metric": metric, "rows": rows, "notices": list(dict.fromkeys(notices))}


def _open(workspace: Workspace, names: Sequence[str]) -> tuple[list[Evaluation], list[Search], list[str]]:
    finals: dict[object, Evaluation] = {}
    searches, notices = [], []
    for name in dict.fromkeys(names):
        folder = workspace.workdir / name
        is_final = folder.parent.name == "finals" and (folder / JOURNAL).exists()
        own = [Evaluation(folder)] if is_final else finals_in(folder)
        if not own:
            search = open_search(workspace, name)
            own = finals_in(search.folder)
            searches += [] if own else [search]
        notices += [f"{final.name} of {name} has not ended, and is left out." for final in own if not final.summary()]
        finals |= {final.folder.resolve(): final for final in own if final.summary()}
    return list(finals.values()), searches, notices


def _tested(finals: Sequence[Evaluation]) -> Iterator[Row]:
    """Finals with the same tests, then the first one's baselines, then the papers' figures."""
    first = finals[0]
    corpus = first.header.config.dataset.load()
    tested = first.predictions(CONFIG)[0]
    if tested.rows.max() >= len(corpus.labels) or (corpus.targets(tested.rows) != tested.labels).any():
        raise InputError(f"The data of {first.folder} has changed since it ran. Restore it, or run `final` again.")
    summary = first.summary() or {}
    sources = [(method, final, CONFIG) for method, final in zip(_methods(finals), finals, strict=True)]
    sources += [(baseline, first, baseline) for baseline in summary["baselines"]]
    scored = [estimates(final.predictions(arm), corpus) for _, final, arm in sources]
    best = {
        metric: max((each[metric] for each in scored), key=lambda own: own.scores.mean()) for metric in TEST_METRICS
    }
    for (method, final, _), own in zip(sources, scored, strict=True):
        row: Row = {"method": method, "scores": "test", "record": (final.summary() or {})["record"]}
        for metric, leader in best.items():
            lead = None if own[metric] is leader else own[metric].lead_over(leader)
            row[metric] = own[metric].summary() | {"difference": lead, "standing": lead["verdict"] if lead else "best"}
        yield row
    for family, scores in summary["published"].items():
        means = {metric: {"mean": scores[metric]} for metric in TEST_METRICS}
        yield {"method": f"{family}, published", "scores": "published", "record": None, **means}


def _methods(finals: Sequence[Evaluation]) -> list[str]:
    """Each one's model, with as much of its record as tells it from the others."""
    methods = [
        " + ".join([each.header.config.model, *filter(None, map(advantage, each.header.notices))]) for each in finals
    ]
    for details in ([each.folder.parents[1].name for each in finals], [each.name for each in finals]):
        pairs = list(zip(methods, details, strict=True))
        methods = [f"{one} ({detail})" if len({d for m, d in pairs if m == one}) > 1 else one for one, detail in pairs]
    return methods


def _validated(search: Search) -> Iterator[Row]:
    for best in search.bests():
        row: Row = {"dataset": f"{search.name} (validation)", "method": best.family, "scores": "validation"}
        for metric in TEST_METRICS:
            scores = [seed[metric] for seed in best.seeds]
            row[metric] = {"mean": statistics.fmean(scores), "std": statistics.stdev(scores) if scores[1:] else 0.0}
        yield row | {"record": search.name}
