"""Spread pure-Python work over the cores."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager

from graphs.support.process import environment
from graphs.support.progress import stage

__all__ = ["map_texts", "process_pool"]

_TIMED_TEXTS = 2000
_CHUNK_SECONDS = 2.0  # long enough to repay sending the step along

Step = Callable[[list[str]], list[str]]


def map_texts(title: str, step: Step, texts: Sequence[list[str]]) -> list[list[str]]:
    """`[step(text) for text in texts]`, with progress. A slow `step` is pickled and sent to new processes."""
    started = time.perf_counter()
    results = _apply(step, texts[:_TIMED_TEXTS])
    if len(texts) <= _TIMED_TEXTS:
        return results
    size = math.ceil(_TIMED_TEXTS * _CHUNK_SECONDS / (time.perf_counter() - started))
    chunks = [texts[start : start + size] for start in range(_TIMED_TEXTS, len(texts), size)]
    from joblib import Parallel, cpu_count, delayed

    # Starting a worker takes as long as a chunk. With one worker, joblib stays in this process.
    workers = min(cpu_count(), math.ceil(len(chunks) / 2))
    pool = Parallel(workers, "loky", return_as="generator", initializer=_start_worker, initargs=(os.getpid(),))
    # A file in the user's folder must not shadow a module in the workers.
    with environment({"PYTHONSAFEPATH": "1"}), stage(title, len(texts)) as advance:
        advance(len(results))
        for done in pool(delayed(_apply)(step, chunk) for chunk in chunks):
            results += done
            advance(len(done))
    return results


@contextmanager
def process_pool(workers: int, variables: Mapping[str, str]) -> Iterator[Executor]:
    """New processes with these environment variables, which are ended with the block. None runs the caller's script."""
    from multiprocessing import resource_tracker

    from joblib.externals.loky import ProcessPoolExecutor

    safe_path = {"PYTHONSAFEPATH": "1"}  # a file in the user's folder must not shadow a module
    with environment(safe_path):
        resource_tracker.ensure_running()  # starting it unblocks signals
        pool = ProcessPoolExecutor(
            workers, initializer=_start_lasting_worker, initargs=(os.getpid(),), env=safe_path | dict(variables)
        )
    try:
        # The workers inherit the mask, so Ctrl-C prints no traceback of one that is still starting.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            pool.submit(int)  # starts them all
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _apply(step: Step, texts: Sequence[list[str]]) -> list[list[str]]:
    return [step(text) for text in texts]


def _start_worker(parent: int) -> None:
    def end_with_parent() -> None:  # or a killed command's pipes would stay open for minutes
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=end_with_parent, daemon=True).start()


def _start_lasting_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # loky would replace a worker that has grown by 300 MB, as one does by loading a model.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    _start_worker(parent)
