"""Where a search stands, as plain values for scripts, tables and MLflow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from model.members import BLEND, encoder_of

if TYPE_CHECKING:  # they import Optuna, which is slow
    from tuner.store.searches import Search
    from tuner.store.trials import Trial

__all__ = ["summarise"]


def summarise(search: "Search") -> dict[str, Any]:
    """The JSON of `search` and `status`."""
    trials = [trial for trial in search.trials() if not trial.screened]
    bests = search.bests()
    return {
        "name": search.name,
        "dataset": search.header.corpus,
        "metric": search.metric,
        "running": search.journal.has_driver(),
        "budget": search.budget,
        "trials": _counts(trials),
        "unfinished": sum(trial.state == "running" for trial in search.trials()),
        "seed_runs": sum(len(trial.seeds) for trial in trials),
        "winner": bests[0].family if bests else None,
        "best": {best.family: _describe(search, best) for best in bests},
        "against_fit": search.against_fit,
        "seeds": search.header.protocol.seeds,
        "families": {family: _counts(search.trials(family)) for family in search.families},
        "plugins": search.plugins,
        "problem": None if bests else search.why_no_leader(),
    }


def _describe(search: "Search", best: "Trial") -> dict[str, Any]:
    default = search.default(best.family) or best
    described = {
        "trial": best.number,
        "params": best.params,
        "validation": {"mean": best.mean, "std": best.std},
        "default": {"mean": default.mean, "std": default.std} if default.state == "complete" else None,
        "changed": search.differing_defaults(best),
        "config": str(search.config_path(best.family)),
    }
    if best.family != BLEND:
        return described | {"encoder": encoder_of(best.params)}
    members = [
        {"model": part["model"], "encoder": encoder_of(part["params"]), "weight": part["weight"], "trial": name}
        for name, part in best.members.items()
    ]
    return described | {"default": None, "encoder": members[0]["encoder"], "members": members}


def _counts(trials: Sequence["Trial"]) -> dict[str, int]:
    return {state: sum(trial.state == state for trial in trials) for state in ("complete", "pruned", "failed")}
