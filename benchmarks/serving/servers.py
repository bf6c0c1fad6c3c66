"""Start a folder's server, ask it, and hold it under load."""

import http.client
import json
import random
import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.serving.environments import VARIABLES

__all__ = ["Server", "hold_load", "serving"]

_CLIENTS = 16
_MOST_TEXTS = 8  # in a request of the load
_ROUNDING = 1.5e-4  # confidences have four decimals


@dataclass(frozen=True)
class Server:
    """A running `serve.py`."""

    process: psutil.Process
    port: int

    def predict(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        """Raises an OSError unless it answers with 200."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request("POST", "/predict", json.dumps({"texts": texts}).encode())
            response = connection.getresponse()
            if response.status != 200:
                raise OSError(f"The server answered {response.status}: {response.read()!r}")
            return list(json.loads(response.read())["predictions"])


@contextmanager
def serving(python: Path, student: Path) -> Iterator[Server]:
    """On a free port."""
    command = [str(python), str(student / "serve.py"), "--port", "0"]
    with subprocess.Popen(command, env=VARIABLES, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(psutil.Process(process.pid), _announced_port(process))
        finally:
            process.terminate()


def hold_load(
    server: Server, texts: Sequence[str], expected: Sequence[dict[str, Any]], seconds: float
) -> dict[str, Any]:
    """Each client asks again as soon as it is answered. `expected` are the answers that the texts got earlier."""
    deadline = time.monotonic() + seconds
    memory = []
    with ThreadPoolExecutor(_CLIENTS) as pool:
        clients = [pool.submit(_client, server, texts, expected, deadline, seed) for seed in range(_CLIENTS)]
        while time.monotonic() < deadline:
            memory.append(server.process.memory_info().rss / 1e6)
            time.sleep(seconds / 60)
    waits, outcomes = zip(*(request for client in clients for request in client.result()), strict=True)
    return {
        "clients": _CLIENTS,
        "seconds": seconds,
        "requests": len(outcomes),
        "errors": outcomes.count("error"),
        "other_answers": outcomes.count("other"),
        "median_ms": round(1000 * statistics.median(waits), 1),
        "p99_ms": round(1000 * float(np.quantile(waits, 0.99)), 1),
        "megabytes_by_sixth": [round(float(part.max()), 1) for part in np.array_split(memory, 6)],
    }


def _client(
    server: Server, texts: Sequence[str], expected: Sequence[dict[str, Any]], deadline: float, seed: int
) -> list[tuple[float, str]]:
    """Each request's seconds and outcome."""
    draws = random.Random(seed)
    requests = []
    while (started := time.monotonic()) < deadline:
        rows = draws.choices(range(len(texts)), k=draws.randrange(1, _MOST_TEXTS))
        unseen = f"order {draws.getrandbits(40):x}"  # so that a cache without a bound would show
        try:
            answers = server.predict([*(texts[row] for row in rows), unseen])
            is_same = all(_is_same(answer, expected[row]) for answer, row in zip(answers[:-1], rows, strict=True))
            outcome = "same" if is_same else "other"
        except (OSError, ValueError, http.client.HTTPException):
            outcome = "error"
        requests.append((time.monotonic() - started, outcome))
    return requests


def _is_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    is_as_sure = abs(first["confidence"] - second["confidence"]) < _ROUNDING
    return bool(is_as_sure and first["predicted_label"] == second["predicted_label"])


def _announced_port(process: subprocess.Popen[str]) -> int:
    said = ""
    for line in process.stderr or ():
        if announced := re.search(r"running on http://\S+:(\d+)", line):
            return int(announced[1])
        said += line
    raise RuntimeError(f"The server did not start:\n{said}")
