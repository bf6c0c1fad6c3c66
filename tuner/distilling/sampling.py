"""Ask Optuna's TPE for the next student, with agreement and speed as its two objectives."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from tuner.distilling.settings import StudentSettings
from tuner.store.distillations import Proposal

__all__ = ["suggest"]

_RANDOM_TRIALS = 6  # the ladder's count too
_TPE_ATTEMPTS = 4
_ATTEMPTS = 100

Space = dict[str, IntDistribution | FloatDistribution]


def suggest(depths: Mapping[str, int], earlier: Sequence[Proposal]) -> StudentSettings | None:
    """One that is not among the `earlier`, or None if there seems to be no other.

    The study is made anew from the journal, so a resumed distillation goes on as if it had never stopped.
    """
    spaces = _spaces(depths)
    choice = CategoricalDistribution(list(spaces))
    sampler = TPESampler(n_startup_trials=_RANDOM_TRIALS, multivariate=False, seed=len(earlier))
    study = optuna.create_study(directions=["maximize", "minimize"], sampler=sampler)
    tried = [StudentSettings(**student.params) for student in earlier]
    for student, settings in zip(earlier, tried, strict=True):
        study.add_trial(_as_trial(student, _branch(settings), spaces, choice))
    for attempt in range(_ATTEMPTS):
        if attempt == _TPE_ATTEMPTS:
            study.sampler = RandomSampler(len(earlier))
        settings = _sample(study.ask({"branch": choice}), spaces)
        if settings not in tried:
            return settings
    return None


def _spaces(depths: Mapping[str, int]) -> dict[str, Space]:
    """For each branch, "KIND ENCODER", its parameters. Optuna learns them apart, as their best values differ."""
    spaces: dict[str, Space] = {
        "ngrams ": {
            "width": IntDistribution(8, 128, log=True),
            "epochs": IntDistribution(2, 20, log=True),
            "learning_rate": FloatDistribution(0.003, 0.1, log=True),
        }
    }
    for encoder, depth in depths.items():
        spaces[f"words {encoder}"] = {
            "width": IntDistribution(32, 384, log=True),
            "epochs": IntDistribution(4, 30, log=True),
            "learning_rate": FloatDistribution(5e-4, 0.01, log=True),
            "vector_weight": FloatDistribution(0, 20),
        }
        spaces[f"layers {encoder}"] = {
            "layers": IntDistribution(1, depth, log=True),
            "epochs": IntDistribution(0, 4),
            "learning_rate": FloatDistribution(5e-5, 1e-3, log=True),
            "vector_weight": FloatDistribution(0, 20),
        }
    return spaces


def _branch(settings: StudentSettings) -> str:
    return f"{settings.kind} {settings.encoder or ''}"


def _sample(trial: optuna.Trial, spaces: Mapping[str, Space]) -> StudentSettings:
    branch = trial.params["branch"]
    own: dict[str, Any] = {}
    for name, domain in spaces[branch].items():
        ask: Any = trial.suggest_int if isinstance(domain, IntDistribution) else trial.suggest_float
        own[name] = ask(f"{branch}/{name}", domain.low, domain.high, log=domain.log)
    kind, _, encoder = branch.partition(" ")
    if not own["epochs"]:  # a frozen student takes neither
        own |= {"learning_rate": 0, "vector_weight": 0}
    return StudentSettings.model_validate({"kind": kind, "encoder": encoder or None, **own})


def _as_trial(student: Proposal, branch: str, spaces: Mapping[str, Space], choice: BaseDistribution) -> FrozenTrial:
    params: dict[str, Any] = {"branch": branch}
    distributions = {"branch": choice}
    for name, domain in spaces[branch].items():
        if domain.low <= student.params[name] <= domain.high:
            params[f"{branch}/{name}"] = student.params[name]
            distributions[f"{branch}/{name}"] = domain
    if student.result is None:
        return create_trial(state=TrialState.RUNNING, params=params, distributions=distributions)
    values = [student.result["agreement"], math.log(student.result["ms"])]
    return create_trial(values=values, params=params, distributions=distributions)
