"""The files of `export`, and the check that no output takes the place of an input."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphs.errors import InputError
from graphs.reading import write_table
from graphs.storage import write_text
from model.metrics import METRICS
from tuner.journal import JOURNAL
from tuner.searching.record import Search, Trial

__all__ = ["check_output", "write_ranked_configs", "write_trials"]

_SEED_COLUMNS = {
    "seed": "seed",
    **{f"validation_{metric}": metric for metric in METRICS},
    **{name: name for name in ("steps", "seconds", "peak_memory_mb")},
}


def check_output(search: Search, path: Path) -> None:
    """Refuse to write over a folder, the search's data or its journal."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    inputs = [*search.spec.dataset.files(), search.folder / JOURNAL]
    if path.exists() and any(path.samefile(each) for each in inputs):
        raise InputError(f"{path} is the data or the journal of the search {search.name!r}. Choose another path.")


def write_ranked_configs(search: Search, trials: Sequence[Trial], target: Path) -> list[Path]:
    """Write `best.yaml` as best-1.yaml, best-2.yaml and so on. Any other target is a folder for top-1.yaml…"""
    pattern = target if target.suffix.lower() in (".yaml", ".yml") else target / "top.yaml"
    paths = [pattern.with_stem(f"{pattern.stem}-{rank}") for rank in range(1, len(trials) + 1)]
    for path, trial in zip(paths, trials, strict=True):
        write_text(path, search.config(trial).to_yaml())
    return paths


def write_trials(trials: Sequence[Trial], path: Path) -> int:
    """Write a row for each trial and seed, or one for a trial without a seed. Returns the number of rows."""
    parameters = list(dict.fromkeys(name for trial in trials for name in trial.params))
    rows: list[list[Any]] = [
        [
            *(trial.name, trial.family, trial.state, trial.reason),
            *(seed.get(key) for key in _SEED_COLUMNS.values()),
            *(trial.params.get(name) for name in parameters),
        ]
        for trial in trials
        for seed in trial.seeds or [{}]
    ]
    write_table(path, ["trial", "model", "state", "reason", *_SEED_COLUMNS, *parameters], rows)
    return len(rows)
