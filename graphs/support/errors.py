"""Errors with a known cause, which commands print without a traceback, and their wording."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, get_args, get_origin

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["InputError", "MissingResourceError", "RunError", "first_line", "unknown_name", "validated"]

_QUOTED_LENGTH = 300


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy. Commands exit with 2."""


class RunError(RuntimeError):
    """A run cannot go on, for a known reason. Commands exit with 1."""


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


def validated[Model: BaseModel](kind: type[Model], values: Mapping[str, Any], source: object = None) -> Model:
    """Build a pydantic model, or name the first bad key. Without a `source`, keys are named as flags."""
    from pydantic import ValidationError

    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key comes first, since it also explains a missing one.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        *parents, key = (str(part) for part in first["loc"] or ("",))
        name = f"{source}: {'.'.join([*parents, key])}" if source else f"--{key.replace('_', '-')}"
        if first["type"] == "extra_forbidden":
            owner: Any = kind.model_fields[parents[0]].annotation if parents else kind
            owner = next(iter(get_args(owner)), owner) if get_origin(owner) is list else owner
            message = f"{source}: {unknown_name('key', key, getattr(owner, 'model_fields', ()))}"
        elif first["type"] == "missing":
            message = f"{name} is missing. Add it."
        else:
            message = f"{name} cannot be {first['input']!r}: {first['msg'].replace('Input should', 'it should')}."
        raise InputError(message) from error
