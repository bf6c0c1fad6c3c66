"""Two views that only training uses: the classes' names, and the texts themselves."""

from collections.abc import Iterable

import numpy as np

from graphs.views.cache import stage_key
from graphs.views.view import Parameters, Texts, View

__all__ = ["NamesView", "RawView"]


class NamesView(View[Parameters]):
    """Each class's name as a new text of the text view. A class without one has a zero vector."""

    name = "names"
    derives_from = "text"
    training_only = True

    def cache_key(self, corpus: Texts) -> str | None:
        return stage_key(self.name, self.source.key, corpus.class_names) if any(corpus.class_names) else None

    def build(self, corpus: Texts) -> None:
        names = self.source.reader(encode=self.source.training_vectors)(corpus.class_names)
        self.vectors = names.vectors * names.known[:, None]
        self.neighbours = names.neighbours()


class RawView(View[Parameters]):
    """The texts as UTF-8 in one array, so that processes can share them."""

    name = "raw"
    training_only = True

    def cache_key(self, corpus: Texts) -> str:
        return stage_key(self.name, corpus.digest)

    def build(self, corpus: Texts) -> None:
        parts = [text.encode(errors="replace") for text in corpus.texts]
        self.content = np.frombuffer(b"".join(parts), np.uint8)
        self.offsets = np.cumsum([0, *map(len, parts)])

    def texts(self, rows: Iterable[int]) -> list[str]:
        """Those of some rows."""
        return [self.content[self.offsets[row] : self.offsets[row + 1]].tobytes().decode() for row in rows]
