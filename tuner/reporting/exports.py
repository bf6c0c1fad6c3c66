"""The files of `export`."""

from collections.abc import Sequence
from pathlib import Path

from graphs.data.writing import write_table
from graphs.support import say
from graphs.support.outputs import write_output
from model.metrics import METRICS
from tuner.reporting.wording import command_line, flags_for
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["config_paths", "write_configs", "write_trials"]

_SEED_COLUMNS = {
    "seed": "seed",
    **{f"validation_{metric}": metric for metric in METRICS},
    **{name: name for name in ("steps", "seconds", "peak_memory_mb")},
}


def config_paths(target: Path, top: int | None) -> list[Path]:
    """Just `target`, or with `top` a numbered file for each: best-1.yaml for best.yaml, top-1.yaml in a folder."""
    pattern = target if target.suffix.lower() in (".yaml", ".yml") else target / "top.yaml"
    return [pattern.with_stem(f"{pattern.stem}-{rank}") for rank in range(1, top + 1)] if top else [target]


def write_configs(search: Search, trials: Sequence[Trial], paths: Sequence[Path]) -> None:
    """Write each trial's config, and say how to go on."""
    for path, trial in zip(paths, trials, strict=False):
        write_output(path, search.config(trial).to_yaml())
        say(f"Wrote {trial.name} to {path}.")
    flags = flags_for(search.folder.parent, search.plugins)
    say(f"For test scores:\n  {command_line('final', '--config', paths[0], *flags)}")


def write_trials(trials: Sequence[Trial], path: Path | None) -> int:
    """Write a row for each trial and seed, or one for a trial without a seed. Returns the number of rows."""
    parameters = list(dict.fromkeys(name for trial in trials for name in trial.params))
    rows = []
    for trial in trials:
        outcome = (trial.name, trial.family, trial.state, trial.reason)
        for seed in trial.seeds or [{}]:
            rows.append([*outcome, *map(seed.get, _SEED_COLUMNS.values()), *map(trial.params.get, parameters)])
    write_table(path, ["trial", "model", "state", "reason", *_SEED_COLUMNS, *parameters], rows)
    return len(rows)
