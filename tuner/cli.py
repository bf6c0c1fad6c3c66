"""The `shorttune` command, and what all commands share: parsing, error messages and exit codes.

A command is a module with `add_arguments(parser)` and `run(args)`. It imports heavy things inside `run`.
"""

import argparse
import errno
import importlib
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NoReturn

from graphs.errors import InputError, unknown_name
from graphs.progress import say
from tuner.errors import RunError
from tuner.version import __version__

__all__ = ["main", "run_command"]

COMMANDS = ("prepare", "search", "status", "export", "final", "ablate", "predict", "report", "ui", "pull")
_BAD_INPUT, _FAILURE, _INTERRUPTED = 2, 1, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def refuse_unknown_flags(self, argv: Sequence[str]) -> None:
        """Before argparse complains of what a mistyped flag leaves missing, name the flag itself."""
        for flag in (word.partition("=")[0] for word in argv if word.startswith("--")):
            if flag not in self._option_string_actions:
                nearest = get_close_matches(flag, self._option_string_actions, n=1, cutoff=0.5)
                hint = f" Did you mean {nearest[0]}?" if nearest else ""
                raise InputError(f"Unknown flag {flag}.{hint} See `{self.prog} --help`.")


def run_command(name: str, argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        if name not in COMMANDS:
            raise InputError(unknown_name("command", name, COMMANDS))
        command = importlib.import_module(f"tuner.{name}")
        parser = _Parser(prog=f"shorttune {name}", description=command.__doc__, allow_abbrev=False)
        command.add_arguments(parser)
        parser.refuse_unknown_flags(argv)
        return command.run(parser.parse_args(argv, argparse.Namespace(command=name, argv=argv))) or 0
    except InputError as error:
        say(f"error: {error}")
        return _BAD_INPUT
    except RunError as error:
        say(f"error: {error}")
        return _FAILURE
    except OSError as error:
        return _report_system_error(error)
    except KeyboardInterrupt:
        from tuner.printing import command_line

        say(f"\nInterrupted. Finished work is kept. To go on:\n  {command_line(name, *argv)}")
        return _INTERRUPTED


def _report_system_error(error: OSError) -> int:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        say(f"error: The disk is full ({error}). Finished work is kept: free some space and run this command again.")
        return _FAILURE
    if isinstance(error, PermissionError | FileExistsError | IsADirectoryError | NotADirectoryError):
        say(f"error: {error.filename} cannot be used: {error.strerror}. Choose another path.")
        return _BAD_INPUT
    if not isinstance(error, BrokenPipeError):
        say(f"error: {error}")
    return _FAILURE


def main() -> int:
    """The console script."""
    name, *argv = sys.argv[1:] or ["--help"]
    if name == "--version":
        sys.stdout.write(f"shorttune {__version__}\n")
    elif name in ("-h", "--help"):
        summaries = {command: importlib.import_module(f"tuner.{command}").__doc__ for command in COMMANDS}
        listing = "".join(f"  {command:9}{summary}\n" for command, summary in summaries.items())
        sys.stdout.write(f"usage: shorttune COMMAND [--help] | --version\n\n{listing}")
    else:
        return run_command(name, argv)
    return 0
