"""Errors that the user can mend. Commands print them without a traceback and exit with 2."""

from collections.abc import Iterable
from difflib import get_close_matches

__all__ = ["InputError", "MissingResourceError", "first_line", "unknown_name"]

_QUOTED_LENGTH = 300


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class MissingResourceError(InputError):
    """A dataset, language resource or encoder is not on this machine and could not be fetched."""


def first_line(error: object) -> str:
    """The gist of a library's or a program's error, to quote in a message of our own."""
    return str(error).strip().partition("\n")[0][:_QUOTED_LENGTH]


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the nearest valid name and the full list."""
    names = sorted(valid)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} Valid: {', '.join(names)}."
