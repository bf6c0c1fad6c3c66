"""Failures that are not the user's input, and the wording of validation errors that are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from graphs.errors import InputError, unknown_name

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["RunError", "validated"]

Model = TypeVar("Model", bound="BaseModel")


class RunError(RuntimeError):
    """A run cannot go on, for a known reason. Commands print it without a traceback and exit with 1."""


def validated(kind: type[Model], values: Mapping[str, Any], source: object = None) -> Model:
    """Build a pydantic model, or name the first bad key. Without a `source`, keys are named as flags."""
    from pydantic import ValidationError

    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        *parents, key = (str(part) for part in first["loc"] or ("",))
        name = f"{source}: {'.'.join([*parents, key])}" if source else f"--{key.replace('_', '-')}"
        if first["type"] == "extra_forbidden":
            owner: Any = kind.model_fields[parents[0]].annotation if parents else kind
            message = f"{source}: {unknown_name('key', key, getattr(owner, 'model_fields', ()))}"
        elif first["type"] == "missing":
            message = f"{name} is missing. Add it."
        else:
            message = f"{name} cannot be {first['input']!r}: {first['msg'].replace('Input should', 'it should')}."
        raise InputError(message) from error
