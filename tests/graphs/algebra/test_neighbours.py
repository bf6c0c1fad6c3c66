import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn.functional import normalize

from graphs.algebra import neighbours
from graphs.algebra.neighbours import Index, nearest


def points(count, seed):
    return normalize(torch.randn(count, 8, generator=torch.Generator().manual_seed(seed)))


def assert_exact(queries, keys, count):
    scores, rows = nearest(queries, keys, count)
    dense = queries @ keys.T
    torch.testing.assert_close(scores, dense.topk(min(count, len(keys))).values)
    torch.testing.assert_close(dense.gather(1, rows), scores)
    assert all(len(set(found)) == len(found) for found in rows.tolist())


# From 256 keys per neighbour on, blocks are searched; 1,343 keys leave 63 outside any block.
@pytest.mark.parametrize(("keys", "count"), [(1, 3), (50, 7), (256, 1), (1280, 5), (1343, 5)])
def test_nearest_is_a_dense_top_k(keys, count, monkeypatch):
    monkeypatch.setattr(neighbours, "_TILE_ELEMENTS", 1)
    assert_exact(points(300, 0), points(keys, 1), count)


def test_winners_that_tie_or_share_a_block_are_all_found():
    keys = points(40, 1).repeat_interleave(40, dim=0)
    assert_exact(points(30, 0), keys, 5)


def test_the_index_finds_nearly_all_neighbours_and_the_same_each_time(monkeypatch):
    monkeypatch.setattr(neighbours, "_EXACT_LIMIT", 1000)
    monkeypatch.setattr(neighbours, "_SCANNED_ELEMENTS", 0)
    monkeypatch.setattr(neighbours, "_PROBES", 8)
    keys = points(7000, 1)
    queries = keys[:1001]
    scores, rows = nearest(queries, keys, 10)
    dense = queries @ keys.T
    recall = (rows[:, :, None] == dense.topk(10).indices[:, None, :]).any(2).float().mean()
    assert 0.9 < recall < 1  # short of 1, or the index was not used
    torch.testing.assert_close(dense.gather(1, rows), scores)
    assert torch.equal(rows, nearest(queries, keys, 10)[1])


def test_an_answer_depends_neither_on_other_queries_nor_on_other_threads(monkeypatch, capfd):
    monkeypatch.setattr(neighbours, "_SCANNED_ELEMENTS", 0)
    monkeypatch.setattr(neighbours, "_PROBES", 2)
    index = Index(points(3000, 1), exact=False)
    queries = points(200, 0)
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda query: index.search(query, 5)[1], queries.split(1)))
    assert torch.equal(torch.cat(alone), index.search(queries, 5)[1])
    assert index.search(queries[:0], 5)[1].shape == (0, 5)
    assert capfd.readouterr() == ("", "")


def test_a_small_corpus_needs_no_faiss(monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    keys = points(3000, 1)
    assert Index(keys, exact=False).search(keys[:3], 1)[1].tolist() == [[0], [1], [2]]


def test_queries_that_the_index_cannot_fill_are_answered_exactly(monkeypatch):
    monkeypatch.setattr(neighbours, "_EXACT_LIMIT", 100)
    monkeypatch.setattr(neighbours, "_SCANNED_ELEMENTS", 0)
    monkeypatch.setattr(neighbours, "_PROBES", 1)
    assert_exact(points(250, 0), points(400, 1), 200)
