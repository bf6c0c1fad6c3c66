"""A family's network itself, for the measurements and tests that look inside one."""

from dataclasses import dataclass
from typing import Any

import torch

from graphs.views.artifacts import Artifacts
from model import training
from model.family import NetworkFamily
from model.nn.network import Network
from model.registry import loaded_families
from model.settings import Settings
from model.task import Fit, Labelled, Split, Task, Weights

__all__ = ["Run", "build_network", "family_of", "network_families", "refit", "train"]


@dataclass(frozen=True)
class Run:
    """A seed's result, and the network with its weights."""

    fit: Fit
    network: Network[Any]


def network_families() -> dict[str, NetworkFamily[Any]]:
    """Those that are trained by gradients, by name."""
    return {name: each for name, each in loaded_families().items() if isinstance(each, NetworkFamily)}


def family_of(settings: Settings) -> NetworkFamily[Any]:
    """The family that has settings of this class."""
    return next(each for each in network_families().values() if isinstance(settings, each.settings))


def build_network(artifacts: Artifacts, settings: Any, classes: int, weights: Weights | None = None) -> Network[Any]:
    """On the CPU, with these weights or with fresh ones."""
    network = training.build(family_of(settings).network(settings), Task(artifacts, classes), settings)
    if weights:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def train(artifacts: Artifacts, settings: Settings, classes: int, split: Split) -> Run:
    """One seed, as a worker runs it."""
    task = Task(artifacts, classes, split.train, split.seed)
    fit = family_of(settings).validate(task, settings, split.validation, split.second_fold)
    with torch.random.fork_rng([]):
        return Run(fit, build_network(artifacts, settings, classes, fit.weights))


def refit(
    artifacts: Artifacts, settings: Settings, classes: int, labelled: Labelled, *, steps: int, seed: int
) -> Network[Any]:
    """Train for a fixed number of steps, as `final --save` does."""
    weights = family_of(settings).fit(Task(artifacts, classes, labelled, seed, steps), settings)
    return build_network(artifacts, settings, classes, weights)
