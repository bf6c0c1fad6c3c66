"""Check where results will go before the slow work that makes them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from graphs.errors import InputError
from graphs.reading.writing import check_table_format
from tuner.classifying.record import RECORD, read_record

__all__ = ["check_classifier_folder", "check_table_file"]

_LITTER = {".DS_Store", "Thumbs.db"}  # left by looking at a folder


def check_classifier_folder(folder: Path, others: Iterable[Path] = ()) -> None:
    """Saving replaces the whole folder, so it may hold nothing but a classifier, and none of the `others`."""
    real = folder.resolve()
    if real == Path.cwd() or real.is_mount():
        raise InputError(f"{folder} cannot be replaced by a classifier. Name a new folder inside it.")
    for other in others:
        if other.resolve().is_relative_to(real):
            raise InputError(f"{other} cannot lie in {folder}, which is for the classifier alone. Choose another path.")
    if real.is_file():
        raise InputError(f"{folder} is a file, and a classifier is a folder. Choose another path.")
    if real.is_dir() and (found := {child.name for child in real.iterdir()} - _LITTER):
        own = {RECORD, *read_record(folder).files} if RECORD in found else set()
        if foreign := sorted(found - own):
            raise InputError(
                f"{folder} holds {foreign[0]!r}, which is no part of a classifier and would be lost. "
                "Move it, or name a new folder."
            )
    _check_parent(folder)


def check_table_file(path: Path, columns: Sequence[str], inputs: Iterable[Path]) -> None:
    """Refuse a file that could not be written, or that is one of the `inputs`."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file, such as {path / 'labelled.csv'}.")
    if path.exists() and any(map(path.samefile, inputs)):
        raise InputError(f"Cannot write {path}: it is also an input, which would be lost. Choose another path.")
    check_table_format(path, columns)
    _check_parent(path)


def _check_parent(path: Path) -> None:
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {path}: {parent} is not a folder that you may write to. Choose another path.")
