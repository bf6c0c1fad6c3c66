"""The one training loop, for every family that is trained by gradients, on any device."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from graphs.views.unseen import Unseen
from model.metrics import Labels, Probabilities, brier_score
from model.nn.network import Network
from model.settings import NetworkSettings
from model.task import Fit, Labelled, Rows, Task, Weights

__all__ = ["DivergedError", "build", "predict", "predictor", "refit", "train"]

# A smaller gain still moves the checkpoint, but does not prolong training.
_PROGRESS = 0.002


class DivergedError(ArithmeticError):
    """The loss or the predictions stopped being finite."""


def build(kind: type, task: Task, settings: NetworkSettings) -> Network[Any]:
    """A network with fresh weights, on the task's device."""
    network: Network[Any] = kind(task.artifacts, settings, task.classes, torch.device(task.device))
    return network.to(task.device)


def train(
    kind: type, task: Task, settings: NetworkSettings, validation: Labelled, second_fold: NDArray[np.bool_]
) -> Fit:
    """Train until `patience` validations in a row bring no progress in `_error`, and keep the best checkpoint.

    Each half of validation is predicted at the checkpoint that the other half prefers.
    """
    labels, folds = validation.labels, (~second_fold, second_fold)
    cross_fitted = np.empty((len(labels), task.classes))
    fold_errors = [math.inf, math.inf]
    best_error = error_to_beat = math.inf
    waited = 0
    with _seeded(task, settings):
        network = build(kind, task, settings)
        for step in _rounds(network, settings, task.train, settings.max_steps, task.seed):
            probabilities = network.probabilities(validation.rows)
            if not np.isfinite(probabilities).all():
                raise DivergedError(f"the predictions are not finite after step {step}")
            for index, fold in enumerate(folds):
                if (error := _error(probabilities[fold], labels[fold], settings)) < fold_errors[index]:
                    fold_errors[index], cross_fitted[~fold] = error, probabilities[~fold]
            if (error := _error(probabilities, labels, settings)) < best_error:
                best_error, best_step, statistics = error, step, network.statistics()
                state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            error_to_beat, waited = (error - _PROGRESS, 0) if error < error_to_beat else (error_to_beat, waited + 1)
            if waited >= settings.patience:
                break
    return Fit(_as_arrays(state), cross_fitted, best_step, step, statistics)


def refit(kind: type, task: Task, settings: NetworkSettings) -> Weights:
    """Train for the task's number of steps, with no validation."""
    with _seeded(task, settings):
        network = build(kind, task, settings)
        for _ in _rounds(network, settings, task.train, task.steps, task.seed):
            pass
    return _as_arrays(network.state_dict())


def predict(kind: type, task: Task, settings: NetworkSettings, weights: Weights, rows: Rows) -> Probabilities:
    """The probabilities of a network with these weights. [rows, classes]"""
    return _restored(kind, task, settings, weights).probabilities(rows)


def predictor(
    kind: type, task: Task, settings: NetworkSettings, weights: Weights
) -> Callable[[Unseen], Probabilities] | None:
    """`Network.scorer` as probabilities, if the network has one."""
    with torch.no_grad():
        scorer = _restored(kind, task, settings, weights).requires_grad_(False).eval().scorer()
    return scorer and (lambda unseen: scorer(unseen).double().softmax(dim=1).numpy())


def _restored(kind: type, task: Task, settings: NetworkSettings, weights: Weights) -> Network[Any]:
    with torch.random.fork_rng([]):  # fresh weights would use up the caller's random numbers
        network = build(kind, task, settings)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def _as_arrays(state: Mapping[str, torch.Tensor]) -> Weights:
    return {name: tensor.cpu().numpy() for name, tensor in state.items()}


def _rounds(
    network: Network[Any], settings: NetworkSettings, labelled: Labelled, steps: int, seed: int
) -> Iterator[int]:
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


def _error(probabilities: Probabilities, labels: Labels, settings: NetworkSettings) -> float:
    """What checkpoints are judged by: the Brier score plus `mistake_weight` times the share of mistakes."""
    mistakes = float((probabilities.argmax(axis=1) != labels).mean())
    return brier_score(probabilities, labels) + settings.mistake_weight * mistakes


def _sample(labelled: Labelled, size: int, rng: np.random.Generator) -> Labelled:
    return labelled.take(rng.choice(len(labelled), size, replace=False)) if 0 < size < len(labelled) else labelled


@contextmanager
def _seeded(task: Task, settings: NetworkSettings) -> Iterator[None]:
    """Seed torch and set its matrix precision, and leave both as they were."""
    device = torch.device(task.device)
    backend: Any = torch.backends.cuda.matmul if device.type == "cuda" else torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = backend.fp32_precision
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(task.seed)
        # On a CPU this also moves products from MKL to oneDNN, which is twice as fast on AMD processors.
        fast = "tf32" if device.type == "cuda" else "bf16"
        backend.fp32_precision = fast if settings.fast_matmul else "ieee"
        try:
            yield
        finally:
            backend.fp32_precision = before
