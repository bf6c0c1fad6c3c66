"""Train one seed of any family that is trained by gradients, with batches from the host."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from graphs.support.clock import check_time
from graphs.views.artifacts import Unseen
from model.checkpoints import Checkpoints
from model.metrics import Probabilities
from model.nn.network import Network
from model.settings import NetworkSettings
from model.task import DivergedError, Fit, Labelled, Rows, Split, Task, Weights

__all__ = ["DivergedError", "adam", "build", "predict", "predictor", "refit", "rounds", "seeded", "train"]


def build(kind: type, task: Task, settings: NetworkSettings) -> Network[Any]:
    """A network with fresh weights, on the task's device."""
    network: Network[Any] = kind(task.artifacts, settings, task.classes, torch.device(task.device))
    log_counts = np.log(np.bincount(task.train.labels, minlength=task.classes).clip(min=1))
    head_starts = torch.tensor(settings.balance * (log_counts - log_counts.max()), dtype=torch.float32)
    network.register_buffer("head_starts", head_starts, persistent=False)
    return network.to(task.device)


def train(
    kind: type, task: Task, settings: NetworkSettings, validation: Labelled, second_fold: NDArray[np.bool_]
) -> Fit:
    """Train until `patience` validations in a row bring no progress, and keep the best checkpoint."""
    with seeded(task, settings):
        network, statistics = build(kind, task, settings), {}
        state = {name: tensor[None] for name, tensor in network.state_dict().items()}
        checkpoints = Checkpoints(
            state, [Split(task.seed, task.train, validation, second_fold)], task.classes, settings
        )
        for step, losses in _trained(network, settings, task.train, settings.max_steps, task.seed):
            probabilities = torch.from_numpy(network.probabilities(validation.rows)).to(task.device)
            checkpoints.update(step, losses[:, None], probabilities[None])
            if checkpoints.steps == step:
                statistics = network.statistics()
            if not checkpoints.running:
                break
    if isinstance(fit := checkpoints.fit(0, state, statistics), DivergedError):
        raise fit
    return fit


def refit(kind: type, task: Task, settings: NetworkSettings) -> Weights:
    """Train for the task's number of steps, with no validation."""
    with seeded(task, settings):
        network = build(kind, task, settings)
        for step, losses in _trained(network, settings, task.train, task.steps, task.seed):
            if not losses.isfinite().all():
                raise DivergedError(f"the loss is not finite by step {step}")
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


def adam(parameters: Iterable[torch.Tensor], settings: NetworkSettings, capturable: bool = False) -> torch.optim.Adam:
    """It treats each number alone, so one serves all seeds of a pack."""
    decay = settings.weight_decay
    return torch.optim.Adam(parameters, settings.learning_rate, weight_decay=decay, fused=True, capturable=capturable)


def rounds(steps: int, settings: NetworkSettings) -> Iterator[range]:
    """The steps from one validation to the next."""
    return (range(steps)[done : done + settings.validate_every] for done in range(0, steps, settings.validate_every))


def _trained(
    network: Network[Any], settings: NetworkSettings, labelled: Labelled, steps: int, seed: int
) -> Iterator[tuple[int, torch.Tensor]]:
    """After each round, yield the number of steps done, and the round's losses."""
    rng, optimiser = np.random.default_rng(seed), adam(network.parameters(), settings)
    for own in rounds(steps, settings):
        check_time()
        batches = network.batches([_sample(labelled, settings.label_batch, rng) for _ in own], rng)
        network.train()
        losses = []
        for batch in batches:
            optimiser.zero_grad()
            loss = network.loss(batch)
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        yield own.stop, torch.stack(losses)


def _sample(labelled: Labelled, size: int, rng: np.random.Generator) -> Labelled:
    return labelled.take(rng.choice(len(labelled), size, replace=False)) if 0 < size < len(labelled) else labelled


@contextmanager
def seeded(task: Task, settings: NetworkSettings) -> Iterator[None]:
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
