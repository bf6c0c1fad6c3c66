"""Spread a large input over this machine's cores. Each worker is a process that loads the classifier for itself."""

import io
import math
import multiprocessing
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import nullcontext, redirect_stderr
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from graphs.support import InputError, first_line, say
from graphs.support.capacity import available_bytes, peak_bytes, repeatable_products, thread_limits, usable_cores
from graphs.support.parallel import process_pool
from graphs.support.process import holds_gpu_memory
from model.registry import Plugin, loaded_plugins
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import load_classifier
from tuner.classifying.predicting import Answered, Batch
from tuner.options import Answers

__all__ = ["LocalWorkers", "divide_cores"]

_WORTHWHILE_SECONDS = 3.0  # less work than this does not repay starting workers
_WORTHWHILE_LOADS = 3  # nor does less than this many times the loading of the classifier
_BATCHES_PER_WORKER = 2  # so that the next is at hand when one is done
_MEMORY_SHARE = 0.7  # of what is available; the rest is for batches larger than the first, and for other programs


class _LoadError(Exception):
    """A worker cannot get the classifier that the command began with."""


@dataclass(frozen=True)
class _Source:
    """What a worker needs to load the classifier, and the text of its `manifest` to know it by."""

    folder: Path
    manifest: str
    plugins: Sequence[Plugin]


class LocalWorkers:
    """An `Answerer` that begins in this process, and starts workers once the input has proved large.

    Args:
        classifier: Loaded from `folder`, which took `load_seconds`.
        gpu: Whether it may use a GPU. One that does stays in this process.
    """

    def __init__(self, classifier: Classifier, folder: Path, load_seconds: float, asked: Answers, gpu: bool) -> None:
        self._classifier = classifier
        files = [plugin for plugin in loaded_plugins() if plugin.typed]  # a worker finds the installed ones itself
        self._source = _Source(folder.resolve(), classifier.manifest.sealed(), files)
        self._worthwhile = max(_WORTHWHILE_SECONDS, _WORTHWHILE_LOADS * load_seconds)
        self._options = asked.given(Answers)
        self._gpu = gpu
        self._batches: Iterator[Batch] = iter(())
        self._ahead: deque[Batch] = deque()  # read, and not yet answered

    def __call__(self, batches: Iterator[Batch]) -> Generator[Answered, None, None]:
        self._batches = batches
        most = yield from self._until_worthwhile()
        while most > 1:
            workers, threads = divide_cores(usable_cores(), most)
            if workers < 2:
                break
            try:
                yield from self._in_workers(workers, threads)
                return
            except BrokenExecutor:
                say("A worker died, perhaps for lack of memory. Going on with fewer.")
                most = workers // 2
            except _LoadError as error:
                say(f"Going on in one process, as a worker could not load the classifier: {error}")
                break
        while self._read_ahead(1):
            yield self._answer_next()

    def _until_worthwhile(self) -> Generator[Answered, None, int]:
        """Answer here until workers would pay. Returns the most that the input and the memory allow."""
        spent = 0.0
        while self._read_ahead(1):
            started = time.perf_counter()
            answers = self._answer_next()
            pace = time.perf_counter() - started
            spent += pace
            yield answers
            # A daemon, such as a worker of the caller's own pool, may start no process.
            if self._is_on_gpu() or multiprocessing.current_process().daemon:
                return 0
            if spent < self._worthwhile / 10:  # spares a small input even the counting of cores
                continue
            window = _BATCHES_PER_WORKER * usable_cores()
            in_sight = self._read_ahead(window)
            # While the end is out of sight, as much again is likely to come as has been.
            if in_sight * pace + (spent if in_sight == window else 0) >= self._worthwhile:
                return min(in_sight, int(_MEMORY_SHARE * available_bytes() / peak_bytes()))
        return 0

    def _in_workers(self, workers: int, threads: int) -> Iterator[Answered]:
        variables = thread_limits(threads) | {"CUDA_VISIBLE_DEVICES": ""}
        with process_pool(workers, variables) as pool:
            loading = [pool.submit(_load, self._source) for _ in range(workers)]
            while not wait(loading, timeout=0).done:  # it goes on here, so that their start costs no time
                if not self._read_ahead(1):
                    return
                yield self._answer_next()
            say(f"Labelling in {workers} processes.")
            owed: deque[Future[Answered]] = deque()
            while self._read_ahead(_BATCHES_PER_WORKER * workers):
                unsent = islice(self._ahead, len(owed), None)
                owed += [pool.submit(_answer, self._source, batch, self._options) for batch in unsent]
                answers = owed.popleft().result()
                self._ahead.popleft()  # only now, as it must be sent again if its worker dies
                yield answers

    def _read_ahead(self, batches: int) -> int:
        """Have this many at hand, if there are so many. Returns how many are."""
        self._ahead += islice(self._batches, max(0, batches - len(self._ahead)))
        return len(self._ahead)

    def _answer_next(self) -> Answered:
        # Which process gets a batch is a matter of timing, so all must round alike. No worker starts beside a GPU.
        with nullcontext() if self._is_on_gpu() else repeatable_products():
            return self._classifier.answer(self._ahead.popleft(), **self._options)

    def _is_on_gpu(self) -> bool:
        return self._gpu and holds_gpu_memory()


def divide_cores(cores: int, most: int) -> tuple[int, int]:
    """How many workers, up to `most`, and how many threads for each. Threads fill the cores that have no worker."""
    threads = math.ceil(cores / most)
    return cores // threads, threads


_loaded: dict[Path, Classifier] = {}  # in a worker


def _load(source: _Source) -> None:
    if source.folder in _loaded:
        return
    try:
        with redirect_stderr(io.StringIO()):  # the command has given any notice already
            for plugin in source.plugins:
                plugin.load()
            classifier = load_classifier(source.folder)
    except (InputError, OSError) as error:
        raise _LoadError(first_line(error)) from None
    if classifier.manifest.sealed() != source.manifest:
        raise _LoadError(f"another has been saved in {source.folder}.")
    _loaded[source.folder] = classifier


def _answer(source: _Source, batch: Batch, options: dict[str, Any]) -> Answered:
    _load(source)
    return _loaded[source.folder].answer(batch, **options)
