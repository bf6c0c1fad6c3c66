"""The commands that plan and run a search."""

import time
from dataclasses import replace
from typing import Any

from graphs.data.corpus import Corpus
from graphs.data.datasets import DEMO
from graphs.support import InputError, say, validated
from graphs.support.access import access_scope
from graphs.support.process import allowing_gpu, has_gpu
from graphs.views.view import NONE
from tuner.api.inputs import as_read, dataset_of, existing_files, read, with_class_names
from tuner.api.placement import compute_of, on_cluster, workspace_of
from tuner.experiment.protocol import Protocol
from tuner.options import Search
from tuner.reporting.search_progress import live_progress
from tuner.runtime.executor import executing
from tuner.searching.affording import affordable
from tuner.searching.search_plan import SearchPlan
from tuner.selection.candidates import SearchSpace
from tuner.selection.space_files import SHIPPED, space_file
from tuner.store.frames import keep_frame
from tuner.store.search_summary import summarise
from tuner.store.workspace import check_name, name_for

_CLOSING_SECONDS = 5  # of a time budget: for the last blend, MLflow and Ray's shutdown
_MOST_FOR_CLOSING = 0.05


def prepare(dataset: Any, **options: Any) -> dict[str, Any]:
    """Build or reuse every view that a search with the same options would need."""
    given = Search(dataset=dataset, **options)
    plan = plan_search(given)
    plan.files()
    try:
        plan.checked()
    except InputError as error:  # seeing what was read helps most with a file that a search would refuse
        say(f"A search would stop here. {error}")
    with allowing_gpu(given.gpus_per_trial != 0):
        return plan.on_this_machine().statistics()


@access_scope()
def search(dataset: Any, **options: Any) -> dict[str, Any]:
    """Search for the best configs. Called again, it resumes or extends. `time_budget` is in seconds.

    The answer counts the `trials` by state and their `seed_runs`, both without the screening trials. `best` has each
    family's `params`, `validation` scores and `config` file, and `winner` is the key of the best among them.
    `against_fit` is the blend's lead over `fit`, with `mean`, `ci95` and `verdict`.
    """
    given = Search(dataset=dataset, **options)
    workspace = workspace_of(given)
    compute = compute_of(given)
    plan = plan_search(given)
    folder = workspace.workdir / check_name(plan.name)
    stored = plan.as_stored(folder).checked()
    if given.dry_run:
        with allowing_gpu(compute.gpus_per_trial != 0):
            return plan.resumed(folder).dry_run()
    if summary := on_cluster(given, stored, [] if plan.asked else [space_file(given.space)]):
        return summary
    with executing(plan, workspace, compute, live_progress) as record:
        pass
    return summarise(record)  # after its driver has let go, so that it no longer counts as running


def plan_search(given: Search) -> SearchPlan:
    """Read the space and the data. The time budget counts from now."""
    started = time.monotonic()
    space = SearchSpace.load(given, may_load_encoder=_may_load_encoder(given))
    protocol = validated(
        Protocol, {name: value for name, value in given.given(given).items() if name in Protocol.model_fields}
    )
    if given.time_budget is not None and not given.time_budget > 0:
        raise InputError(f"time_budget cannot be {given.time_budget!r}: it should be a positive number of seconds.")
    dataset = dataset_of(given, given.dataset)
    name = given.name
    if not isinstance(given.dataset, str):
        name = check_name(name or "dataframe")
        dataset = keep_frame(given.dataset, workspace_of(given).workdir / name, dataset)
    corpus = read(dataset, given)
    if corpus.label_sets and not given.multi_label:
        space = SearchSpace.load(as_read(given, corpus), may_load_encoder=_may_load_encoder(given))
    path = space_file(given.space)
    is_shipped = path.parent == SHIPPED
    models = sorted({model.lower() for model in given.models})
    return SearchPlan(
        name=name_for(corpus.name) if name is None else name,
        dataset=with_class_names(dataset, corpus, given, [each.default() for each in space.families]),
        corpus=corpus,
        offline=given.offline,
        space=_within_means(space.for_texts(corpus.texts), given, corpus),
        protocol=protocol,
        settings_files=list(map(str, existing_files(None if is_shipped else given.space, given.class_names))),
        asked={"space": path.stem, "models": models, "fixed": given.fixed} if is_shipped else None,
        trials=given.trials,
        deadline=given.time_budget and started + _working_seconds(given.time_budget),
        prune=given.prune,
    )


def _working_seconds(budget: float) -> float:
    return budget - min(_CLOSING_SECONDS, _MOST_FOR_CLOSING * budget)


def _within_means(space: SearchSpace, given: Search, corpus: Corpus) -> SearchSpace:
    """With only those of its larger encoders that this machine has the time for."""
    if not space.strategy.larger:
        return space
    on_gpu = given.gpus_per_trial != 0 and has_gpu()
    offline = given.offline or corpus.name == DEMO
    larger = affordable(space.strategy.larger, corpus.texts, seconds=given.time_budget, on_gpu=on_gpu, offline=offline)
    return replace(space, strategy=space.strategy.with_larger(larger))


def _may_load_encoder(given: Search) -> bool:
    """Whether families that load the encoder, or need a GPU, may join unasked. A cluster's workers may lack both."""
    may_lack_encoder = given.offline or given.fixed.get("encoder") == NONE or str(given.dataset).lower() == DEMO
    is_elsewhere = compute_of(given).address or given.cluster
    return not (may_lack_encoder or is_elsewhere or given.trials)
