"""Answer a stream of texts on a Ray cluster, with Ray Data.

Ray Data reads no stream from the driver, so the input is cut into windows, and each is a dataset. Its batches are
tasks rather than calls of an actor: a task that was lost runs on any node, and a worker outlives its window.
"""

import json
import logging
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import ray

from graphs.support import InputError, RunError, first_line, say
from graphs.support.capacity import peak_bytes, thread_limits
from graphs.support.process import allowing_gpu, holds_gpu_memory
from tuner.classifying.classifier import Classifier
from tuner.classifying.predicting import Answered, Batch
from tuner.internals import stop_datasets
from tuner.options import Answers
from tuner.runtime.shipping import Shipment, encoder_places
from tuner.runtime.slots import Slot, live_runs, live_shapes, node_shapes

__all__ = ["ClusterAnswers"]

_ON_CPU = Slot(1, 0)
_ON_GPU = Slot(1, 1)
_WINDOWS = 2  # under way at once, so that the cluster is busy while one ends and the next is read
_BATCHES_PER_SLOT = 4
_LEAST_BATCHES = 16  # in a window, to repay starting a dataset
_MEMORY_MARGIN = 1.25  # over the first batch's peak
_RETRIES = 8  # of a batch whose worker died
_POLL_SECONDS = 0.2
_NOTICE_SECONDS = 20
_NODE_SECONDS = 600  # the wait for a node that can run a batch: a cloud takes minutes to start one
_ELSEWHERE = "label on this machine, without --address"


class _Window(NamedTuple):
    """A running dataset. A thread adds to `rows`, one for each batch, until `reading` is done."""

    rows: deque[dict[str, str]]
    reading: Future[None]


class ClusterAnswers:
    """An `Answerer` on the connected cluster. With `gpu`, a classifier that has an encoder gets the cluster's GPUs."""

    def __init__(self, classifier: Classifier, folder: Path, asked: Answers, gpu: bool) -> None:
        classifier.check(asked)
        shapes = node_shapes()
        if not any(not shape or _ON_CPU.count_in(shape) for shape in shapes):  # an empty shape has yet to join
            raise InputError(
                f"No node of the cluster has a CPU, and no autoscaler can add one. Add a worker, or {_ELSEWHERE}."
            )
        wants_gpu = gpu and bool(encoder_places(classifier))
        self._slot = _ON_GPU if wants_gpu and any(map(_ON_GPU.count_in, shapes)) else _ON_CPU
        self._memory = 0  # the bytes that a task reserves
        self._shipment = Shipment.of(classifier, folder)
        self._options = asked.given(Answers)
        self._windows: deque[_Window] = deque()

    def __call__(self, batches: Iterator[Batch]) -> Generator[Answered, None, None]:
        with _quiet(), ThreadPoolExecutor(_WINDOWS) as threads:
            try:
                # The first batch runs alone, to show what a worker needs.
                self._start(list(islice(batches, 1)), threads)
                for report in self._oldest_reports():
                    self._fit_to(report)
                    yield report["answers"]
                while True:
                    for _ in range(_WINDOWS - len(self._windows)):
                        size = max(_LEAST_BATCHES, _BATCHES_PER_SLOT * live_runs(self._slot))
                        self._start(list(islice(batches, size)), threads)
                    if not self._windows:
                        return
                    yield from (report["answers"] for report in self._oldest_reports())
            finally:
                while wait([window.reading for window in self._windows], _POLL_SECONDS).not_done:
                    stop_datasets(self._shipment.name)
                self._shipment.recall()

    def _start(self, batches: Sequence[Batch], threads: ThreadPoolExecutor) -> None:
        if not batches:
            return
        dataset = ray.data.from_blocks([pa.table({"text": pa.array(batch, pa.string())}) for batch in batches])
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        dataset.context.print_on_execution_start = False
        dataset.context.execution_no_progress_timeout_s = -1  # --explain can be slow; `_await` watches the nodes
        # With an environment of their own, the tasks get processes that run nothing else.
        variables = thread_limits(1) | {"SHORTTUNE_SHIPMENT": self._shipment.name, "SHORTTUNE_SLOT": str(self._slot)}
        dataset = dataset.map_batches(
            _answer,
            fn_args=(self._shipment, self._options, bool(self._slot.gpus)),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=self._slot.cpus,
            num_gpus=self._slot.gpus,
            memory=self._memory or None,
            runtime_env={"env_vars": variables},
            max_calls=0,  # Ray would end a GPU's worker after each task
            max_retries=_RETRIES,
        )
        dataset.set_name(self._shipment.name)
        rows: deque[dict[str, str]] = deque()
        self._windows.append(_Window(rows, threads.submit(rows.extend, dataset.iter_rows())))

    def _oldest_reports(self) -> Iterator[dict[str, Any]]:
        """Those of the oldest window, if there is one, as they come."""
        if not self._windows:
            return
        window = self._windows[0]
        while self._await(window):
            yield json.loads(window.rows.popleft()["report"])
        try:
            window.reading.result()
        except ray.exceptions.RayError as error:
            raise RunError(
                f"The cluster could not label a batch: {first_line(getattr(error, 'cause', error))}\n"
                f"Check that every node has enough memory and this version of shorttune, or {_ELSEWHERE}."
            ) from error
        self._windows.popleft()

    def _await(self, window: _Window) -> bool:
        """Wait for a window's next row. False if it has no more."""
        said = had_node = time.monotonic()
        while not window.rows and wait([window.reading], _POLL_SECONDS).not_done:
            now = time.monotonic()
            if any(memory >= self._memory for memory in self._node_memories()):
                said = had_node = now
            elif now - had_node > _NODE_SECONDS:
                raise RunError(
                    f"For {_NODE_SECONDS / 60:g} minutes the cluster has had no node with {self._needs()}. "
                    f"Add one, or {_ELSEWHERE}."
                )
            elif now - said > _NOTICE_SECONDS:
                said = now
                say(f"Waiting for a node with {self._needs()}.")
        return bool(window.rows)

    def _fit_to(self, report: dict[str, Any]) -> None:
        """Reserve what the first batch took, but no more than a node has: Ray would wait for ever."""
        if self._slot.gpus and not report["used_gpu"]:
            say("Ray lists a GPU, but torch cannot use CUDA there, so labelling runs on CPUs.")
            self._slot = _ON_CPU
        self._memory = int(min(_MEMORY_MARGIN * report["peak_bytes"], max(self._node_memories(), default=0)))

    def _node_memories(self) -> list[float]:
        """The bytes of each live node that is large enough for a slot."""
        return [shape.get("memory", 0) for shape in live_shapes() if self._slot.count_in(shape)]

    def _needs(self) -> str:
        return f"{self._slot} and {self._memory / 2**30:.1f} GiB" if self._memory else str(self._slot)


@contextmanager
def _quiet() -> Iterator[None]:
    """Ray Data prints its plan for each window, and a traceback for each error that we word ourselves."""
    import ray.data  # sets its logger's level

    logger = logging.getLogger(ray.data.__name__)
    before = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(before)


def _answer(block: Any, shipment: Shipment, options: dict[str, Any], gpu: bool) -> Any:
    """What a worker runs. The answers go back as JSON, since Arrow would give each batch types of its own."""
    with allowing_gpu(gpu):
        answers = shipment.load().answer(block["text"].to_pylist(), **options)
    report = {"answers": answers, "peak_bytes": peak_bytes(), "used_gpu": holds_gpu_memory()}
    return pa.table({"report": [json.dumps(report)]})
