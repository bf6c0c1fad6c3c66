"""Ask Optuna's TPE for a family's next config."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from graphs.support import InputError
from model.settings import Settings
from tuner.selection.space import FamilySpace, Parameter

__all__ = ["Suggestion", "sample", "start_suggestion", "suggest"]

_RANDOM_TRIALS = 8
_TPE_ATTEMPTS, _RANDOM_ATTEMPTS = 4, 200


@dataclass(frozen=True)
class Suggestion:
    """A config, and its searched parameters in Optuna's terms."""

    settings: Settings
    params: dict[str, Any]
    distributions: dict[str, BaseDistribution]


def _distribution(parameter: Parameter) -> BaseDistribution:
    """A parameter's domain in Optuna's terms."""
    if parameter.choices is not None:
        return CategoricalDistribution(parameter.choices)
    if parameter.integer:
        return IntDistribution(int(parameter.low), int(parameter.high), log=parameter.log)
    return FloatDistribution(parameter.low, parameter.high, log=parameter.log)


def start_suggestion(space: FamilySpace, start: Mapping[str, Any]) -> Suggestion:
    """The default config, with those values of `start` that are searched and lie inside the space."""
    default = space.default()
    inside: dict[str, BaseDistribution] = {}

    def pick(name: str, parameter: Parameter) -> Any:
        usual = getattr(default, name, space.default_of(name))  # it may be of a view that the default does not take
        value = start[name] if name in start and start[name] in parameter else usual
        if value in parameter:  # Optuna learns only of these
            inside[name] = _distribution(parameter)
        return value

    settings = space.resolve(pick)
    inside = {name: domain for name, domain in inside.items() if hasattr(settings, name)}
    return Suggestion(settings, {name: getattr(settings, name) for name in inside}, inside)


def suggest(
    space: FamilySpace, history: Sequence[tuple[FrozenTrial, float | None]], tried: Collection[Settings], seed: int
) -> Suggestion | None:
    """A valid config that is not among `tried`, or None if the space seems to hold no other.

    `history` pairs each trial with its estimated score (higher is better), or None while it runs.
    Sampling happens in a scratch study, so that the journal gets a trial whole or not at all, and so
    that TPE sees a pruned trial's paired estimate rather than a mean over a few lucky or unlucky seeds.
    """
    # With few, noisy trials, modelling each parameter alone did as well in replays as modelling them jointly.
    tpe = TPESampler(n_startup_trials=_RANDOM_TRIALS, multivariate=False, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=tpe)
    for past, value in history:
        state = TrialState.RUNNING if value is None else TrialState.COMPLETE
        study.add_trial(create_trial(state=state, value=value, params=past.params, distributions=past.distributions))
    for attempt in range(_TPE_ATTEMPTS + _RANDOM_ATTEMPTS):
        if attempt == _TPE_ATTEMPTS:
            study.sampler = RandomSampler(seed)
        trial = study.ask()
        try:
            settings = space.resolve(partial(sample, trial))
        except InputError:  # a combination that is no model, such as every view switched off
            continue
        if settings not in tried:
            return Suggestion(settings, trial.params, trial.distributions)
    return None


def sample(trial: optuna.Trial, name: str, parameter: Parameter) -> Any:
    """Ask an Optuna trial for one parameter."""
    if parameter.choices is not None:
        return trial.suggest_categorical(name, parameter.choices)
    if parameter.integer:
        return trial.suggest_int(name, int(parameter.low), int(parameter.high), log=parameter.log)
    return trial.suggest_float(name, parameter.low, parameter.high, log=parameter.log)
