"""The cores and the memory that this process may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

__all__ = ["available_bytes", "peak_bytes", "repeatable_products", "thread_limits", "usable_cores"]

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
# The folder, the limit, the usage, and the part of it that the system can take back, in cgroups v2 and v1.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
_THREAD_POOLS = ("OMP", "MKL", "RAYON")  # Rayon runs Hugging Face's tokenizers


def usable_cores() -> int:
    """As many as the affinity, a container's quota and OMP_NUM_THREADS all allow."""
    from joblib import cpu_count

    cores: int = cpu_count()
    threads = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(threads) or cores) if threads.isdecimal() else cores


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that keeps a new process to this many threads, and its NumPy as `repeatable_products` does."""
    return {f"{pool}_NUM_THREADS": str(threads) for pool in _THREAD_POOLS} | {"OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def repeatable_products() -> Iterator[None]:
    """Keep NumPy's products to one thread: their last digits depend on the number. torch keeps its threads."""
    from threadpoolctl import ThreadpoolController

    with ThreadpoolController().select(threading_layer="pthreads").limit(limits=1):
        yield


def available_bytes() -> int:
    """The memory that is left on the machine, or under the limit of a container or of a batch job."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_left_in_cgroups()])


def peak_bytes() -> int:
    """The process's peak resident memory, with Python, torch and the shared pages that it touched."""
    import resource

    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # macOS: bytes, since the process began
    return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])


def _left_in_cgroups() -> Iterator[int]:
    """Any group above the process's own may have the limit."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in _MEMORY_FILES:
            continue
        limit, usage, reclaimable = _MEMORY_FILES[controller]
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = _CGROUPS / controller / group
            with suppress(OSError, ValueError):  # the group is hidden from a container, or its limit is "max"
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                used = int((folder / usage).read_text()) - int(statistics.get(reclaimable, 0))
                yield int((folder / limit).read_text()) - used
