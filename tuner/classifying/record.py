"""classifier.json, which describes a classifier's folder. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from graphs.errors import InputError
from graphs.storage import check_format
from tuner.errors import validated

__all__ = ["RECORD", "Record", "read_record"]

CLASSIFIER_FORMAT = 1
RECORD = "classifier.json"


class Record(BaseModel):
    """Everything about a classifier but its arrays. docs/predicting.md explains each key."""

    format: int = CLASSIFIER_FORMAT
    model: str
    params: dict[str, Any]
    classes: dict[str, PositiveInt]
    temperature: float = Field(gt=0)
    texts: PositiveInt
    views: list[str]
    text_column: str | None = None
    encoder_probe: list[float] | None = None
    files: dict[str, str] = Field(default_factory=dict)
    origin: dict[str, Any] = Field(default_factory=dict)


def read_record(folder: Path) -> Record:
    """The record of the classifier in `folder`."""
    path = folder / RECORD
    if not path.is_file():
        problem = f"has no {RECORD}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}, so it is not a classifier. Name one that `final --save` wrote.")
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Copy it again, or repeat `final --save`.") from error
    check_format(stored, CLASSIFIER_FORMAT, path)
    return validated(Record, stored, path)
