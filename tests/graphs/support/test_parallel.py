import multiprocessing

import pytest

from graphs.support import parallel

TEXTS = [[str(number), "x"] for number in range(25)]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK", 4)
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def test_results_keep_the_order_of_the_texts():
    assert parallel.map_texts("Reversing", lambda text: text[::-1], TEXTS) == [text[::-1] for text in TEXTS]


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(IndexError):
        parallel.map_texts("Failing", lambda text: text[5], TEXTS)
