"""Nearest neighbours by inner product, in memory that is linear in the number of vectors."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphs.support.clock import check_time

__all__ = ["Index", "nearest"]

_TILE_ELEMENTS = 2**23
_BLOCK = 64
# Beyond this many vectors, searching among all of them goes through an index on the CPU.
_EXACT_LIMIT = 40_000
_SCANNED_ELEMENTS = 2**22  # reading this many takes about a millisecond
_PROBES = 16
_QUERIES_AT_ONCE = 8192
_SAMPLED_PER_CELL = 64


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
        self._keys = keys
        is_small = keys.numel() <= _SCANNED_ELEMENTS
        self._inverted_file = None if exact or is_small else _inverted_file(keys)

    @torch.no_grad()
    def search(self, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """As `nearest`. A query's answer does not depend on the other queries."""
        count = min(count, len(self._keys))
        if self._inverted_file is None:
            return _search_all(queries, self._keys, count)
        points = queries.numpy(force=True)
        # Taken cell by cell, queries find their keys in the processor's cache, which saves a quarter of the time.
        order = self._inverted_file.quantizer.assign(points, 1).ravel().argsort()
        answers = []
        for part in np.array_split(order, 1 + len(order) // _QUERIES_AT_ONCE):
            check_time()
            answers.append(self._inverted_file.search(points[part], count))
        scores, rows = (torch.from_numpy(np.concatenate(each)[order.argsort()]) for each in zip(*answers, strict=True))
        unfilled = rows[:, -1] < 0  # their cells hold too few keys
        if unfilled.any():
            scores[unfilled], rows[unfilled] = _search_all(queries[unfilled], self._keys, count)
        return scores, rows


def _search_all(queries: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    tiles = []
    for tile in queries.split(max(128, _TILE_ELEMENTS // len(keys))):
        check_time()
        tiles.append(_largest(tile @ keys.T, count))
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


def _inverted_file(keys: Tensor) -> Any:
    import faiss

    cells = 2 * math.isqrt(len(keys))
    index: Any = faiss.index_factory(keys.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.nprobe = _PROBES
    index.cp.min_points_per_centroid = 1  # or faiss prints warnings
    index.cp.max_points_per_centroid = _SAMPLED_PER_CELL
    index.train(keys.numpy(force=True))
    index.add(keys.numpy(force=True))
    return index
