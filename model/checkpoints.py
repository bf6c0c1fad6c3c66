"""Each seed's best checkpoint, cross-fitted predictions and early stopping, kept on the device."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from model.settings import NetworkSettings
from model.task import DivergedError, Fit, Split

__all__ = ["Checkpoints", "padded"]

# A smaller gain still moves the checkpoint, but does not prolong training.
_PROGRESS = 0.002
_FAILURES = {1: "the loss is not finite by step", 2: "the predictions are not finite after step"}


def padded(arrays: Sequence[NDArray[Any]], device: torch.device, mode: Any = "edge") -> Tensor:
    """One array for each seed, at the length of the longest. [seeds, length]"""
    length = max(map(len, arrays))
    return torch.from_numpy(np.stack([np.pad(each, (0, length - len(each)), mode) for each in arrays])).to(device)


def _text_weights(labels: NDArray[np.int64], balance: float) -> NDArray[np.float64]:
    """Without these, an early checkpoint that always says the common class is hard to beat."""
    sizes = np.bincount(labels)[labels]
    return np.asarray((sizes.max() / sizes) ** balance)


class Checkpoints:
    """Judges by the Brier score plus `mistake_weight` times the share of mistakes.

    On few texts that score is smoother than accuracy and, unlike the log loss, is not ruled by one confident mistake.
    Each half of validation is predicted at the checkpoint that the other half prefers, since the best of many
    checkpoints on all of it would favour jittery configs. Only the moment of stopping depends on both halves.

    Attributes:
        running: Whether each seed has yet to stop or diverge. After that, nothing changes for it.
        best: Each seed's `state` at its best step.
    """

    def __init__(
        self, state: Mapping[str, Tensor], splits: Sequence[Split], classes: int, settings: NetworkSettings
    ) -> None:
        """`state` holds the tensors that training changes in place, with a leading axis of seeds."""
        self._state = state
        self._splits = splits
        self._settings = settings
        seeds = len(splits)
        device = next(iter(state.values())).device
        self._labels = padded([split.validation.labels for split in splits], device)
        first = padded([~split.second_fold for split in splits], device, "constant")
        second = padded([split.second_fold for split in splits], device, "constant")
        self._masks = torch.stack([first | second, first, second], dim=1)
        weights = [_text_weights(split.validation.labels, settings.balance) for split in splits]
        self._weights = self._masks * padded(weights, device)[:, None]
        self._best_errors = torch.full((seeds, 3), math.inf, dtype=torch.float64, device=device)
        self._to_beat = self._best_errors[:, 0]
        self._cross_fitted = self._best_errors.new_zeros(*self._labels.shape, classes)
        self.steps = self._steps_run = self._stale_rounds = self._failure = self._labels.new_zeros(seeds)
        self.running = torch.ones(seeds, dtype=torch.bool, device=device)
        self.best = {name: tensor.detach().clone() for name, tensor in state.items()}

    @torch.no_grad()
    def update(self, step: int, losses: Tensor, probabilities: Tensor) -> None:
        """Take in a round's `losses` [steps, seeds] and the validation `probabilities` [seeds, texts, classes]."""
        failure = torch.where(losses.isfinite().all(dim=0), 2 * ~probabilities.isfinite().flatten(1).all(dim=1), 1)
        self._failure = torch.where(self.running, failure, self._failure)
        self._steps_run = torch.where(self.running, step, self._steps_run)
        self.running = self.running & (failure == 0)

        errors = self._errors(probabilities)
        better = self.running[:, None] & (errors < self._best_errors)
        self._best_errors = torch.where(better, errors, self._best_errors)
        taken = (better[:, 1:, None] & self._masks[:, 1:].flip(1)).any(dim=1)
        self._cross_fitted = torch.where(taken[:, :, None], probabilities, self._cross_fitted)
        self.steps = torch.where(better[:, 0], step, self.steps)
        for name, tensor in self._state.items():
            chosen = better[:, 0].view(-1, *[1] * (tensor.dim() - 1))
            torch.where(chosen, tensor, self.best[name], out=self.best[name])

        progress = errors[:, 0] < self._to_beat
        self._to_beat = torch.where(progress, errors[:, 0] - _PROGRESS, self._to_beat)
        self._stale_rounds = torch.where(progress, 0, self._stale_rounds + 1)
        self.running = self.running & (self._stale_rounds < self._settings.patience)

    def fit(self, seed: int, saved: Collection[str], statistics: Mapping[str, float]) -> Fit | DivergedError:
        """The fit, or the error, of the seed at this index. Its weights are the `saved` part of the state."""
        if failure := int(self._failure[seed]):
            return DivergedError(f"{_FAILURES[failure]} {int(self._steps_run[seed])}")
        weights = {name: self.best[name][seed].cpu().numpy() for name in saved}
        cross_fitted = self._cross_fitted[seed, : len(self._splits[seed].validation)].cpu().numpy()
        return Fit(weights, cross_fitted, int(self.steps[seed]), int(self._steps_run[seed]), statistics)

    def _errors(self, probabilities: Tensor) -> Tensor:
        """On all of validation, and on each half. [seeds, 3]"""
        brier = probabilities.square().sum(dim=2) - 2 * probabilities.gather(2, self._labels[:, :, None])[:, :, 0] + 1
        mistakes = (probabilities.argmax(dim=2) != self._labels).double()
        errors = brier + self._settings.mistake_weight * mistakes
        return (errors[:, None] * self._weights).sum(dim=2) / self._weights.sum(dim=2)
