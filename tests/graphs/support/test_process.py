import gc
import weakref

import pytest

from graphs.support.process import rare_full_collections


def test_the_caller_gets_its_collector_back_after_an_error():
    before = gc.get_threshold()
    with pytest.raises(KeyboardInterrupt), rare_full_collections():
        raise KeyboardInterrupt
    assert gc.get_threshold() == before


def test_short_lived_cycles_are_still_freed():
    """In training they may hold tensors."""

    class Cycle:
        def __init__(self):
            self.itself = self

    with rare_full_collections():
        first = weakref.ref(Cycle())
        for _ in range(10_000):
            Cycle()
        assert first() is None
