"""What the benchmarks share: result rows, and timing in a process of its own."""

import multiprocessing
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.networks import train
from graphs.data.corpus import Corpus
from graphs.support.capacity import peak_bytes
from graphs.support.process import environment
from graphs.views.builder import ArtifactBuilder
from model.metrics import measure
from model.settings import Settings
from model.task import Rows, Split
from tuner.experiment.protocol import Protocol, Splitter
from tuner.runtime.session import KEEP_MEMORY

__all__ = [
    "PAPERS",
    "Ran",
    "Row",
    "Seeds",
    "command",
    "isolated",
    "peak_megabytes",
    "processor",
    "run_seeds",
    "unused_rows",
]

PAPERS = ("mi-delight", "shine")


@dataclass(frozen=True)
class Row:
    """One line of the table."""

    what: str
    measured: str


@dataclass(frozen=True)
class Seeds:
    """Means over some seeds, with each seed's accuracy on development texts that it did not see."""

    seconds: float
    steps: float
    accuracies: list[float]
    megabytes: float


@dataclass(frozen=True)
class Ran:
    """A command's wall time, and what it printed."""

    seconds: float
    stdout: bytes


def isolated[T](function: Callable[..., T], *arguments: Any, variables: Mapping[str, str] | None = None) -> T:
    """Call a function in a new process, set up as a trial's is, so that time and peak memory are its own."""
    with (
        environment(KEEP_MEMORY | dict(variables or {})),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """This process's peak resident memory."""
    return peak_bytes() / 2**20


def processor() -> str:
    """The machine's cores, their make, and the widest instructions that torch uses on them."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    make = named[1] if named else platform.machine()
    return f"{os.cpu_count()} cores of {make} with {torch.backends.cpu.get_cpu_capability()}"


def run_seeds(corpus: Corpus, settings: Settings, seeds: int, *, scored: bool = True) -> Seeds:
    """Train search seeds to their end on one thread. No label of the evaluation part is read."""
    torch.set_num_threads(1)
    artifacts, classes = ArtifactBuilder(corpus.texts).build(settings), len(corpus.classes)
    splitter = Splitter(corpus, Protocol(seeds=seeds))
    splits = splitter.search_splits()
    train(artifacts, settings.model_copy(update={"max_steps": 1}), classes, splits[0])  # torch's lazy imports
    seconds, steps, accuracies = [], [], []
    for split in splits:
        started = time.perf_counter()
        run = train(artifacts, settings, classes, split)
        seconds.append(time.perf_counter() - started)
        steps.append(run.fit.steps_run)
        if scored:
            unused = unused_rows(splitter, split)
            accuracies.append(measure(run.network.probabilities(unused), corpus.labels[unused])["accuracy"])
    return Seeds(float(np.mean(seconds)), float(np.mean(steps)), accuracies, peak_megabytes())


def unused_rows(splitter: Splitter, split: Split) -> Rows:
    """The development texts outside a search seed's pool."""
    return np.setdiff1d(splitter.development_rows(), split.pool.rows)


def command(name: str, *argv: object, variables: Mapping[str, str] | None = None) -> Ran:
    """Run a shorttune command as a user would."""
    started = time.perf_counter()
    words = [sys.executable, "-m", f"tuner.{name}", *map(str, argv)]
    done = subprocess.run(words, check=True, stdout=subprocess.PIPE, env=os.environ | dict(variables or {}))
    return Ran(time.perf_counter() - started, done.stdout)
