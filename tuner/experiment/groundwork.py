"""What `fit`, `suggest` and `audit` work from: a corpus, and the configs that fit in moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import UNLABELLED, Corpus
from graphs.views.builder import ArtifactBuilder
from model.task import Rows
from tuner.experiment.config import Dataset
from tuner.experiment.members import Member

__all__ = ["Groundwork"]


@dataclass(frozen=True)
class Groundwork:
    """`separator` is that of --multi-label."""

    dataset: Dataset
    corpus: Corpus
    candidates: Sequence[Member]
    separator: str | None = None

    @cached_property
    def builder(self) -> ArtifactBuilder:
        """Builds and keeps the corpus's views."""
        names = [self.dataset.class_names.get(label, "") for label in self.corpus.classes]
        return ArtifactBuilder(self.corpus.texts, names)

    @cached_property
    def labelled(self) -> Rows:
        """The rows with a label."""
        return np.flatnonzero(self.corpus.labels != UNLABELLED)

    def vectors(self) -> Vectors:
        """Each text under all the encoders. [texts, d]"""
        from model.novelty import side_by_side

        built = (self.builder.build(each.settings.model_copy(update={"name_view": False})) for each in self.candidates)
        return side_by_side(list({each.text.key: each.text.vectors for each in built if each.text}.values()))
