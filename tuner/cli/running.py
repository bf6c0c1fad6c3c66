"""Run a command: parse its flags, call its function of `tuner.api`, print, and choose the exit code."""

import argparse
import atexit
import errno
import gc
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, NoReturn

from graphs.support import InputError, RunError, say, unknown_name
from graphs.support.process import rare_full_collections
from tuner.cli.flags import declare
from tuner.options import COMMANDS, Placement
from tuner.reporting.terminal import show_json
from tuner.reporting.wording import command_line
from tuner.version import __version__

__all__ = ["explain", "main", "run_command"]

_BAD_INPUT, _FAILURE, _INTERRUPTED = 2, 1, 130
_WORSE = 3
_SIGNALLED = 128  # a shell adds the signal's number to this


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def run_command(name: str, argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        if name not in COMMANDS:
            raise InputError(unknown_name("command", name, COMMANDS))
        # A flag that is not given is left out, so that the defaults are those of `tuner.api` alone.
        parser = _Parser(f"shorttune {name}", argument_default=argparse.SUPPRESS, allow_abbrev=False)
        known = declare(parser, name)
        # Before argparse complains of what a mistyped flag leaves missing, name the flag itself.
        _check_flags(name, [word.partition("=")[0] for word in argv if word.startswith("--")], known)
        atexit.register(_leave_quickly)
        with rare_full_collections(), _clean_exit():
            arguments = vars(parser.parse_args(argv))
            answer = _call(name, arguments)
    except (InputError, RunError, OSError, MemoryError) as error:
        message, code = explain(error)
        if not isinstance(error, BrokenPipeError):
            say(f"error: {message}")
        return code
    except KeyboardInterrupt:
        going_on = f" Finished work is kept. To go on:\n  {command_line(name, *argv)}"
        say(f"\nInterrupted.{'' if name == 'predict' else going_on}")  # `predict` keeps no part of a file
        return _INTERRUPTED
    if "fail_if_worse" in arguments and answer and answer["worse"]:
        say("The classifier is worse than that of --against.")
        return _WORSE
    return 0


def _leave_quickly() -> None:
    """Spare Python the second that it spends on taking its libraries apart."""
    if "triton" not in sys.modules:  # it comes with torch for CUDA, and would list all of its objects as leaks
        gc.freeze()


@contextmanager
def _clean_exit() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack, so that scratch files are removed. One that is ignored stays so."""
    is_main = threading.current_thread() is threading.main_thread()
    caught = [each for each in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in caught:
        signal.signal(each, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)


def _check_flags(command: str, flags: Sequence[str], known: Sequence[str]) -> None:
    for flag in flags:
        if flag not in known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(flag, known, n=1, cutoff=0.5))
            if owners := [f"`{other}`" for other in COMMANDS if flag in declare(_Parser(), other)]:
                hint = f" It is a flag of {', '.join(owners)}, not of `{command}`."
            raise InputError(f"Unknown flag {flag}.{hint} See `shorttune {command} --help`.")


def _call(name: str, arguments: dict[str, Any]) -> Any:
    from model.registry import load_plugin
    from tuner import api
    from tuner.cli.printing import print_answer

    as_json = arguments.pop("json", False)
    if name == "predict" and "input" not in arguments and sys.stdin.isatty():
        raise InputError("There is nothing to label. Give --input FILE, or pipe texts in.")
    if name in ("predict", "suggest", "audit") and as_json and arguments.get("output", "-") == "-":
        raise InputError("--json prints a summary on stdout, so the rows need a file. Give -o FILE.")
    if as_json and "-" in (arguments.get("output"), arguments.get("trials")):
        raise InputError("--json prints on stdout, so nothing else can. Name a file instead of -.")
    if as_json and "format" in arguments and "output" not in arguments:
        raise InputError("--json and --format both print on stdout. Drop one, or add -o FILE for the table.")
    for plugin in arguments.pop("plugin", ()):
        load_plugin(plugin)
    if issubclass(COMMANDS[name], Placement):
        arguments.setdefault("local", False)
    answer = getattr(api, name)(**arguments)
    show_json(answer) if as_json else print_answer(name, answer, arguments)
    return answer


def explain(error: Exception) -> tuple[str, int]:
    """The message and the exit code for an error whose cause is known."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Finished work is kept: free some space and run this command again."
        return f"The disk is full ({error}). {remedy}", _FAILURE
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer texts or classes, or a machine with more.", _FAILURE
    if isinstance(error, PermissionError | FileExistsError | IsADirectoryError | NotADirectoryError):
        return f"{error.filename} cannot be used: {error.strerror}. Choose another path.", _BAD_INPUT
    return str(error), _BAD_INPUT if isinstance(error, InputError) else _FAILURE


def main() -> int:
    """The console script."""
    name, *argv = sys.argv[1:] or ["--help"]
    if name == "--version":
        sys.stdout.write(f"shorttune {__version__}\n")
    elif name in ("-h", "--help"):
        listing = "".join(f"  {command:9}{options.__doc__}\n" for command, options in COMMANDS.items())
        sys.stdout.write(f"usage: shorttune COMMAND [--help] | --version\n\n{listing}")
    else:
        return run_command(name, argv)
    return 0
