"""Nearest neighbours by inner product, in memory that is linear in the number of vectors."""

import math

import torch
from torch import Tensor

__all__ = ["Index", "nearest"]

_TILE_ELEMENTS = 2**23
_BLOCK = 64
# Beyond this many vectors, searching among all of them goes through an index on the CPU.
_EXACT_LIMIT = 40_000
_SCANNED_ELEMENTS = 2**22  # reading this many takes about a millisecond
_PROBES, _SAMPLED_PER_CELL, _ROUNDS = 16, 64, 10


@torch.no_grad()
def nearest(queries: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest inner products of each query, descending, and their keys' rows.

    Shapes: queries [Q, d], keys [K, d] -> two of [Q, min(count, K)].
    """
    count = min(count, len(keys))
    if queries.is_cpu and min(len(queries), len(keys)) > _EXACT_LIMIT:
        return Index(keys, exact=False).search(queries, count)
    return _search_all(queries, keys, count)


class Index:
    """Keys that are searched again and again.

    Unless it is `exact`, large ones form an inverted file: they are clustered, and a query searches only the
    cells with the nearest centres, about 8 √K keys.
    """

    def __init__(self, keys: Tensor, *, exact: bool) -> None:
        self._keys, self._centres = keys, None
        if not exact and keys.numel() > _SCANNED_ELEMENTS:
            self._centres = _centres(keys, 2 * math.isqrt(len(keys)))
            cells = _search_all(keys, self._centres, 1)[1][:, 0]
            self._rows = cells.argsort(stable=True).split(cells.bincount(minlength=len(self._centres)).tolist())
            self._cells = [keys[rows] for rows in self._rows]

    @torch.no_grad()
    def search(self, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """As `nearest`. A query's answer does not depend on the other queries."""
        count = min(count, len(self._keys))
        if self._centres is None:
            return _search_all(queries, self._keys, count)
        probed = _search_all(queries, self._centres, min(_PROBES, len(self._centres)))[1]
        scores, rows = torch.full((len(queries), count), -math.inf), torch.full((len(queries), count), -1)
        if len(queries) <= _PROBES:  # too few to share their cells
            for place, near in enumerate(probed.tolist()):
                products = torch.cat([self._cells[cell] @ queries[place] for cell in near])
                found, kept = products.topk(min(count, len(products)))
                scores[place, : len(kept)] = found
                rows[place, : len(kept)] = torch.cat([self._rows[cell] for cell in near])[kept]
        else:
            visited, counts = probed.unique(return_counts=True)
            visitors = (probed.flatten().argsort(stable=True) // probed.shape[1]).split(counts.tolist())
            for cell, asking in zip(visited.tolist(), visitors, strict=True):
                found, places = (queries[asking] @ self._cells[cell].T).topk(min(count, len(self._rows[cell])))
                scores[asking], kept = torch.cat([scores[asking], found], dim=1).topk(count)
                rows[asking] = torch.cat([rows[asking], self._rows[cell][places]], dim=1).gather(1, kept)
        if len(short := (rows[:, -1] < 0).nonzero()[:, 0]):  # their cells hold too few keys
            scores[short], rows[short] = _search_all(queries[short], self._keys, count)
        return scores, rows


def _search_all(queries: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    tiles = [_largest(tile @ keys.T, count) for tile in queries.split(max(128, _TILE_ELEMENTS // len(keys)))]
    return torch.cat([scores for scores, _ in tiles]), torch.cat([rows for _, rows in tiles])


def _largest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`scores.topk(count)`, but faster: the winners lie in the `count` blocks with the largest maxima."""
    rows, width = scores.shape
    blocks = width // _BLOCK
    if blocks < 4 * count:
        return scores.topk(count)
    best_blocks = scores.unfold(1, _BLOCK, _BLOCK).amax(2).topk(count).indices
    in_blocks = best_blocks[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)
    remainder = torch.arange(blocks * _BLOCK, width, device=scores.device).expand(rows, -1)
    columns = torch.cat([in_blocks.flatten(1), remainder], dim=1)
    values, places = scores.gather(1, columns).topk(count)
    return values, columns.gather(1, places)


def _centres(keys: Tensor, cells: int) -> Tensor:
    """Spherical k-means on a sample."""
    sample = keys[torch.randperm(len(keys), generator=torch.Generator().manual_seed(0))[: _SAMPLED_PER_CELL * cells]]
    centres = sample[:cells]
    for _ in range(_ROUNDS):
        sums = torch.zeros_like(centres).index_add_(0, _search_all(sample, centres, 1)[1][:, 0], sample)
        centres = torch.nn.functional.normalize(sums, dim=1)
    return centres
