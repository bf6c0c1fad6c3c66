"""Divide a config's seeds into packs that fit in memory, and train them."""

import math
from collections.abc import Sequence

import torch

from graphs.support.process import is_out_of_memory, release_gpu_memory
from model.pack import Pack, step_shape
from model.settings import NetworkSettings
from model.task import DivergedError, Fit, Split, Task
from model.training import build, seeded

__all__ = ["can_pack", "seed_bytes", "train_in_packs"]

_WEIGHT_COPIES = 8  # with the gradient, Adam's two moments and the checkpoint, and again while a step is checked
_STEP_COPIES = 3  # what the backward pass is given, what it makes, and validation beside a recorded step


def can_pack(kind: type, task: Task, settings: NetworkSettings) -> bool:
    """Whether this config's network can train in a pack on these texts."""
    with seeded(task, settings):
        return build(kind, task, settings).packs


def train_in_packs(
    kind: type, task: Task, settings: NetworkSettings, splits: Sequence[Split]
) -> list[Fit | DivergedError]:
    """Each seed's fit, or its error. A pack that runs out of memory is halved."""
    size = max(1, task.memory // seed_bytes(kind, task, settings, splits[0])) if len(splits) > 1 else 1
    fits: dict[int, Fit | DivergedError] = {}
    while waiting := [place for place in range(len(splits)) if place not in fits]:
        alike = [at for at in waiting if step_shape(splits[at], settings) == step_shape(splits[waiting[0]], settings)]
        chosen = alike[: math.ceil(len(alike) / math.ceil(len(alike) / size))]  # packs of about equal size
        try:
            fits.update(zip(chosen, Pack(kind, task, settings, [splits[at] for at in chosen]).train(), strict=True))
            continue
        except RuntimeError as error:
            if len(chosen) == 1 or not is_out_of_memory(error):
                raise
        size = math.ceil(len(chosen) / 2)
        release_gpu_memory()  # only outside the handler has the traceback let go of the pack
    return [fits[place] for place in range(len(splits))]


def seed_bytes(kind: type, task: Task, settings: NetworkSettings, split: Split) -> int:
    """About what one more seed costs, from its weights and from what one of its steps keeps for the gradients."""
    pack = Pack(kind, task, settings, [split])
    kept: dict[int, int] = {}

    def count(tensor: torch.Tensor) -> torch.Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        pack.losses()
    return _WEIGHT_COPIES * sum(tensor.nbytes for tensor in pack.state.values()) + _STEP_COPIES * sum(kept.values())
