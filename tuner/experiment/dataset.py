"""How to read a corpus, for every command that trains."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from graphs.data.corpus import Corpus
from graphs.data.datasets import DEMO, is_built_in, load_dataset
from graphs.data.reading.hints import Hints
from graphs.support import InputError, find_user_file
from graphs.views.builder import ArtifactBuilder
from graphs.views.requirements import missing_resources
from model.settings import Settings

__all__ = ["Dataset", "Stored", "lacking_resources"]


class Stored(BaseModel):
    """A part of a config or of a journal's header."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Dataset(Stored):
    """Its files as the user typed them, the `reading` flags of `Hints`, and the fingerprint that it must have.

    Attributes:
        layouts: Unless it is given, only data without a fingerprint is read with them, as the others were not.
    """

    source: str
    text_column: str | list[str] | None = None
    label_column: str | None = None
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    unlabelled_values: list[str] = []
    multi_label: str | None = None
    separator: str | None = Field(default=None, exclude_if=operator.not_)
    layouts: bool | None = Field(default=None, exclude_if=lambda value: value is None)
    literal: bool = Field(default=False, exclude_if=operator.not_)
    unlabelled: list[str] = []
    labels: list[str] = []
    class_names: dict[str, str] = {}
    fingerprint: str | None = None

    def load(self, frame: Any = None, known_labels: frozenset[str] = frozenset(), **how: bool) -> Corpus:
        """Read the corpus, from `frame` if there is one, as `load_dataset` does. It is refused if it has changed."""
        flags = self.model_dump(include=set(Hints.__annotations__) - {"layouts"})
        hints = Hints(**flags, layouts=self._with_layouts, known_labels=known_labels)
        corpus = load_dataset(self.source if frame is None else frame, hints, self.unlabelled, self.labels, **how)
        if self.fingerprint not in (None, corpus.fingerprint):
            raise InputError(
                f"{self.source} is not the data that this config was tuned on (fingerprint {corpus.fingerprint}, "
                f"not {self.fingerprint}), so its test texts may have been tuning texts. Restore it, search "
                "again, or name it with --dataset to use it all the same."
            )
        return corpus

    def pinned_to(self, corpus: Corpus) -> Self:
        """For a record, which must always read this very corpus."""
        return self.model_copy(update={"fingerprint": corpus.fingerprint, "layouts": self._with_layouts})

    @property
    def _with_layouts(self) -> bool:
        return not self.fingerprint if self.layouts is None else self.layouts

    def files(self) -> list[Path]:
        """The user's files behind the corpus."""
        typed = [] if is_built_in(self.source) else [self.source, *self.unlabelled, *self.labels]
        return [path for path in map(find_user_file, filter(None, typed)) if path]

    def builder(self, corpus: Corpus, whole: bool = True) -> ArtifactBuilder:
        """What builds and keeps the corpus's views."""
        return ArtifactBuilder(corpus.texts, [self.class_names.get(label, "") for label in corpus.classes], whole)


def lacking_resources(configs: Sequence[Settings], corpus: Corpus, offline: bool, quietly: bool = False) -> list[str]:
    """The resources to do without here. Only --offline and the demo do without any; others stop later."""
    is_demo = corpus.draw and corpus.name == DEMO
    return missing_resources(configs, download=not offline, quietly=quietly) if offline or is_demo else []
