"""Choose the starts and the weights whose blend has the least log loss over the sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from benchmarks.portfolio.predictions import GRID, Draw
from model.blending import Panel, choose_weights, mix

__all__ = ["Weights", "accuracy", "learn"]

_STARTS = 3
_PULL = 0.001  # towards equal weights, as eight sets are few
_STEPS = 15


@dataclass(frozen=True)
class Weights:
    """Of each encoder, and of each config of the grid."""

    encoders: NDArray[np.float64]
    configs: NDArray[np.float64]


def learn(sets: Mapping[str, Sequence[Draw]], of_fit: int) -> Weights:
    """The first `of_fit` encoders decide the starts. Each other one then gets its weight beside them."""
    logs = [
        torch.tensor(np.concatenate([each.scored for each in draws], axis=2)).clamp(1e-6).log()
        for draws in sets.values()
    ]
    labels = [torch.tensor(np.concatenate([each.scored_labels for each in draws])) for draws in sets.values()]
    small = [each[:of_fit].flatten(0, 1) for each in logs]

    def outer(logits: Tensor) -> Tensor:
        return logits[:of_fit, None] + logits[of_fit:]

    by_config = _best_logits(small, labels, of_fit + len(GRID), outer)[of_fit:]
    # One start stays unsmoothed, for corpora that are too small to smooth.
    unsmoothed = max((at for at, params in enumerate(GRID) if not params["text_smoothing"]), key=by_config.__getitem__)
    others = [at for at in by_config.argsort(descending=True).tolist() if GRID[at]["text_smoothing"]]
    starts = [unsmoothed, *others[: _STARTS - 1]]
    logits = _best_logits([each[:of_fit, starts].flatten(0, 1) for each in logs], labels, of_fit + _STARTS, outer)
    encoders, by_start = logits[:of_fit], logits[of_fit:]
    for further in range(of_fit, len(logs[0])):
        stacks = [each[[*range(of_fit), further]][:, starts].flatten(0, 1) for each in logs]
        own = _best_logits(stacks, labels, 1, lambda own: torch.cat([logits[:of_fit], own])[:, None] + by_start)
        encoders = torch.cat([encoders, own])
    configs = np.zeros(len(GRID))
    configs[starts] = by_start.softmax(0).numpy()
    return Weights((encoders.exp() / encoders[:of_fit].exp().sum()).double().numpy(), configs)


def accuracy(draws: Sequence[Draw], weights: Weights) -> float:
    """That of the blend which each draw's own labels choose, starting from these weights."""
    prior = np.outer(weights.encoders, weights.configs)
    used = np.nonzero(prior)
    scores = []
    for each in draws:
        chosen = choose_weights(
            Panel(each.left_out[used], prior[used], each.train_labels, np.arange(len(each.train_labels)))
        )
        answers = mix(list(each.scored[used][chosen.members]), chosen.weights, 1.0)
        scores.append((answers.argmax(axis=1) == each.scored_labels).mean())
    return float(np.mean(scores))


def _best_logits(
    logs: Sequence[Tensor], labels: Sequence[Tensor], size: int, spread: Callable[[Tensor], Tensor]
) -> Tensor:
    """`spread` turns them into a logit for each candidate. Each set has its own sharpness, and counts alike."""
    logits = torch.zeros(size, requires_grad=True)
    sharpness = torch.ones(len(logs), requires_grad=True)
    optimiser = torch.optim.LBFGS([logits, sharpness], max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        weights = spread(logits).flatten().softmax(0)
        losses = [
            torch.nn.functional.cross_entropy(factor * torch.tensordot(weights, each, 1), truth).log()
            for factor, each, truth in zip(sharpness, logs, labels, strict=True)
        ]
        total = torch.stack(losses).mean() + _PULL * logits.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return logits.detach()
