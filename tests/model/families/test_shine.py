import numpy as np
import pytest

from benchmarks.networks import train
from model.families.shine import document_graph
from model.families.shine import network as shine
from model.families.shine.document_graph import DocumentGraph
from tests.model.support import CLASSES, random_artifacts, small, split_of


@pytest.mark.parametrize(("limit", "label_batch", "expected"), [(6000, 256, 4), (3, 256, 1), (3, 0, 4)])
def test_costly_neighbour_lists_serve_longer_unless_batches_are_whole(monkeypatch, limit, label_batch, expected):
    snapshots = []
    monkeypatch.setattr(shine, "_SEARCHED_PER_REFRESH", limit)
    monkeypatch.setattr(shine, "DocumentGraph", lambda *parts: snapshots.append(parts) or DocumentGraph(*parts))
    settings = small("shine", max_steps=12, refresh_every=3, label_batch=label_batch)
    train(random_artifacts(settings), settings, CLASSES, split_of())
    assert len(snapshots) == expected


def test_searching_for_a_whole_round_at_once_takes_fewer_searches_and_learns_the_same(monkeypatch):
    searches, nearest = [], document_graph.nearest
    monkeypatch.setattr(document_graph, "nearest", lambda *parts: searches.append(1) or nearest(*parts))
    settings = small("shine", max_steps=6, validate_every=6, label_batch=2, edge_threshold=0, fast_matmul=False)
    at_once = train(random_artifacts(settings), settings, CLASSES, split_of())
    few = len(searches)
    monkeypatch.setattr(DocumentGraph, "search_around", lambda *_: None)
    step_by_step = train(random_artifacts(settings), settings, CLASSES, split_of())
    assert few <= 4 < len(searches) - few
    np.testing.assert_allclose(at_once.fit.cross_fitted, step_by_step.fit.cross_fitted, atol=1e-6)
