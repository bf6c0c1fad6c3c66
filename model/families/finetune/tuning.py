"""Draw the texts of each class together, and give a text to the class whose mean is then nearest.

The loss is the supervised contrastive one of Khosla et al. (2020). It uses every pair of a batch, so it needs far
fewer passes through the encoder than training on pairs one by one.
"""

import math
import threading
from collections.abc import Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from sentence_transformers.util import batch_to_device
from torch import Tensor

from graphs.resources.encoding import encode_with
from graphs.resources.preparing import prepare
from graphs.resources.pretrained import load_encoder, model_identity
from graphs.support.process import allowing_gpu
from model.families.finetune.frozen import freeze, remember
from model.families.finetune.parameters import FinetuneSettings
from model.metrics import Labels, Probabilities
from model.nn.layers import unit
from model.task import DivergedError, Rows, Task, Weights

__all__ = ["Tuned", "tune"]

_TEMPERATURE = 0.2
_SHARPNESS = 5.0  # only a start: a blend and a saved classifier both calibrate on validation texts
_MOST_TOKENS = 128
_MEANS = "class_means"


class Tuned:
    """A copy of the encoder, with these weights if there are any."""

    def __init__(self, task: Task, settings: FinetuneSettings, weights: Weights) -> None:
        with allowing_gpu(task.device != "cpu"):
            self._encoder = deepcopy(load_encoder(task.artifacts.text.params.pinned_encoder))
        if _MOST_TOKENS < (self._encoder.max_seq_length or 0) < math.inf:  # static embeddings have no limit to set
            self._encoder.max_seq_length = _MOST_TOKENS
        self._prompt = settings.encoder_prompt
        self._lock = threading.Lock()  # a tokenizer serves one thread
        self._centre = torch.tensor(task.artifacts.text.centre, device=task.device)
        self._view = task.artifacts.text
        self.means = weights.get(_MEANS)
        # Few labels meet few words, and their table is half of a small encoder. Some have nothing else to train.
        tables = [layer for layer in self._encoder.modules() if isinstance(layer, torch.nn.Embedding)]
        has_layers = len(list(self._encoder.parameters())) > len(tables)
        for table in tables:
            table.requires_grad_(not has_layers)
        freeze(self._encoder, settings.tuned_layers)
        self.learnt: dict[str, Tensor] = {n: each for n, each in self._encoder.named_parameters() if each.requires_grad}
        for name in self.learnt if weights else ():
            self.learnt[name].detach().copy_(torch.tensor(weights[name]))
        if len(task.train):  # a saved classifier seldom meets a text twice
            remember(self._encoder, model_identity(self._view.params.pinned_encoder), settings.tuned_layers)

    def in_training(self, texts: Sequence[str]) -> Tensor:
        """Centred unit vectors, with dropout and gradients. As `encode` does, it heeds the model's own settings."""
        encoder = self._encoder.train()
        default_prompt = encoder.prompts.get(encoder.default_prompt_name)
        inputs = encoder.preprocess([self._any_part(text) for text in texts], prompt=default_prompt)
        vectors = encoder(batch_to_device(inputs, self._centre.device))["sentence_embedding"]
        return unit(unit(vectors[:, : encoder.truncate_dim]) - self._centre)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Centred unit vectors on the CPU, without dropout or gradients."""
        with self._lock:
            encode = partial(encode_with, self._encoder, prompt=self._prompt, whole=bool(self._view.whole))
            vectors = self._view.pooled(texts, encode)
        return unit(torch.from_numpy(vectors) - self._centre.cpu())

    def probabilities(self, texts: Sequence[str]) -> Probabilities:
        """[texts, classes]"""
        return (_SHARPNESS * self.vectors(texts) @ torch.tensor(self.means).T).double().softmax(dim=1).numpy()

    def _any_part(self, text: str) -> str:
        """A step takes one part of a long text, so that its memory stays the same."""
        parts = prepare(self._encoder, text, self._prompt, bool(self._view.whole))
        return parts[int(torch.randint(len(parts), ()))] if len(parts) > 1 else parts[0]


def tune(task: Task, settings: FinetuneSettings, texts: Sequence[str]) -> Weights:
    """Train on the task's labels, whose `texts` these are. The rate rises briefly, and then falls to nothing."""
    tuned = Tuned(task, settings, {})
    if settings.tuned_layers:
        tuned.vectors(texts)  # fills the frozen layers' memory, in batches of like lengths and without dropout
    rng = np.random.default_rng(task.seed)
    steps = settings.encoder_steps
    optimiser = torch.optim.AdamW(tuned.learnt.values(), settings.encoder_rate, fused=True)
    rate = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(10 * (step + 1), steps - step) / steps)
    with torch.random.fork_rng([] if task.device == "cpu" else [task.device]):
        torch.manual_seed(task.seed)
        for step in range(1, steps + 1):
            places = _batch(task.train.labels, settings.encoder_batch, rng)
            vectors = tuned.in_training([texts[place] for place in places])
            loss = _contrast(vectors, torch.tensor(task.train.labels[places], device=task.device))
            if not loss.isfinite():
                raise DivergedError(f"the loss is not finite by step {step}")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rate.step()
    vectors = tuned.vectors(texts)
    sums = vectors.new_zeros(task.classes, vectors.shape[1]).index_add_(0, torch.tensor(task.train.labels), vectors)
    return {name: each.detach().cpu().numpy() for name, each in tuned.learnt.items()} | {_MEANS: unit(sums).numpy()}


def _batch(labels: Labels, size: int, rng: np.random.Generator) -> Rows:
    """As many texts from each of some classes, and at least two, so that each has another to be drawn to."""
    classes = rng.permutation(np.unique(labels))[: max(2, size // 4)]
    own = [rng.permutation(np.flatnonzero(labels == label)) for label in classes]
    return np.concatenate([np.resize(rows, max(2, min(len(rows), size // len(classes)))) for rows in own])


def _contrast(vectors: Tensor, labels: Tensor) -> Tensor:
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    shares = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself, -1e9).log_softmax(dim=1)
    alike = (labels[:, None] == labels) & ~itself
    return -((shares * alike).sum(dim=1) / alike.sum(dim=1)).mean()
