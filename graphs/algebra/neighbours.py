"""Nearest neighbours by inner product, in memory that is linear in the number of vectors."""

import math

import torch
from torch import Tensor

__all__ = ["nearest"]

_TILE_ELEMENTS = 2**23
_BLOCK = 64
# Beyond this many vectors, searching among all of them goes through an index on the CPU.
_EXACT_LIMIT = 40_000
_PROBES = 16


@torch.no_grad()
def nearest(queries: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest inner products of each query, descending, and their keys' rows.

    Shapes: queries [Q, d], keys [K, d] -> two of [Q, min(count, K)].
    """
    count = min(count, len(keys))
    if queries.is_cpu and min(len(queries), len(keys)) > _EXACT_LIMIT:
        return _search_index(queries, keys, count)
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


def _search_index(queries: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    import faiss

    size, cells = keys.shape[1], 2 * math.isqrt(len(keys))
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(size), size, cells, faiss.METRIC_INNER_PRODUCT)
    index.cp.max_points_per_centroid = 64
    index.nprobe = _PROBES
    index.train(keys.numpy())
    index.add(keys.numpy())
    scores, rows = map(torch.from_numpy, index.search(queries.numpy(), count))
    # The probed cells can hold too few keys; those queries are answered exactly.
    for short in (rows[:, -1] < 0).nonzero()[:, 0].split(_EXACT_LIMIT):
        scores[short], rows[short] = nearest(queries[short], keys, count)
    return scores, rows
