"""From starting a process to its first answer. The files are in the page cache, as the first start is not counted."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.serving.environments import VARIABLES
from benchmarks.serving.servers import serving

__all__ = ["median_start", "start_release", "start_server"]

_STARTS = 3
_ANSWER_AND_WAIT = """
import sys, tuner
print(tuner.load_classifier("classifier").predict([sys.argv[1]]), flush=True)
sys.stdin.read()
"""

Start = dict[str, float]


def median_start(start: Callable[[], Start]) -> Start:
    """The median of each figure."""
    start()
    starts = [start() for _ in range(_STARTS)]
    return {name: round(statistics.median(each[name] for each in starts), 2) for name in starts[0]}


def start_server(python: Path, student: Path, text: str) -> Start:
    """`serve.py`, asked over HTTP."""
    started = time.perf_counter()
    with serving(python, student) as server:
        server.predict([text])
        return _spent(server.process, started)


def start_release(release: Path, text: str) -> Start:
    """The release's classifier in the folder of `fit_release`, asked in Python. It waits for no hub."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _ANSWER_AND_WAIT, text]
    variables = VARIABLES | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen(command, cwd=release, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        if not (child.stdout and child.stdout.readline()):
            raise RuntimeError("The release's classifier gave no answer.")
        return _spent(psutil.Process(child.pid), started)


def _spent(process: psutil.Process, started: float) -> Start:
    times = process.cpu_times()
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": times.user + times.system,
        "megabytes": process.memory_info().rss / 1e6,
    }
