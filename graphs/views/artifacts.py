"""The arrays that models train on, and their files.

A corpus is seen through up to four views. Each is built, cached and shared on its own, so configs
that differ in one view still share the others. Nothing here knows a text's label.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphs.algebra.vectors import unit_rows
from graphs.support import atomic_path, digest
from graphs.views.cache import load_table, save_table

__all__ = [
    "ENTITY",
    "NAMES",
    "RAW",
    "TAG",
    "TEXT",
    "WORD",
    "Artifacts",
    "GraphView",
    "RawView",
    "TextView",
    "View",
    "views_digest",
]

WORD, TAG, ENTITY, TEXT, NAMES, RAW = "word", "tag", "entity", "text", "names", "raw"
_CSR_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    """What all views have.

    Attributes:
        key: Names the content.
        terms: The words, tags or phrases that the view looks for in a text.
        idf: The inverse document frequency of each term, where TF-IDF is used.
    """

    key: str
    terms: list[str]
    idf: NDArray[np.float32] | None = None

    @property
    def nbytes(self) -> int:
        """The size of the arrays."""
        return sum(array.nbytes for array in self.arrays().values())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All arrays by name, with sparse matrices taken apart."""
        arrays: dict[str, NDArray[Any]] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, csr_array):
                arrays |= {f"{field.name}.{part}": np.asarray(getattr(value, part)) for part in _CSR_PARTS}
            elif isinstance(value, np.ndarray):
                arrays[field.name] = value
        return arrays

    def save(self, stem: Path) -> None:
        """Write `stem`.parquet and `stem`.npz."""
        import pyarrow as pa

        save_table(pa.table({"term": pa.array(self.terms, pa.string())}, metadata={"key": self.key}), stem)
        with atomic_path(stem.with_suffix(".npz")) as scratch:
            np.savez(scratch, allow_pickle=False, **self.arrays())

    @classmethod
    def load(cls, stem: Path) -> Self:
        """Read what `save` wrote. Both formats carry checksums, so damage raises."""
        with stem.with_suffix(".npz").open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        for name in [name.removesuffix(".shape") for name in arrays if name.endswith(".shape")]:
            data, indices, indptr, shape = (arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
            arrays[name] = csr_array((data, indices.astype(np.int32), indptr.astype(np.int32)), tuple(shape))
        table = load_table(stem)
        return cls(key=table.schema.metadata[b"key"].decode(), terms=table["term"].to_pylist(), **arrays)


@dataclass(frozen=True, eq=False, kw_only=True)
class GraphView(View):
    """A graph over words, tags or entities.

    Attributes:
        adjacency: A, symmetric, without self-loops or normalisation. [nodes, nodes]
        pooling: P. Row i is text i; in an augmented corpus of N texts, row N + i is its copy. [rows, nodes]
        features: X, pretrained or learnt from the corpus; None means one-hot. [nodes, d]
        term_nodes: For entities, each phrase's node. Words and tags are their own nodes. [terms]
    """

    adjacency: csr_array
    pooling: csr_array
    features: NDArray[np.float32] | None = None
    term_nodes: NDArray[np.int32] | None = None

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return int(self.adjacency.shape[0])

    def pooled_features(self, pooling: csr_array) -> NDArray[np.float32]:
        """A unit vector for each row of `pooling`. Without features it has no dimensions."""
        features = np.empty((self.nodes, 0), np.float32) if self.features is None else self.features
        return unit_rows(pooling @ features)


@dataclass(frozen=True, eq=False, kw_only=True)
class TextView(View):
    """One vector for each whole text.

    Attributes:
        vectors: The encoder's vectors less `centre`, at length 1. [texts, d]
        neighbours: Each text's nearest other texts, nearest first. [texts, k]
        directions: Without an encoder, what turns the TF-IDF of `terms` into a vector. [terms, d]
    """

    vectors: NDArray[np.float32]
    centre: NDArray[np.float32]
    neighbours: NDArray[np.int32]
    directions: NDArray[np.float32] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class RawView(View):
    """The texts themselves, as UTF-8 in one array so that processes can share them. No classifier keeps it."""

    content: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, key: str, texts: Sequence[str]) -> Self:
        """The view of these texts."""
        parts = [text.encode(errors="replace") for text in texts]
        content = np.frombuffer(b"".join(parts), np.uint8)
        return cls(key=key, terms=[], content=content, offsets=np.cumsum([0, *map(len, parts)]))

    def texts(self, rows: Iterable[int]) -> list[str]:
        """Those of some rows."""
        return [self.content[self.offsets[row] : self.offsets[row + 1]].tobytes().decode() for row in rows]


@dataclass(frozen=True)
class Artifacts:
    """The views that one config trains on.

    Rows 0 to `texts` - 1 are the corpus. Further rows are its augmented copies if `augmented`, and
    otherwise unseen texts, which look at the corpus while nothing looks at them.
    """

    texts: int
    augmented: bool
    views: Mapping[str, View]

    @property
    def graphs(self) -> dict[str, GraphView]:
        """The word, tag and entity views that are present."""
        return {name: view for name, view in self.views.items() if isinstance(view, GraphView)}

    @property
    def text(self) -> TextView | None:
        """The whole-text view, if present."""
        view = self.views.get(TEXT)
        return view if isinstance(view, TextView) else None

    @property
    def names(self) -> TextView | None:
        """Each class's name as a text, with its neighbours in the corpus. A class without one has a zero vector."""
        view = self.views.get(NAMES)
        return view if isinstance(view, TextView) else None


def views_digest(keys: Iterable[str]) -> str:
    """The fingerprint of the views with these keys."""
    return digest(sorted(set(keys)))
