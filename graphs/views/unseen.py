"""Texts that came after the views were built. They look at the corpus, and change nothing in it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from graphs.algebra.neighbours import Index
from graphs.algebra.pooling import incidence, tf_idf
from graphs.algebra.sequences import Sequences
from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.english import load_tagger
from graphs.resources.pretrained import load_encoder
from graphs.text.entities import Linker
from graphs.text.tokens import tokenise
from graphs.views.artifacts import ENTITY, NAMES, RAW, TAG, Artifacts, GraphView, TextView, View

__all__ = ["Seen", "Unseen", "ViewReader", "appended", "encode_exactly", "needs_encoder", "without_copies"]

_encoding = threading.Lock()  # a tokenizer cannot serve two threads at once


@dataclass(frozen=True)
class Seen:
    """New texts in one view.

    Attributes:
        known: Whether each holds anything that the view knows.
        pooling: In a graph. [texts, nodes]
        vectors: In a text view, centred. In a graph, its nodes' pooled features, if it has any. [texts, d]
    """

    texts: Sequence[str]
    known: NDArray[np.bool_]
    pooling: csr_array
    vectors: Vectors
    _search: Callable[[], NDArray[np.int32]]

    @property
    def neighbours(self) -> NDArray[np.int32]:
        """In a text view, each text's nearest in the corpus, which are found only if they are asked for."""
        return self._search()


Unseen = Mapping[str, Seen]  # by the names of a config's views


class ViewReader:
    """Puts new texts into one view. All work that grows with the corpus is done when it is made."""

    def __init__(self, name: str, view: View, encode: Callable[[Sequence[str]], Vectors], exact: bool = True) -> None:
        """`exact` is as in `Index`."""
        self._view, self._encode = view, encode
        self._terms = {term: place for place, term in enumerate(view.terms)}
        self._find = Linker(view.terms) if name == ENTITY else load_tagger() if name == TAG else list
        if isinstance(view, TextView):
            self._index = Index(torch.from_numpy(view.vectors), exact=exact)

    def __call__(self, texts: Sequence[str]) -> Seen:
        view = self._view
        if isinstance(view, TextView) and view.directions is None:
            pooling, known = csr_array((len(texts), 0)), np.array([bool(text) for text in texts])
            vectors = unit_rows(self._encode(texts) - view.centre)
        else:
            known = np.diff((pooling := self._pooling(texts)).indptr) > 0
            if isinstance(view, TextView):
                vectors = unit_rows(unit_rows(pooling @ view.directions) - view.centre)
            else:
                assert isinstance(view, GraphView)
                vectors = view.pooled_features(pooling)
        return Seen(texts, known, pooling, vectors, cache(lambda: self._nearest(vectors)))

    def _pooling(self, texts: Sequence[str]) -> csr_array:
        found = [[self._terms[term] for term in self._find(tokenise(text)) if term in self._terms] for text in texts]
        ids = np.array([term for terms in found for term in terms], np.int64)
        offsets, view = np.cumsum([0, *map(len, found)]), self._view
        if isinstance(view, GraphView) and view.term_nodes is not None:
            return incidence(Sequences(view.term_nodes[ids].astype(np.int64), offsets, view.nodes).counts())
        assert view.idf is not None
        return tf_idf(Sequences(ids, offsets, len(view.terms)).counts(), view.idf)

    def _nearest(self, vectors: Vectors) -> NDArray[np.int32]:
        assert isinstance(self._view, TextView)
        return self._index.search(torch.from_numpy(vectors), self._view.neighbours.shape[1])[1].numpy().astype(np.int32)


def appended(artifacts: Artifacts, unseen: Unseen) -> Artifacts:
    """The views of a corpus without copies, with a further row for each new text. It copies them all."""
    views: dict[str, View] = {}
    for name, view in artifacts.views.items():
        if isinstance(view, TextView):
            vectors = np.concatenate([view.vectors, unseen[name].vectors])
            neighbours = np.concatenate([view.neighbours, unseen[name].neighbours])
            views[name] = replace(view, vectors=vectors, neighbours=neighbours)
        elif isinstance(view, GraphView):
            views[name] = replace(view, pooling=vstack([view.pooling, unseen[name].pooling], format="csr"))
    return Artifacts(artifacts.texts, False, views)


def without_copies(artifacts: Artifacts) -> Artifacts:
    """What predicting needs: the same views, with rows for the corpus alone, and no class names or raw texts."""
    graphs = {name: replace(view, pooling=view.pooling[: artifacts.texts]) for name, view in artifacts.graphs.items()}
    kept = {name: graphs.get(name, view) for name, view in artifacts.views.items() if name not in (NAMES, RAW)}
    return Artifacts(artifacts.texts, False, kept)


def needs_encoder(artifacts: Artifacts) -> bool:
    """Only whole-text vectors do. Those of words and entities are part of their views."""
    return artifacts.text is not None and artifacts.text.directions is None


def encode_exactly(encoder: str, prompt: str, texts: Sequence[str]) -> Vectors:
    """Unit vectors in full precision: in bfloat16, a vector would depend on the padding of its batch."""
    with _encoding:
        vectors = load_encoder(encoder).encode([prompt + text for text in texts], normalize_embeddings=True)
    return np.asarray(vectors, np.float32)
