"""Settings of the whole process that hold only for a while."""

import gc
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from graphs.support.errors import first_line
from graphs.support.progress import say

__all__ = [
    "allowing_gpu",
    "best_device",
    "environment",
    "has_gpu",
    "holds_gpu_memory",
    "is_out_of_memory",
    "rare_full_collections",
    "release_gpu_memory",
]

_gpu_allowed = ContextVar("gpu_allowed", default=True)
# CUDA's libraries allocate for themselves, and torch reports their failures as plain RuntimeErrors.
_ALLOCATION_FAILURES = ("_STATUS_ALLOC_FAILED", "CUDA error: out of memory")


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
    """Decide whether encoding, neighbour search and refitting may use a GPU. An outer refusal stands."""
    token = _gpu_allowed.set(allowed and _gpu_allowed.get())
    try:
        yield
    finally:
        _gpu_allowed.reset(token)


def best_device() -> str:
    """Where this process computes, in torch's terms."""
    import torch

    return "cuda" if _gpu_allowed.get() and torch.cuda.is_available() and _cuda_works() else "cpu"


def has_gpu() -> bool:
    """Whether a GPU may be used. On a machine without one it spares importing torch."""
    return bool(shutil.which("nvidia-smi")) and best_device() == "cuda"


def holds_gpu_memory() -> bool:
    """Whether this process has used a GPU."""
    return "torch" in sys.modules and bool(sys.modules["torch"].cuda.is_initialized())


def release_gpu_memory() -> None:
    """Give back to the GPU what no tensor needs any more."""
    import torch

    gc.collect()  # models and tracebacks refer to themselves
    torch.cuda.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """Whether torch, or one of CUDA's libraries, could not get the memory of a GPU."""
    import torch

    return isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in _ALLOCATION_FAILURES)


@cache
def _cuda_works() -> bool:
    """Only running a kernel tells: torch also calls a card available for which it was not compiled."""
    import torch

    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        say(f"This torch cannot use the GPU, so the CPU is used: {first_line(error)}")
        return False
    return True
