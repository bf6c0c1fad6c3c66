"""Several seeds of one config as one network, whose every tensor has a leading axis of seeds.

The network is the family's own, mapped over that axis by `torch.vmap`. A round neither reads from the device nor
writes to it, and its shapes are fixed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor, nn

from model.capture import Step, checked, record_cuda_graph
from model.checkpoints import Checkpoints, padded
from model.nn.draws import STEP, Draws, first_counter
from model.nn.layers import Dropout
from model.nn.network import Network
from model.nn.sparse import as_tensor
from model.settings import NetworkSettings
from model.task import DivergedError, Fit, Labelled, Split, Task
from model.training import adam, build, rounds, seeded

__all__ = ["Pack", "step_shape"]


def step_shape(split: Split, settings: NetworkSettings) -> int:
    """Seeds can share a pack if this is the same: their number of training texts, or 0 if a step samples them."""
    return 0 if 0 < settings.label_batch < len(split.train) else len(split.train)


class _Caller(nn.Module):
    """`functional_call` lends tensors to a module only while its `forward` runs."""

    def __init__(self, network: Network[Any]) -> None:
        super().__init__()
        self.network = network

    def forward(self, function: Callable[..., Tensor], *arguments: Tensor) -> Tensor:
        return function(*arguments)


class Pack:
    """Each seed has its own split, first weights, random numbers, batch statistics, checkpoint and early stopping.

    Attributes:
        state: The weights and buffers. [seeds, ...]
    """

    def __init__(self, kind: type, task: Task, settings: NetworkSettings, splits: Sequence[Split]) -> None:
        self._task = task
        self._settings = settings
        self._networks = []
        device = torch.device(task.device)
        self._on_cuda = device.type == "cuda"
        for split in splits:
            with seeded(replace(task, seed=split.seed), settings):
                self._networks.append(build(kind, replace(task, train=split.train), settings))
        self.state = self._stack()
        weights = [tensor for tensor in self.state.values() if tensor.requires_grad]
        self._optimiser = adam(weights, settings, self._on_cuda)
        self.checkpoints = Checkpoints(self.state, splits, task.classes, settings)
        self._samples_labels = not step_shape(splits[0], settings)
        self._counters = torch.tensor([first_counter(split.seed) for split in splits], device=device)
        self._train = (
            padded([split.train.rows for split in splits], device),
            padded([split.train.labels for split in splits], device),
            torch.tensor([len(split.train) for split in splits], device=device),
        )
        self._validation = padded([split.validation.rows for split in splits], device)
        self._labelled = [as_tensor(split.pool.rows, device) for split in splits]

    def train(self, record: Callable[[Step], Step] | None = None) -> list[Fit | DivergedError]:
        """Until the last seed stops. On CUDA the step is recorded as a graph, unless `record` does it another way."""
        step: Step = self.step
        with seeded(self._task, self._settings):
            reason = None
            if record or self._on_cuda:
                self.refresh(0)
                step, reason = checked(step, record or record_cuda_graph, self._mutable_tensors())
            for steps in rounds(self._settings.max_steps, self._settings):
                self.round(steps, step)
                if not self.checkpoints.running.any():  # the one value that is read back
                    break
        for name, tensor in self.state.items():
            tensor.detach().copy_(self.checkpoints.best[name])
        notice = reason and f"Steps run on plain kernels, which is slower, as a CUDA graph failed its check: {reason}"
        saved = self._networks[0].state_dict()
        fits = [self.checkpoints.fit(at, saved, network.statistics()) for at, network in enumerate(self._networks)]
        return [replace(fit, notice=notice) if isinstance(fit, Fit) else fit for fit in fits]

    def round(self, steps: range, step: Step) -> Tensor:
        """Train and validate. Returns the losses. [steps, seeds]"""
        self.refresh(steps.start)
        losses = torch.stack([step() for _ in steps])
        with torch.no_grad():
            scores = self._for_each_seed(self._networks[0].eval().scores, self._validation)
        self.checkpoints.update(steps.stop, losses, scores.double().softmax(dim=2))
        return losses

    def refresh(self, done: int) -> None:
        """Refresh the networks one by one: each fills the device, and together they would exhaust its memory."""
        for network, rows in zip(self._networks, self._labelled, strict=True):
            network.refresh(rows, done)

    def step(self) -> Tensor:
        """One step of every seed. Their gradients stay apart, so one that diverges leaves the others alone."""
        self._optimiser.zero_grad()
        losses = self.losses()
        losses.sum().backward()
        self._optimiser.step()
        self._counters.add_(STEP)
        return losses.detach()

    def losses(self) -> Tensor:
        """Each seed's loss in the next step. [seeds]"""
        return self._for_each_seed(self._loss, self._counters, *self._train)

    def _loss(self, counter: Tensor, rows: Any, labels: Any, count: Tensor) -> Tensor:
        network = self._networks[0].train()
        draws = Draws(counter)
        for layer in network.modules():
            if isinstance(layer, Dropout):
                layer.draws = draws
        if self._samples_labels:
            places = draws.choice(len(rows), self._settings.label_batch, replace=False, below=count)
            rows, labels = rows[places], labels[places]
        return network.loss(network.batches([Labelled(rows, labels)], draws)[0])

    def _for_each_seed(self, function: Callable[..., Tensor], *arguments: Tensor) -> Tensor:
        caller = _Caller(self._networks[0])
        state = {f"network.{name}": each for name, each in self.state.items()}
        mapped = torch.vmap(lambda own, *parts: torch.func.functional_call(caller, own, (function, *parts)))
        return cast(Tensor, mapped(state, *arguments))

    def _stack(self) -> dict[str, Tensor]:
        """Stack the networks' tensors. Each network then holds a view of its slice, and so stays up to date."""
        parameters, buffers = torch.func.stack_module_state(self._networks)
        state: dict[str, Tensor] = parameters | buffers
        for place, network in enumerate(self._networks):
            for name, tensor in (*network.named_parameters(), *network.named_buffers()):
                tensor.data = state[name].detach()[place]
        return state

    def _mutable_tensors(self) -> list[Tensor]:
        """All that a step changes. Adam makes its own tensors in its first step, so one is taken and undone."""
        parts = [tensor.detach() for tensor in (*self.state.values(), self._counters)]
        before = [tensor.clone() for tensor in parts]
        self.step()
        moments = [tensor.zero_() for own in self._optimiser.state.values() for tensor in own.values()]
        return [tensor.copy_(saved) for tensor, saved in zip(parts, before, strict=True)] + moments
