"""The one training loop, for every family and device."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from graphs.artifacts import Artifacts
from model.families import build_network
from model.metrics import Labels, Probabilities, brier_score
from model.network import Network
from model.settings import Settings
from model.splits import Labelled, Split

__all__ = ["DivergedError", "Fit", "refit", "train"]

# A smaller gain still moves the checkpoint, but does not prolong training.
_PROGRESS = 0.002


class DivergedError(ArithmeticError):
    """The loss or the predictions stopped being finite."""


@dataclass(frozen=True)
class Fit:
    """A finished run.

    Attributes:
        network: With the weights of the best checkpoint.
        steps: The step of that checkpoint.
        cross_fitted: Probabilities for the validation texts. Each half's come from the checkpoint that
            the other half prefers, so the choice among checkpoints does not flatter them.
    """

    network: Network[Any]
    steps: int
    steps_run: int
    cross_fitted: Probabilities
    statistics: dict[str, float]


def train(artifacts: Artifacts, settings: Settings, classes: int, split: Split, device: torch.device) -> Fit:
    """Train until `patience` validations in a row bring no progress in `_error`."""
    labels, folds = split.validation.labels, (~split.second_fold, split.second_fold)
    cross_fitted = np.empty((len(labels), classes))
    fold_errors = [math.inf, math.inf]
    best_error = error_to_beat = math.inf
    waited = 0
    with _seeded(split.seed, settings, device):
        network = build_network(artifacts, settings, classes, device)
        for step in _rounds(network, settings, split.train, settings.max_steps, split.seed):
            probabilities = network.probabilities(split.validation.rows)
            if not np.isfinite(probabilities).all():
                raise DivergedError(f"the predictions are not finite after step {step}")
            for index, fold in enumerate(folds):
                if (error := _error(probabilities[fold], labels[fold], settings)) < fold_errors[index]:
                    fold_errors[index], cross_fitted[~fold] = error, probabilities[~fold]
            if (error := _error(probabilities, labels, settings)) < best_error:
                best_error, best_step, statistics = error, step, network.statistics()
                weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            error_to_beat, waited = (error - _PROGRESS, 0) if error < error_to_beat else (error_to_beat, waited + 1)
            if waited >= settings.patience:
                break
    network.load_state_dict(weights)
    network.forget()
    return Fit(network, best_step, step, cross_fitted, statistics)


def refit(
    artifacts: Artifacts,
    settings: Settings,
    classes: int,
    labelled: Labelled,
    *,
    steps: int,
    seed: int,
    device: torch.device,
) -> Network[Any]:
    """Train for a fixed number of steps, with no validation."""
    with _seeded(seed, settings, device):
        network = build_network(artifacts, settings, classes, device)
        for _ in _rounds(network, settings, labelled, steps, seed):
            pass
    network.forget()
    return network


def _rounds(network: Network[Any], settings: Settings, labelled: Labelled, steps: int, seed: int) -> Iterator[int]:
    """Train with Adam, and yield the number of steps done after every `validate_every` of them."""
    rng = np.random.default_rng(seed)
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    for done in range(0, steps, settings.validate_every):
        count = min(settings.validate_every, steps - done)
        batches = network.batches([_sample(labelled, settings.label_batch, rng) for _ in range(count)], rng)
        network.train()
        losses = []
        for batch in batches:
            optimiser.zero_grad()
            loss = network.loss(batch)
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        if not torch.stack(losses).isfinite().all():  # checked once a round, as it waits for the device
            raise DivergedError(f"the loss is not finite by step {done + count}")
        yield done + count


def _error(probabilities: Probabilities, labels: Labels, settings: Settings) -> float:
    """What checkpoints are judged by: the Brier score plus `mistake_weight` times the share of mistakes."""
    mistakes = float((probabilities.argmax(axis=1) != labels).mean())
    return brier_score(probabilities, labels) + settings.mistake_weight * mistakes


def _sample(labelled: Labelled, size: int, rng: np.random.Generator) -> Labelled:
    return labelled.take(rng.choice(len(labelled), size, replace=False)) if 0 < size < len(labelled) else labelled


@contextmanager
def _seeded(seed: int, settings: Settings, device: torch.device) -> Iterator[None]:
    """Seed torch and set its matrix precision, and leave both as they were."""
    backend: Any = torch.backends.cuda.matmul if device.type == "cuda" else torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = backend.fp32_precision
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        # On a CPU this also moves products from MKL to oneDNN, which is twice as fast on AMD processors.
        fast = "tf32" if device.type == "cuda" else "bf16"
        backend.fp32_precision = fast if settings.fast_matmul else "ieee"
        try:
            yield
        finally:
            backend.fp32_precision = before
