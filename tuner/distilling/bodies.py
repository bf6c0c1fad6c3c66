"""The three kinds of network that turn a text's tokens into features. All take token ids and a mask [texts, tokens]."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from graphs.resources.layers import layer_stack

__all__ = ["Body", "Layers", "Ngrams", "Words"]

_BUCKETS = 65_521  # a prime, so that n-grams with the same end fall into different ones
_NGRAM_LENGTHS = (3, 4, 5, 6)
_BYTES = 257  # and one more, for the place before the text


class Body(nn.Module):
    """Padding has no effect on its output. [texts, width]"""

    width: int

    def for_export(self) -> None:
        """Compute once whatever depends on no text."""


class Ngrams(Body):
    """The mean of learnt vectors for hashed n-grams of bytes, as in fastText. It needs nothing pretrained."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.table = nn.Embedding(_BUCKETS, width, sparse=True)
        nn.init.zeros_(self.table.weight)  # an n-gram that it never met then says nothing

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        earlier = (ids + 1) * mask
        buckets = earlier
        vectors = []
        for length in range(2, max(_NGRAM_LENGTHS) + 1):
            earlier = _shifted(earlier)
            buckets = (buckets * _BYTES + earlier) % _BUCKETS
            if length in _NGRAM_LENGTHS:
                vectors.append(_mean(self.table(buckets), mask))
        return torch.stack(vectors).sum(dim=0)


class Words(Body):
    """A convolution over an encoder's token vectors. Those stay fixed, so unseen words count as similar ones do."""

    def __init__(self, transformer: Any, width: int) -> None:
        super().__init__()
        vectors = transformer.get_input_embeddings().weight.detach()
        self.width = 2 * width
        self.table = nn.Embedding.from_pretrained((vectors - vectors.mean(dim=0)) / vectors.std())
        self.projection: nn.Module = nn.Linear(vectors.shape[1], width, bias=False)
        self.convolution = nn.Linear(3 * width, width)
        self.dropout = nn.Dropout(0.2)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        is_real = mask[:, :, None]
        words = self.dropout(self.projection(self.table(ids))) * is_real
        before = _shifted(words)
        phrases = self.convolution(torch.cat([_shifted(before), before, words], dim=2)).relu() * is_real
        return torch.cat([_mean(words, mask), phrases.amax(dim=1)], dim=1)

    def for_export(self) -> None:
        self.table = nn.Embedding.from_pretrained(self.projection(self.table.weight).detach())
        self.projection = nn.Identity()


class Layers(Body):
    """The first layers of an encoder. A middle one is read too, as it holds the form of a text better than the last."""

    def __init__(self, transformer: Any, layers: int, *, tuned: bool) -> None:
        super().__init__()
        self.transformer = copy.deepcopy(transformer).requires_grad_(False)
        self.transformer.set_attn_implementation("eager")  # its plain operators export as they are
        path, stack = layer_stack(self.transformer) or ("", nn.ModuleList())
        if stack:
            self.transformer.set_submodule(path, stack[:layers].requires_grad_(tuned))
            self.transformer.config.num_hidden_layers = min(layers, len(stack))
        self.width = 2 * transformer.config.hidden_size

    def train(self, mode: bool = True) -> "Layers":
        """Without dropout, which takes a third of a step on a CPU and is of no use in so few."""
        return super().train(False)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.transformer(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.cat([_mean(states[-1], mask), _mean(states[(len(states) - 1) * 2 // 3], mask)], dim=1)


def _shifted(values: Tensor) -> Tensor:
    """Each token gets the value of the one before it, and the first gets zero."""
    return torch.cat([values[:, :1] * 0, values[:, :-1]], dim=1)


def _mean(vectors: Tensor, mask: Tensor) -> Tensor:
    weights = mask[:, None, :].to(vectors.dtype)
    return (weights @ vectors)[:, 0] / weights.sum(dim=2).clamp(min=1)
