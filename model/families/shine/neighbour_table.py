"""SHINE's document graph in fixed shapes, for a pack. A text that several others have as a neighbour is repeated."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model.families.shine.document_graph import NO_EDGE, degree_statistics, nearest_texts

__all__ = ["FixedHop", "NeighbourTable"]

_UNKNOWN = NO_EDGE - 1


@dataclass(frozen=True)
class FixedHop:
    """A `Hop` whose sources are each target followed by its own neighbours, which are `present` or padding."""

    present: Tensor

    @property
    def targets(self) -> Tensor:
        """Each target's place among the sources."""
        return torch.arange(0, self.present.numel(), self.present.shape[1], device=self.present.device)

    def weights(self, sources: Tensor, threshold: float) -> Tensor:
        """Each edge's weight, as in `Hop.weights`. [targets, 1 + cap]"""
        grouped = sources.unflatten(0, self.present.shape)
        dots = (grouped @ grouped[:, 0, :, None])[:, :, 0]
        loops = torch.arange(dots.shape[1], device=dots.device) == 0
        return torch.add(dots * (loops | (self.present & (dots >= threshold))), loops.to(dots.dtype), alpha=1e-9)

    def mean(self, weights: Tensor, values: Tensor) -> Tensor:
        """The weighted mean of each target's sources, as in `Hop.mean`."""
        return torch.bmm(weights[:, None], values.unflatten(0, weights.shape))[:, 0] / weights.sum(1, keepdim=True)


class NeighbourTable(nn.Module):
    """The neighbour lists under the last snapshot, as far as two hops from the labelled texts need them."""

    def __init__(self, texts: int, cap: int, threshold: float) -> None:
        super().__init__()
        self._cap = cap
        self._threshold = threshold
        self.lists = nn.Buffer(torch.full((texts, cap), _UNKNOWN), persistent=False)

    def searched(self, labelled: int) -> int:
        """For how many texts `refresh` searches."""
        return min(len(self.lists), labelled * (1 + self._cap))

    def refresh(self, corpus: Tensor, rows: Tensor) -> None:
        """Search among the vectors of the `corpus`."""
        self.lists.fill_(_UNKNOWN)
        if self.searched(len(rows)) == len(corpus):
            self._search(corpus, torch.arange(len(corpus), device=rows.device))
        else:
            self._search(corpus, rows)
            self._search(corpus, self.hop(rows)[1].view(len(rows), -1)[:, 1:].flatten())

    def hop(self, targets: Tensor) -> tuple[FixedHop, Tensor]:
        """The edges of `targets`, and the rows of their sources."""
        lists = torch.cat([targets[:, None], self.lists[targets]], dim=1)
        return FixedHop(lists >= 0), torch.where(lists >= 0, lists, targets[:, None]).flatten()

    def statistics(self) -> dict[str, float]:
        """The degrees of the texts that were searched, if there are any."""
        known = self.lists[self.lists[:, 0] != _UNKNOWN]
        return degree_statistics(known.cpu().numpy()) if len(known) else {}

    def _search(self, corpus: Tensor, rows: Tensor) -> None:
        self.lists[rows] = nearest_texts(corpus[rows], rows, corpus, self._cap, self._threshold)
