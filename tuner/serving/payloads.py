"""The JSON that `POST /predict` takes and gives."""

import json
import reprlib
from collections.abc import Sequence
from typing import Any

from .student import RefusalError
from .texts import join_fields

__all__ = ["MAX_BYTES", "MAX_CHARACTERS", "MAX_TEXTS", "TooLargeError", "parse_request", "predictions"]

MAX_BYTES = 2**20
MAX_TEXTS = 1000
MAX_CHARACTERS = 20_000  # of one text
_OPTIONS = {"top": (int,), "abstain": (int, float), "min_confidence": (int, float)}
_EXAMPLE = 'Send JSON such as {"texts": ["a text", "another"]}.'


class TooLargeError(RefusalError):
    """A request is past one of the limits."""


def parse_request(body: bytes, text_columns: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """A request's texts, and its options for `Student.answer`."""
    request = _parse_json(body)
    if not isinstance(request, dict) or not isinstance(request.get("texts"), list):
        raise RefusalError(f'The request has no list under "texts". {_EXAMPLE}')
    items = request.pop("texts")
    for name, value in request.items():
        if name not in _OPTIONS:
            raise RefusalError(f"Unknown key {reprlib.repr(name)}. Valid: texts, {', '.join(_OPTIONS)}.")
        if value is not None and type(value) not in _OPTIONS[name]:
            kind = "a number" if float in _OPTIONS[name] else "a whole number"
            raise RefusalError(f"{name} cannot be {reprlib.repr(value)}: it should be {kind}.")
    if len(items) > MAX_TEXTS:
        raise TooLargeError(f"The request has {len(items):,} texts. Send at most {MAX_TEXTS:,} at a time.")
    return [_text(item, f"texts[{at}]", text_columns) for at, item in enumerate(items)], request


def predictions(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """The answer: an object for each text, in their order."""
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}


def _parse_json(body: bytes) -> Any:
    try:
        return json.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RefusalError(f"The request is not UTF-8, at byte {error.start:,}. Encode it as UTF-8.") from error
    except RecursionError as error:
        raise RefusalError(f"The request is nested too deeply. {_EXAMPLE}") from error
    except ValueError as error:
        raise RefusalError(f"The request is not JSON ({error}). {_EXAMPLE}") from error


def _text(item: Any, place: str, text_columns: Sequence[str]) -> str:
    fields = _fields(item, place, text_columns)
    whole = "".join(filter(None, fields))
    if len(whole) > MAX_CHARACTERS:
        raise TooLargeError(f"{place} has {len(whole):,} characters. Shorten it to {MAX_CHARACTERS:,}.")
    try:
        whole.encode()
    except UnicodeEncodeError as error:
        raise RefusalError(
            f"{place} holds a lone surrogate, {whole[error.start]!a}, as when an emoji is cut in half. Remove it."
        ) from error
    return join_fields(fields)


def _fields(item: Any, place: str, text_columns: Sequence[str]) -> list[str | None]:
    """A misspelt field would quietly cost accuracy, so each must be there. It may be null, and others are ignored."""
    if isinstance(item, str):
        return [item]
    names = text_columns or ["text"]
    if not isinstance(item, dict):
        raise RefusalError(
            f"{place} cannot be {reprlib.repr(item)}: it should be a string, or an object with {_listed(names)}."
        )
    if missing := [name for name in names if name not in item]:
        raise RefusalError(f"{place} lacks {_listed(missing)}. Give {_listed(names)}, with null for an empty field.")
    for name in names:
        if not isinstance(item[name], str | None):
            raise RefusalError(f"{name!r} of {place} cannot be {reprlib.repr(item[name])}: it should be a string.")
    return [item[name] for name in names]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(map(repr, names))
