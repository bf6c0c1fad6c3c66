"""Keep a long-lived worker's memory flat, and let each run have a peak of its own."""

import ctypes
import os
from contextlib import suppress
from pathlib import Path

__all__ = ["begin_run"]

# oneDNN keeps code for each shape of product, 1,024 by default, and some networks' shapes never repeat.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


def begin_run() -> None:
    """Return what earlier runs freed to the system, and forget their high-water mark, where the system can."""
    for name, capacity in _KERNEL_CACHES.items():
        os.environ.setdefault(name, capacity)
    with suppress(AttributeError):  # only glibc has it, and only glibc needs it
        ctypes.CDLL(None).malloc_trim(0)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
