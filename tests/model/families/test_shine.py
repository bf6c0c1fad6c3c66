import pytest

from benchmarks.networks import train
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
