"""Real searches through Ray: wall time, use of slots, memory, and the delay of light commands."""

import statistics
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import torch

from benchmarks.measuring import Row, command, isolated, run_seeds
from graphs.data.datasets import load_dataset
from graphs.support.process import environment
from model.registry import make_settings
from tuner.runtime.session import KEEP_MEMORY
from tuner.store.searches import Search

Seeds = Sequence[dict[str, Any]]

_KEPT = Path("runs") / "benchmarks"
# Trials of equal cost: only weight decay varies, and no run stops early.
_EQUAL_TRIALS = "mi-delight: {max_steps: %d, patience: 1000, weight_decay: {low: 1.0e-6, high: 1.0e-3, log: true}}"
_THRESHOLDS = "shine: {max_steps: 20, text_view: true, edge_threshold: [0.0, 2.0, 2.95]}"
_ONE_ENCODER = Path(__file__).with_name("one_encoder.yaml")


def search_rows() -> Iterator[Row]:
    """A TagMyNews search of 90 trials, whose record is kept, and the light commands on it."""
    flags = ("--dataset", "tagmynews", "--space", _ONE_ENCODER)
    command("prepare", *flags)
    _KEPT.mkdir(parents=True, exist_ok=True)
    workdir = Path(tempfile.mkdtemp(prefix="search-", dir=_KEPT))
    seconds = command("search", *flags, "--workdir", workdir, "--local").seconds
    search = Search(workdir / "tagmynews")
    seeds, slots = _seeds(search), psutil.cpu_count()
    share = sum(seed["seconds"] for seed in seeds) / (slots * seconds)
    what = f"A TagMyNews search ({search.budget} trials)"
    yield Row(what, f"{seconds / 60:.1f} min, {len(seeds)} seed runs")
    yield Row("Its slots' time spent training, start-up included", f"{share:.1%}")
    saved = search.budget * search.header.protocol.seeds / len(seeds)
    yield Row("Its seed runs saved by pruning", f"{saved:.2f}×")
    for words in (
        ("prepare", *flags),
        ("search", "--help"),
        ("status", "--name", "tagmynews", "--workdir", workdir),
    ):
        delay = statistics.median(command(*words).seconds for _ in range(3))
        what = "--help" if "--help" in words else f"{words[0]}, cached"
        yield Row(what, f"{delay:.2f} s")


def slot_rows() -> Iterator[Row]:
    """Seeds per minute with two slots and with one."""
    one, two = (_pace(_EQUAL_TRIALS % 60, slots, "--gpus-per-trial", 0) for slots in (1, 2))
    measured = f"{two / one:.2f}× ({two:.1f} against {one:.1f} seeds a minute)"
    yield Row("Two trial slots against one", measured)
    one, two = map(_bare_pace, (1, 2))
    yield Row("The same in bare processes, without Ray", f"{two / one:.2f}× ({two:.1f} against {one:.1f})")


def memory_rows() -> Iterator[Row]:
    """Peak memory at the ends of δ_s's range, and over 100 trials in one actor."""
    seeds = _search(_THRESHOLDS, "--trials", 4, "--seeds", 1, "--max-concurrent", 1)
    peak = max(seed["peak_memory_mb"] - seed["shared_memory_mb"] for seed in seeds)
    what = "Peak memory of SHINE with the text view, at δ_s from 0 to 2.95, less the shared artifacts"
    yield Row(what, f"{peak:,.0f} MB")
    short = ("--set", "max_steps=30", "--seeds", 1, "--max-concurrent", 1)
    seeds = _search(_ONE_ENCODER.read_text(), "--trials", 100, *short)
    peaks = [seed["peak_memory_mb"] for seed in seeds]
    early, late, actors = max(peaks[:25]), max(peaks[-25:]), len({seed["pid"] for seed in seeds})
    what = "Peak memory over 100 trials of three families, at 30 steps each"
    measured = f"{early:,.0f} MB in the first 25, {late:,.0f} MB in the last 25, in {actors} actor"
    yield Row(what, measured)
    yield Row("The largest of them, with the shared artifacts", f"{max(peaks):,.0f} MB")


def _pace(space: str, slots: int, *flags: object) -> float:
    """Seeds a minute, from when the last slot has warmed up to when the first one runs out of work."""
    seeds = _search(space, "--trials", 3 * slots, "--seeds", 4, "--no-prune", "--max-concurrent", slots, *flags)
    spans: dict[int, list[tuple[float, float]]] = {}
    for seed in seeds:
        spans.setdefault(seed["pid"], []).append((seed["started"], seed["started"] + seed["seconds"]))
    start, end = max(own[0][1] for own in spans.values()), min(own[-1][1] for own in spans.values())
    shares = (max(0, min(b, end) - max(a, start)) / (b - a) for own in spans.values() for a, b in own)
    return 60 * sum(shares) / (end - start)


def _bare_pace(processes: int) -> float:
    """What the machine itself allows: seeds a minute in processes that only train."""
    arguments = load_dataset("tagmynews"), make_settings("mi-delight", {"max_steps": 60, "patience": 1000}), 5
    with environment(KEEP_MEMORY), ThreadPoolExecutor(processes) as threads:
        runs = threads.map(lambda _: isolated(partial(run_seeds, scored=False), *arguments), range(processes))
        return sum(60 / run.seconds for run in runs)


def _search(space: str, *flags: object) -> Seeds:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "space.yaml")).write_text(space)
        variables = {"CUDA_VISIBLE_DEVICES": "0"} if torch.cuda.is_available() else {}
        words = ("--dataset", "tagmynews", "--space", path, "--workdir", folder, "--local", *flags)
        command("search", *words, variables=variables)
        return _seeds(Search(Path(folder, "tagmynews")))


def _seeds(search: Search) -> Seeds:
    return sorted((seed for trial in search.trials() for seed in trial.seeds), key=lambda seed: seed["started"])
