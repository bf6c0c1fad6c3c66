"""`make test-gpu`: the CUDA tests, a search on shares of a GPU, and packs against single seeds. It needs no network.

With `--rehearse` the same steps run briefly on the CPU, with a logical GPU. That tests this file and no GPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import torch
from scipy.stats import ttest_rel

from benchmarks.measuring import Row, command, processor
from graphs.support.process import best_device
from tuner.api.searching import plan_search
from tuner.options import Search as SearchOptions
from tuner.runtime.queue import Job, Outcome
from tuner.runtime.worker import Shared, run_seeds
from tuner.store.searches import Search

_SHARE = 0.25
_PACK_MEMORY = 2**31
_TEST_SECONDS = 270  # with the search's limit, this leaves the packs three of the ten minutes
_SEARCH_SECONDS = 120
_TIE_LEVEL = 0.001  # a pack draws other random numbers, so its scores can only tie


@dataclass(frozen=True)
class Check(Row):
    """A figure, and whether it is as it should be."""

    passed: bool


@dataclass(frozen=True)
class Setup:
    """Where the steps train, and how much."""

    device: str
    trials: int
    seeds: int
    steps: int


_REAL = Setup("cuda", trials=12, seeds=10, steps=100)
_REHEARSAL = Setup("cpu", trials=3, seeds=3, steps=10)


def cuda_tests(setup: Setup, folder: Path) -> Iterator[Check]:
    """On a GPU, a test that skips has shown nothing, and fails the step."""
    results = folder / "cuda.xml"
    words = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", f"--junitxml={results}"]
    code = subprocess.run(words, cwd=Path(__file__).parents[1], stdout=sys.stderr, timeout=_TEST_SECONDS).returncode
    (suite,) = ElementTree.parse(results).getroot()
    tests, failures, errors, skipped = (int(suite.attrib[name]) for name in ("tests", "failures", "errors", "skipped"))
    measured = f"{tests - failures - errors - skipped} passed, {failures + errors} failed, {skipped} skipped"
    yield Check("CUDA tests", measured, code == 0 and not (skipped and setup.device == "cuda"))


def shared_search(setup: Setup, folder: Path) -> Iterator[Check]:
    """The command as a user gives it."""
    data = ("--dataset", "demo", "--space", "demo", "--encoder", "none", "--no-english-resources", "--offline")
    size = ("--trials", setup.trials, "--seeds", setup.seeds, "--set", f"max_steps={setup.steps}")
    place = ("--gpus-per-trial", _SHARE, "--time-budget", f"{_SEARCH_SECONDS}s", "--workdir", folder, "--local")
    logical = {"RAY_OVERRIDE_RESOURCES": json.dumps({"GPU": 1})} if setup.device == "cpu" else {}
    seconds = command("search", *data, *size, *place, variables=logical | {"TUNER_EXECUTOR": "ray"}).seconds
    trials = Search(folder / "demo").trials()
    seeds = [seed for trial in trials for seed in trial.seeds]
    failed = sum(trial.state == "failed" for trial in trials)
    devices = {seed["device"] for seed in seeds}
    measured = (
        f"{len(trials)} trials, {failed} failed, {len(seeds)} seed runs on {', '.join(devices)} in {seconds:.0f} s"
    )
    yield Check(f"A search at {_SHARE:g} GPUs per trial", measured, not failed and devices == {setup.device})
    if setup.device == "cuda":
        at_once = _most_at_once(seeds)
        yield Check("Its trials at once", str(at_once), at_once > 1)
        peak = max(seed.get("peak_gpu_memory_mb", 0) for seed in seeds)
        share = _SHARE * torch.cuda.get_device_properties(0).total_memory / 2**20
        yield Check("Its peak GPU memory in a trial", f"{peak:,.0f} MB of {share:,.0f} MB", 0 < peak <= share)


def packs(setup: Setup, folder: Path) -> Iterator[Check]:
    """Each family's default config. A notice says that it was not packed, or not recorded as a CUDA graph."""
    fixed = {"encoder": "none", "max_steps": setup.steps}
    options = SearchOptions(dataset="demo", space="demo", params=fixed, english_resources=False, seeds=setup.seeds)
    plan = plan_search(options)
    for space in plan.space.families:
        settings = space.default()
        shared = replace(Shared.of([plan.builder.build(settings)], len(plan.corpus.classes)), device=setup.device)
        job = Job(space.family, space.family, settings.model_dump(), [plan.builder.keys(settings)], range(setup.seeds))
        ways = []
        for memory in (_PACK_MEMORY, 0):
            run_seeds(replace(shared, memory=memory), job, plan.splits[:2])  # loads the kernels
            started = time.perf_counter()
            outcomes = run_seeds(replace(shared, memory=memory), job, plan.splits)
            ways.append((outcomes, 60 * len(outcomes) / (time.perf_counter() - started)))
        (packed, packed_pace), (alone, lone_pace) = ways
        what = f"{space.family}, packed against one by one"
        if problems := _problems([*packed, *alone]):
            yield Check(what, " ".join(problems), False)
            continue
        scores = [[100 * outcome.result["accuracy"] for outcome in way] for way in (packed, alone)]
        accuracy = f"accuracy {np.mean(scores[0]):.1f} against {np.mean(scores[1]):.1f}"
        is_tie = scores[0] == scores[1] or ttest_rel(*scores).pvalue > _TIE_LEVEL
        yield Check(what, f"{packed_pace:.0f} against {lone_pace:.0f} seeds a minute, {accuracy}", is_tie)


def _problems(outcomes: list[Outcome]) -> list[str]:
    return sorted({problem for outcome in outcomes for problem in (outcome.failure, *outcome.notices) if problem})


def _most_at_once(seeds: list[dict[str, Any]]) -> int:
    """The most processes that were training at one moment. The seeds of a pack share its start and its time."""
    lengths: dict[tuple[int, float], float] = {}
    for seed in seeds:
        pack = seed["pid"], seed["started"]
        lengths[pack] = lengths.get(pack, 0) + seed["seconds"]
    return max(
        len({pid for (pid, start), length in lengths.items() if start <= moment < start + length})
        for _, moment in lengths
    )


def main() -> None:
    """Print the figures as Markdown. Every step runs, and the exit code is 1 if any has failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    setup = _REHEARSAL if parser.parse_args().rehearse else _REAL
    if setup.device == "cuda" and best_device() != "cuda":
        raise SystemExit(
            "torch finds no GPU that it can use. `make test-gpu FLAGS=--rehearse` runs the steps on a CPU."
        )
    os.environ["HF_HUB_OFFLINE"] = "1"
    torch.set_num_threads(1)
    started = time.perf_counter()
    checks: list[Check] = []
    with tempfile.TemporaryDirectory() as folder:
        for step in (cuda_tests, shared_search, packs):
            try:
                checks.extend(step(setup, Path(folder)))
            except subprocess.SubprocessError as error:
                checks.append(Check(step.__name__, str(error), False))
    machine = torch.cuda.get_device_name() if setup.device == "cuda" else "A rehearsal, which used no GPU"
    print(f"{machine}; {processor()}; torch {torch.__version__}; {time.perf_counter() - started:.0f} s\n")
    print("| What | Measured | |\n|---|---|---|")
    for check in checks:
        print(f"| {check.what} | {check.measured} | {'ok' if check.passed else 'FAILED'} |")
    raise SystemExit(0 if all(check.passed for check in checks) else 1)


if __name__ == "__main__":
    main()
