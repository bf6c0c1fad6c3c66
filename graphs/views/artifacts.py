"""The views that one config trains on, under the names by which a family asks for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from graphs.support import digest
from graphs.views.graph import GraphView
from graphs.views.view import NewTexts

__all__ = ["ENTITY", "GRAPHS", "NAMES", "RAW", "TAG", "TEXT", "WORD", "Artifacts", "Unseen", "views_digest"]

WORD, TAG, ENTITY, TEXT, NAMES, RAW = "word", "tag", "entity", "text", "names", "raw"
GRAPHS = (WORD, TAG, ENTITY)
Unseen = Mapping[str, NewTexts]  # the same texts, in each of a config's views


@dataclass(frozen=True)
class Artifacts:
    """Rows 0 to `texts` - 1 are the corpus. Further rows are its copies if `augmented`, and otherwise new texts."""

    texts: int
    augmented: bool
    views: Mapping[str, Any]

    @property
    def graphs(self) -> dict[str, GraphView[Any]]:
        """The word, tag and entity views that are present."""
        return {name: self.views[name] for name in GRAPHS if name in self.views}

    @property
    def text(self) -> Any:
        """The `VectorView` of whole texts, or None."""
        return self.views.get(TEXT)

    def with_rows(self, unseen: Unseen) -> "Artifacts":
        """A copy with a further row for each new text."""
        return Artifacts(self.texts, False, {name: view.with_rows(unseen[name]) for name, view in self.views.items()})


def views_digest(keys: Iterable[str]) -> str:
    """The fingerprint of the views with these keys."""
    return digest(sorted(set(keys)))
