"""Seeds in packs against seeds one by one: their accuracy on any device, and their pace on a GPU."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from scipy.stats import ttest_rel

from benchmarks.measuring import PAPERS, Row, isolated, unused_rows
from graphs.data.datasets import load_dataset
from graphs.support.process import best_device
from graphs.views.builder import ArtifactBuilder
from model.registry import find_family, make_settings
from model.task import Task
from tuner.experiment.protocol import Protocol, Splitter

__all__ = ["accuracies", "accuracy_rows", "gpu_rows"]

_HOST_MEMORY = 2**31


def accuracies(dataset: str, model: str, packed: bool) -> list[float]:
    """Each search seed of the default config, in percent of the development texts outside its pool."""
    corpus, family, settings = load_dataset(dataset), find_family(model), make_settings(model, {})
    splits = (splitter := Splitter(corpus, Protocol())).search_splits()
    artifacts, rows = ArtifactBuilder(corpus.texts).build(settings), unused_rows(splitter, splits[0])
    task = Task(artifacts, len(corpus.classes), device=best_device(), memory=_HOST_MEMORY * packed)
    answers = (
        family.predict(task, settings, fit.weights, rows) for fit in family.validate_many(task, settings, splits)
    )
    return [100 * float(np.mean(found.argmax(axis=1) == corpus.labels[rows])) for found in answers]


def accuracy_rows() -> Iterator[Row]:
    """A pack draws other random numbers, and repeats a shared neighbour, so the two can only tie."""
    for dataset in ("tagmynews", "ohsumed"):
        for model in PAPERS:
            packed, alone = (accuracies(dataset, model, way) for way in (True, False))
            low, high = ttest_rel(packed, alone).confidence_interval()
            measured = f"{np.mean(packed):.1f} against {np.mean(alone):.1f} [{low:+.1f}, {high:+.1f}]"
            yield Row(f"{model} on {dataset}, packed against one by one", measured)


def gpu_rows() -> Iterator[Row]:
    """Seeds of 200 steps a minute on TagMyNews, with 1, 2, 4 and 8 processes on one GPU."""
    if not torch.cuda.is_available():
        yield Row("Seeds a minute on a GPU", "not measured: no CUDA device")
        return
    for model in PAPERS:
        ArtifactBuilder(load_dataset("tagmynews").texts).build(make_settings(model, {}))
        for packed, processes in ((way, count) for way in (False, True) for count in (1, 2, 4, 8)):
            with ThreadPoolExecutor(processes) as threads:
                running = [threads.submit(isolated, _pace, model, packed, 1 / processes) for _ in range(processes)]
                paces, peaks = zip(*(each.result() for each in running), strict=True)
            what = f"{model}, {'packed' if packed else 'one by one'}, {processes} per {torch.cuda.get_device_name()}"
            yield Row(what, f"{sum(paces):.0f} seeds a minute, {max(peaks) / 2**20:.0f} MB each")


def _pace(model: str, packed: bool, share: float) -> tuple[float, int]:
    """Seeds a minute, and the peak of the device's memory."""
    torch.set_num_threads(1)
    corpus, family = load_dataset("tagmynews"), find_family(model)
    settings, splits = (
        make_settings(model, {"max_steps": 200, "patience": 99}),
        Splitter(corpus, Protocol()).search_splits(),
    )
    memory = int(share * torch.cuda.get_device_properties(0).total_memory) * packed
    task = Task(ArtifactBuilder(corpus.texts).build(settings), len(corpus.classes), device="cuda", memory=memory)
    list(family.validate_many(task, settings, splits[:2]))  # loads the kernels
    started = time.perf_counter()
    seeds = len(list(family.validate_many(task, settings, splits)))
    return 60 * seeds / (time.perf_counter() - started), torch.cuda.max_memory_allocated()
