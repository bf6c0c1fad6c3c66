"""Run, resume or extend a search."""

import time
import uuid
from collections.abc import Iterator
from typing import Any

import optuna
from optuna.study import StudyDirection

from graphs.errors import InputError
from graphs.progress import say
from graphs.storage import digest
from model.metrics import sign
from tuner.journal import Journal
from tuner.preparing import build_all, largest_bytes
from tuner.provenance import versions
from tuner.runtime.compute import Compute
from tuner.runtime.session import ray_session
from tuner.runtime.slots import choose_slot
from tuner.searching.display import live_progress
from tuner.searching.ledger import Ledger
from tuner.searching.plan import TRIALS_PER_FAMILY, SearchPlan
from tuner.searching.record import HEADER, Search, SearchSpec, has_begun, open_storage
from tuner.workspace import Workspace

__all__ = ["begin_search", "execute_search", "rehearse_search"]


def execute_search(plan: SearchPlan, workspace: Workspace, compute: Compute) -> Search:
    """Run the plan's missing trials, and return the search."""
    with workspace.open(plan.name) as journal:
        plan = plan.on_this_machine()
        _specify(plan, journal)  # refuses a changed search before the slow building
        built = build_all(plan.corpus, plan.builder, plan.configs())
        for caution in plan.cautions():
            say(caution)
        search = begin_search(plan, journal)
        ledger = Ledger(search, plan.spaces, plan.builder.keys, prune=plan.prune, seconds=plan.seconds)
        with workspace.recording(journal):
            if ledger.has_work():
                from tuner.runtime.worker import share
                from tuner.searching.tune_driver import run_trials

                with ray_session(compute.address):
                    shared = share(built, len(plan.corpus.classes), choose_slot(compute, largest_bytes(built)))
                    with live_progress(ledger) as tick:
                        run_trials(ledger, shared, plan.splitter.search_splits(), compute.max_concurrent, tick)
            else:
                say("This search has spent its budget. A larger --trials extends it.")
    return Search(journal.folder)


def rehearse_search(plan: SearchPlan, workspace: Workspace) -> dict[str, Any]:
    """Check everything, build every view and train nothing: the JSON of --dry-run."""
    plan = plan.on_this_machine()
    spec = _specify(plan, Journal(workspace.workdir / plan.name))
    split = plan.splitter.search_splits()[0]
    return {
        "name": plan.name,
        "budget": plan.trials or TRIALS_PER_FAMILY * len(plan.spaces),
        "protocol": plan.protocol.model_dump(),
        "sizes": {"train": len(split.train), "validation": len(split.validation)},
        "space": spec.space,
        "artifacts": plan.prepare(),
    }


def _specify(plan: SearchPlan, journal: Journal) -> SearchSpec:
    """The plan's specification. Refuses it if the journal holds a search with another."""
    spec = SearchSpec(
        id=uuid.uuid4().hex,
        started=time.time(),
        corpus=plan.corpus.name,
        dataset=plan.dataset,
        protocol=plan.protocol,
        space=plan.space_record(),
        left_out=sorted({resource for space in plan.spaces for resource in space.left_out}),
        artifacts=digest(sorted({key for config in plan.configs() for key in plan.builder.keys(config).values()})),
        versions=versions(),
        notices=[*plan.corpus.notices, *plan.cautions()],
    )
    if not has_begun(storage := open_storage(journal)):
        return spec
    stored = Search(journal.folder, storage).spec
    if difference := next(_differences(stored, spec), None):
        raise InputError(
            f"The search {plan.name!r} cannot be resumed: {difference}. Repeat its first command, or begin "
            "a new search with another --name."
        )
    if stored.versions["code"] != spec.versions["code"]:
        say("The training code has changed since this search began, so new trials may differ a little.")
    return stored


def _differences(stored: SearchSpec, wanted: SearchSpec) -> Iterator[str]:
    if stored.dataset.fingerprint != wanted.dataset.fingerprint:
        yield f"the data of {wanted.dataset.source} differs from what it began with ({stored.dataset.source})"
    for name, value in stored.protocol:
        if value != getattr(wanted.protocol, name):
            yield f"it began with --{name.replace('_', '-')} {value}, not {getattr(wanted.protocol, name)}"
    if stored.space.keys() != wanted.space.keys():
        yield f"it searches the models {', '.join(stored.space)}, not {', '.join(wanted.space)}"
    for family, parameters in stored.space.items():
        for name in sorted(parameters.keys() | wanted.space[family].keys()):
            if parameters.get(name) != wanted.space[family].get(name):
                yield f"its space differs in {family}'s {name}"
    if stored.left_out != wanted.left_out:
        yield f"it left out {stored.left_out or 'nothing'}, and this run would leave out {wanted.left_out or 'nothing'}"
    if stored.artifacts != wanted.artifacts:
        yield "the contents of its encoder, word vectors or entities have changed"


def begin_search(plan: SearchPlan, journal: Journal) -> Search:
    """Write the header, unless it is there. The spec comes last: it marks the search as begun."""
    spec, storage = _specify(plan, journal), open_storage(journal)
    if not has_begun(storage):
        direction = StudyDirection.MAXIMIZE if sign(plan.protocol.metric) > 0 else StudyDirection.MINIMIZE
        for name in (HEADER, *spec.space):
            optuna.create_study(storage=storage, study_name=name, direction=direction, load_if_exists=True)
        storage.set_study_user_attr(storage.get_study_id_from_name(HEADER), "spec", spec.model_dump(mode="json"))
    search = Search(journal.folder, storage)
    budget = plan.trials or search.budget or TRIALS_PER_FAMILY * len(plan.spaces)
    if budget != search.budget:
        storage.set_study_user_attr(storage.get_study_id_from_name(HEADER), "budget", budget)
    return search
