"""What each class is called, in words that an encoder can read."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex

from graphs.data.corpus import Corpus
from graphs.data.reading.cells import clean_label, clean_text
from graphs.data.reading.labels import label_key
from graphs.support import InputError, unknown_name, user_file
from graphs.support.yaml_files import read_yaml

__all__ = ["ClassNames", "name_classes", "named_labels", "with_named_classes"]

# A map of label to name, or its file; False for none; None for the labels themselves where they are words.
ClassNames = Mapping[Any, str] | str | os.PathLike[str] | bool | None

_GAPS = regex.compile(r"[_\W]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)")
_WORD = regex.compile(r"[\p{L}\p{M}]{3}|\p{Han}|\p{Hangul}")


def name_classes(corpus: Corpus, given: ClassNames = None) -> dict[str, str]:
    """The name of each label that has one. A benchmark has none unless they are given, as in the papers."""
    if given is False or (given is None and corpus.draw):
        return {}
    if given is None or given is True:
        return _own_names(corpus)
    source, names = _read(given, corpus.classes)
    for label in sorted(names.keys() - set(corpus.classes))[:1]:
        raise InputError(f"{source}: {unknown_name('label', label, corpus.classes)}")
    return _own_names(corpus) | names


def named_labels(given: ClassNames) -> frozenset[str]:
    """The labels that the user has given names for."""
    return frozenset(() if given is None or isinstance(given, bool) else _read(given, [])[1])


def with_named_classes(corpus: Corpus, given: ClassNames) -> Corpus:
    """With a further class, which has no text yet, for each label that only the given names have."""
    names = {} if given is None or isinstance(given, bool) else _read(given, corpus.classes)[1]
    new = [label for label in names if label not in corpus.classes]
    if not new:
        return corpus
    notice = f"No text has the label {', '.join(map(repr, new))}, so only its name says what belongs to it."
    return replace(corpus, classes=[*corpus.classes, *new], notices=(*corpus.notices, notice))


def _read(given: Mapping[Any, str] | str | os.PathLike[str], classes: list[str]) -> tuple[object, dict[str, str]]:
    source = "class_names" if isinstance(given, Mapping) else user_file(Path(given), "file of class names")
    names = given if isinstance(given, Mapping) else read_yaml(Path(source), as_text=True)
    spelt = {label_key(label): label for label in classes} | {label: label for label in classes}
    labels = [spelt.get(label) or spelt.get(label_key(label), label) for label in map(clean_label, names)]
    cleaned = dict(zip(labels, names.values(), strict=True))
    for label, name in cleaned.items():
        if not isinstance(name, str) or not clean_text(name):
            raise InputError(f"{source}: {label!r} needs a name or a description in words, not {name!r}.")
    return source, {label: clean_text(name) for label, name in cleaned.items()}


def _own_names(corpus: Corpus) -> dict[str, str]:
    written = {label: corpus.descriptions.get(label, label) for label in corpus.classes}
    spelled = _spelled(list(written.values()))
    return {label: spelled[name] for label, name in written.items() if spelled}


def _spelled(labels: list[str]) -> dict[str, str]:
    """`card_arrival` as `card arrival`. Nothing if any label is a code, or two differ only by a number or letter."""
    names = {label: _GAPS.sub(" ", label).strip().lower() for label in labels}
    words = {tuple(word for word in name.split() if _WORD.search(word)) for name in names.values()}
    return names if all(words) and len(words) == len(labels) else {}
