"""Small layers that the families share."""

import torch
from torch import Tensor, nn

from model.nn.draws import Draws

__all__ = ["Dropout", "glorot", "projection_head", "unit"]

_BYTE = 256
_MOMENTUM = 0.3  # runs are short: at torch's 0.1, the first validations would see stale statistics


def glorot(rows: int, columns: int) -> nn.Parameter:
    """A weight matrix, initialised as in Kipf and Welling's GCN."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns)))


def unit(vectors: Tensor) -> Tensor:
    """Scale each row to length 1. A zero row, such as a text with no entity, stays zero."""
    return vectors * torch.rsqrt(torch.linalg.vecdot(vectors, vectors)[:, None] + 1e-20)


def projection_head(inputs: int, hidden: int, outputs: int) -> nn.Module:
    """Linear, BatchNorm, ReLU, Linear: the form of each head in the authors' code."""
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.BatchNorm1d(hidden, momentum=_MOMENTUM), nn.ReLU(), nn.Linear(hidden, outputs)
    )


class Dropout(nn.Module):
    """Dropout that spends one random byte per element, so its rate is rounded to a multiple of 1/256.

    On a CPU, torch's own dropout takes longer than the matrix products around it.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self._dropped = round(rate * _BYTE)
        self.draws: Draws | None = None  # in a pack, where torch's own numbers would be shared among the seeds

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self._dropped:
            return values
        count = values.numel() // 8 + 1
        if self.draws:
            words = self.draws.words(count)
        else:
            words = torch.empty(count, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        noise = words.view(torch.uint8)[: values.numel()].view(values.shape)
        kept = noise >= self._dropped if self.draws else noise.ge_(self._dropped)  # vmap lacks the quicker one
        return values * kept.to(values.dtype).mul_(_BYTE / (_BYTE - self._dropped))
