"""SHINE's dynamic document graph (Eq. 4), built only around the rows that are asked for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from graphs.algebra.neighbours import nearest
from model.nn.sparse import Sparse, as_tensor
from model.task import Rows

__all__ = ["NO_EDGE", "DocumentGraph", "Hop", "degree_statistics", "nearest_texts"]

NO_EDGE = -1


@dataclass(frozen=True)
class Hop:
    """The candidate edges from some texts (targets) to themselves and their neighbours (sources).

    Attributes:
        edges: [targets, sources]. Its values are 1 on self-loops and 0 elsewhere.
        targets: Each target's place among the sources.
    """

    edges: Sparse
    targets: Tensor

    def weights(self, sources: Tensor, threshold: float) -> Tensor:
        """A_ij = x_i · x_j where that reaches `threshold`, for each edge. The self-loop always stays."""
        loops = self.edges.values
        dots = self.edges.dots(sources.index_select(0, self.targets), sources)
        # The small addition gives a text with no known word, whose vector is zero, a row sum.
        return dots * torch.maximum(loops, dots >= threshold) + 1e-9 * loops

    def mean(self, weights: Tensor, values: Tensor) -> Tensor:
        """Row-normalised A times `values` [sources, d] -> [targets, d]."""
        totals = self.edges.weighted_product(weights, values.new_ones(len(values), 1))
        return self.edges.weighted_product(weights, values) / totals


class DocumentGraph:
    """Neighbour lists under one snapshot of the text vectors, each found when it is first needed."""

    def __init__(self, corpus: Tensor, encode: Callable[[Rows], Tensor], cap: int, threshold: float) -> None:
        """`corpus` holds the vectors of all texts that can be neighbours; `encode` gives those of unseen ones."""
        self._corpus = corpus
        self._encode = encode
        self._threshold = threshold
        self._cap = min(cap or len(corpus), len(corpus) - 1)
        self._lists: dict[int, Rows] = {}

    @property
    def searched(self) -> int:
        """The number of texts whose neighbours have been found."""
        return len(self._lists)

    def hop(self, targets: Rows) -> tuple[Hop, Rows]:
        """The edges of `targets`, and the rows of their sources in ascending order."""
        lists = np.column_stack([targets, self.neighbours(targets)])
        present = lists != NO_EDGE
        sources, columns = np.unique(lists[present], return_inverse=True)
        starts = np.concatenate([[0], present.sum(axis=1).cumsum()])
        loops = np.zeros(len(columns), np.float32)
        loops[starts[:-1]] = 1
        edges = csr_array((loops, columns, starts), (len(targets), len(sources)))
        places = as_tensor(columns[starts[:-1]], self._corpus.device)
        edges.sort_indices()
        return Hop(Sparse(edges, self._corpus.device), places), sources

    def search_around(self, rows: Rows) -> None:
        """Find what two hops from `rows` will need. Each search reads the whole corpus, so one for all is quickest."""
        near = self.neighbours(np.unique(rows))
        self._search(near[near != NO_EDGE])

    def neighbours(self, rows: Rows) -> Rows:
        """Each row's most similar other texts that reach the threshold, padded with -1. [rows, cap]"""
        self._search(rows)
        return np.array([self._lists[row] for row in rows.tolist()])

    def statistics(self) -> dict[str, float]:
        """The degrees of the texts that were searched."""
        return degree_statistics(np.array(list(self._lists.values())))

    def _search(self, rows: Rows) -> None:
        new = np.array(sorted(set(rows.tolist()).difference(self._lists)), dtype=np.int64)
        if len(new):
            seen = new[new < len(self._corpus)]
            queries = self._corpus.index_select(0, as_tensor(seen, self._corpus.device))
            if len(seen) < len(new):
                queries = torch.cat([queries, self._encode(new[len(seen) :])])
            lists = nearest_texts(queries, as_tensor(new, queries.device), self._corpus, self._cap, self._threshold)
            self._lists.update(zip(new.tolist(), lists.cpu().numpy(), strict=True))


def nearest_texts(queries: Tensor, rows: Tensor, corpus: Tensor, cap: int, threshold: float) -> Tensor:
    """For the texts with these vectors and `rows`: the most similar others, or -1 below the threshold. [rows, cap]"""
    scores, indices = nearest(queries, corpus, cap + 1)
    others = (indices == rows[:, None]).byte().argsort(dim=1, stable=True)[:, :cap]
    return torch.where(scores >= threshold, indices, NO_EDGE).gather(1, others)


def degree_statistics(lists: Rows) -> dict[str, float]:
    """The mean number of neighbours, and the share of texts that the cap holds back."""
    degrees = (lists != NO_EDGE).sum(axis=1)
    return {"mean_degree": float(degrees.mean()), "capped_share": float((degrees == lists.shape[1]).mean())}
