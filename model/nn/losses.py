"""Contrastive losses, numbered as in Liu et al. (2025), on a batch of B texts followed by their B augmented copies."""

import math

import torch
from torch import Tensor
from torch.nn import functional

__all__ = ["cluster_loss", "instance_loss", "neighbour_components"]

# Finite, so that a masked entry times zero is zero and not NaN.
_MASKED = -1e9


def instance_loss(vectors: Tensor, temperature: float) -> Tensor:
    """ICL (Eqs. 3 and 4): each of the unit `vectors` [2B, d] must pick out its copy among all others."""
    copies = torch.arange(len(vectors), device=vectors.device).roll(len(vectors) // 2)
    return functional.cross_entropy(_similarities(vectors, temperature), copies)


def cluster_loss(vectors: Tensor, projected: Tensor, temperature: float) -> Tensor:
    """CCL (Eq. 6): the components of the originals supervise the copies, and the other way round.

    Components are found among the unit `vectors` [2B, d], and the loss acts on the unit `projected`
    [2B, d']. Positives are averaged over j ≠ i, not summed, so that ζ does not grow with a component.
    """
    halves = projected.unflatten(0, (2, -1))
    components = neighbour_components(vectors.unflatten(0, (2, -1))).flip(0)
    positives = (components[:, :, None] == components[:, None, :]).to(halves.dtype)
    positives.diagonal(dim1=1, dim2=2).zero_()
    log_shares = _similarities(halves, temperature).log_softmax(dim=2)
    return -((log_shares * positives).sum(dim=2) / positives.sum(dim=2)).mean(dim=1).sum()


@torch.no_grad()
def neighbour_components(vectors: Tensor) -> Tensor:
    """Label the components of the graph that joins each vector to its nearest (Eq. 5). [..., B, d] -> [..., B]

    Following nearest neighbours leads every member of a component to the same cycle. Pointer doubling
    gets there, and finds that cycle's lowest row, in log B steps with no round trip to the host.
    """
    ahead = _similarities(vectors, 1.0).argmax(dim=-1)
    lowest = ahead
    for _ in range(math.ceil(math.log2(ahead.shape[-1]))):
        lowest = torch.minimum(lowest, lowest.gather(-1, ahead))
        ahead = ahead.gather(-1, ahead)
    return lowest.gather(-1, ahead)


def _similarities(vectors: Tensor, temperature: float) -> Tensor:
    scores = (vectors / temperature) @ vectors.mT
    with torch.no_grad():  # a masked entry's softmax is zero, and so is its gradient
        scores.diagonal(dim1=-2, dim2=-1).fill_(_MASKED)
    return scores
