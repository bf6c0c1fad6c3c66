"""The files of `export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphs.data.writing import write_table
from graphs.support import say, write_text
from model.metrics import METRICS
from tuner.reporting.wording import command_line, flags_for
from tuner.store.searches import Search, Trial

__all__ = ["write_configs", "write_trials"]

_SEED_COLUMNS = {
    "seed": "seed",
    **{f"validation_{metric}": metric for metric in METRICS},
    **{name: name for name in ("steps", "seconds", "peak_memory_mb")},
}


def write_configs(search: Search, trials: Sequence[Trial], target: Path, ranked: bool) -> None:
    """Write the first to `target`. If `ranked`, `best.yaml` gives best-1.yaml and so on, and a folder top-1.yaml."""
    pattern = target if target.suffix.lower() in (".yaml", ".yml") else target / "top.yaml"
    paths = [pattern.with_stem(f"{pattern.stem}-{rank}") for rank in range(1, len(trials) + 1)] if ranked else [target]
    for path, trial in zip(paths, trials, strict=True):
        write_text(path, search.config(trial).to_yaml())
        say(f"Wrote {trial.name} to {path}.")
    flags = flags_for(search.folder.parent, search.header.plugins)
    say(f"For test scores:\n  {command_line('final', '--config', paths[0], *flags)}")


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
