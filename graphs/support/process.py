"""Settings of the whole process that hold only for a while."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

__all__ = ["allowing_gpu", "best_device", "environment", "rare_full_collections"]

_gpu_allowed = ContextVar("gpu_allowed", default=True)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a while."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.update(before)
        for name in variables.keys() - before:
            os.environ.pop(name, None)


@contextmanager
def rare_full_collections() -> Iterator[None]:
    """Run full garbage collections less often: they take a fifth of the time of importing torch, Ray or MLflow."""
    young, middle, full = gc.get_threshold()
    gc.set_threshold(young, middle, 10 * full)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, full)


@contextmanager
def allowing_gpu(allowed: bool) -> Iterator[None]:
    """Decide whether encoding, neighbour search and refitting may use a GPU."""
    token = _gpu_allowed.set(allowed)
    try:
        yield
    finally:
        _gpu_allowed.reset(token)


def best_device() -> str:
    """Where this process computes, in torch's terms."""
    import torch

    return "cuda" if _gpu_allowed.get() and torch.cuda.is_available() else "cpu"
