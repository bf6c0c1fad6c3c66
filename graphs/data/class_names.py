"""What each class is called, in words that an encoder can read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import regex

from graphs.data.corpus import Corpus
from graphs.data.reading.cells import clean_text
from graphs.support import InputError, unknown_name, user_file
from graphs.support.yaml_files import read_yaml

__all__ = ["ClassNames", "name_classes"]

# A map of label to name, or its file; False for none; None for the labels themselves where they are words.
ClassNames = Mapping[Any, str] | str | os.PathLike[str] | bool | None

_GAPS = regex.compile(r"[_\W]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)")
_WORD = regex.compile(r"[\p{L}\p{M}]{3}|\p{Han}|\p{Hangul}")


def name_classes(corpus: Corpus, given: ClassNames = None) -> dict[str, str]:
    """The name of each label that has one. A benchmark has none unless they are given, as in the papers."""
    if given is False or (given is None and corpus.draw):
        return {}
    if given is None or given is True:
        return _spelled(corpus.classes)
    source = "class_names" if isinstance(given, Mapping) else user_file(Path(given), "file of class names")
    names = given if isinstance(given, Mapping) else read_yaml(Path(source), as_text=True)
    cleaned = {clean_text(label): name for label, name in names.items()}
    for label, name in cleaned.items():
        if label not in corpus.classes:
            raise InputError(f"{source}: {unknown_name('label', label, corpus.classes)}")
        if not isinstance(name, str) or not clean_text(name):
            raise InputError(f"{source}: {label!r} needs a name or a description in words, not {name!r}.")
    return _spelled(corpus.classes) | {label: clean_text(name) for label, name in cleaned.items()}


def _spelled(labels: list[str]) -> dict[str, str]:
    """`card_arrival` as `card arrival`. Nothing if any label is a code, or two differ only by a number or letter."""
    names = {label: _GAPS.sub(" ", label).strip().lower() for label in labels}
    words = {tuple(word for word in name.split() if _WORD.search(word)) for name in names.values()}
    return names if all(words) and len(words) == len(labels) else {}
