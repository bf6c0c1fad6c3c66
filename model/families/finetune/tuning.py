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

from graphs.resources.batching import batches_by_tokens, in_text_order
from graphs.resources.encoding import encode_with, reduced_precision
from graphs.resources.layers import transformer_of
from graphs.resources.preparing import prepare
from graphs.resources.pretrained import load_encoder, model_identity
from graphs.support.process import allowing_gpu
from graphs.views.artifacts import RAW
from model.families.finetune.frozen import freeze, remember
from model.families.finetune.parameters import FinetuneSettings
from model.metrics import Labels, Probabilities
from model.nn.layers import unit
from model.task import DivergedError, Labelled, Rows, Task, Weights

__all__ = ["Tuned", "tune"]

_TEMPERATURE = 0.2
_SHARPNESS = 5.0  # only a start: a blend and a saved classifier both calibrate on validation texts
_MOST_TOKENS = 128
_GROUP = 12  # texts of like lengths in one pass
_LEAST_PER_CLASS = 20  # for a steady mean
_MEANS = "class_means"


class Tuned:
    """A copy of the encoder, with these weights if there are any. `recurring` texts are those it will train on."""

    def __init__(self, task: Task, settings: FinetuneSettings, weights: Weights, recurring: Sequence[str] = ()) -> None:
        with allowing_gpu(task.device != "cpu"):
            self._encoder = deepcopy(load_encoder(task.artifacts.text.params.pinned_encoder))
        # The card points back at its model. That cycle would keep each seed's copy until Python's rare full collection.
        self._encoder.model_card_data.model = None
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
        # A saved classifier seldom meets a text twice. Rounded states would make a seed depend on those before it.
        if len(task.train) and not torch.is_autocast_enabled("cpu"):
            name = model_identity(self._view.params.pinned_encoder)
            fill = partial(self.vectors, recurring) if recurring else None
            remember(self._encoder, name, settings.tuned_layers, fill)

    def in_training(self, texts: Sequence[str]) -> Tensor:
        """Centred unit vectors, with dropout and gradients."""
        parts = [self._any_part(text) for text in texts]
        # Most of a random batch is padding, which a CPU pays for in full. A GPU pays for each pass.
        is_grouped = self._centre.is_cpu and transformer_of(self._encoder)
        groups = batches_by_tokens(self._encoder, parts, _GROUP if is_grouped else len(parts))
        vectors = torch.cat([self._forward([parts[place] for place in group]) for group in groups])
        return unit(unit(vectors[in_text_order(groups)].float()) - self._centre)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Centred unit vectors on the CPU, without dropout or gradients."""
        with self._lock:
            encode = partial(encode_with, self._encoder, prompt=self._prompt, whole=bool(self._view.whole))
            vectors = self._view.pooled(texts, encode)
        return unit(torch.from_numpy(vectors) - self._centre.cpu())

    def probabilities(self, texts: Sequence[str]) -> Probabilities:
        """[texts, classes]"""
        cosines = self.vectors(texts).double() @ torch.tensor(self.means).double().T
        return (_SHARPNESS * cosines).softmax(dim=1).numpy()

    def _forward(self, parts: list[str]) -> Tensor:
        """As `encode` does, it heeds the model's own settings."""
        encoder = self._encoder.train()
        inputs = encoder.preprocess(parts, prompt=encoder.prompts.get(encoder.default_prompt_name))
        vectors: Tensor = encoder(batch_to_device(inputs, self._centre.device))["sentence_embedding"]
        return vectors[:, : encoder.truncate_dim]

    def _any_part(self, text: str) -> str:
        """A step takes one part of a long text, so that its memory stays the same."""
        parts = prepare(self._encoder, text, self._prompt, bool(self._view.whole))
        return parts[int(torch.randint(len(parts), ()))] if len(parts) > 1 else parts[0]


def tune(task: Task, settings: FinetuneSettings) -> Weights:
    """Train on the task's labels. The rate rises briefly, and then falls to nothing."""
    train = _enough(task, settings)
    texts = task.artifacts.views[RAW].texts(train.rows)
    tuned = Tuned(task, settings, {}, recurring=texts)
    rng = np.random.default_rng(task.seed)
    steps = settings.encoder_steps
    optimiser = torch.optim.AdamW(tuned.learnt.values(), settings.encoder_rate, fused=True)
    rate = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(10 * (step + 1), steps - step) / steps)
    with torch.random.fork_rng([] if task.device == "cpu" else [task.device]):
        torch.manual_seed(task.seed)
        for step in range(1, steps + 1):
            places = _batch(train.labels, settings.encoder_batch, rng)
            with reduced_precision():
                vectors = tuned.in_training([texts[place] for place in places])
            loss = _contrast(vectors, torch.tensor(train.labels[places], device=task.device))
            if not loss.isfinite():
                raise DivergedError(f"the loss is not finite by step {step}")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rate.step()
    with reduced_precision():
        vectors = tuned.vectors(texts)
    sums = vectors.new_zeros(task.classes, vectors.shape[1]).index_add_(0, torch.tensor(train.labels), vectors)
    return {name: each.detach().cpu().numpy() for name, each in tuned.learnt.items()} | {_MEANS: unit(sums).numpy()}


def _enough(task: Task, settings: FinetuneSettings) -> Labelled:
    """Of many labelled texts, only as many as the steps can meet. Each further one would cost a pass of the encoder."""
    per_class = max(_LEAST_PER_CLASS, settings.encoder_steps * settings.encoder_batch // task.classes)
    # Every seed prefers the same rows, so that they share what the frozen layers remember.
    ranks = np.random.default_rng(0).permutation(task.artifacts.texts)[task.train.rows]
    order = ranks.argsort()
    kept = [order[task.train.labels[order] == label][:per_class] for label in range(task.classes)]
    return task.train.take(np.sort(np.concatenate(kept)))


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
