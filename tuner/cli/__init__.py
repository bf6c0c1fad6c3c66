"""The `shorttune` command: flags in, one call of `tuner.api`, and its answer printed."""

from tuner.cli.running import main, run_command

__all__ = ["main", "run_command"]
