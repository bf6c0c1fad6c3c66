"""Texts that came after the graphs were built. They look at the corpus, and change nothing in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from graphs.algebra.neighbours import nearest
from graphs.algebra.pooling import tf_idf
from graphs.algebra.sequences import Sequences, list_column
from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.english import load_tagger
from graphs.resources.pretrained import load_encoder
from graphs.text.entities import Linker
from graphs.text.tokens import tokenise
from graphs.views.artifacts import ENTITY, NAMES, TAG, TEXT, Artifacts, TextView, View
from graphs.views.from_tokens import entity_pooling

__all__ = ["encode_exactly", "needs_encoder", "with_unseen", "without_copies"]


def without_copies(artifacts: Artifacts) -> Artifacts:
    """What predicting needs: the same views, with rows for the corpus alone and no class names."""
    graphs = {name: replace(view, pooling=view.pooling[: artifacts.texts]) for name, view in artifacts.graphs.items()}
    kept = {name: graphs.get(name, view) for name, view in artifacts.views.items() if name != NAMES}
    return Artifacts(artifacts.texts, False, kept)


def needs_encoder(artifacts: Artifacts) -> bool:
    """Only whole-text vectors do. Those of words and entities are part of their views."""
    return artifacts.text is not None and artifacts.text.directions is None


@lru_cache(maxsize=4)  # several members of a blend may ask for the same
def encode_exactly(encoder: str, texts: tuple[str, ...]) -> Vectors:
    """Unit vectors in full precision: in bfloat16, a vector would depend on the padding of its batch."""
    return np.asarray(load_encoder(encoder).encode(list(texts), normalize_embeddings=True), np.float32)


def with_unseen(
    artifacts: Artifacts, texts: Sequence[str], encoder: str, prompt: str = ""
) -> tuple[Artifacts, NDArray[np.bool_]]:
    """Append a row for each text to every view of a corpus without copies.

    Also returns whether each text holds anything that the views know. Any word has a part of speech,
    so tags count only where there is no other view.
    """
    tokens = [tokenise(text) for text in texts]
    views: dict[str, View] = {}
    known = np.zeros(len(texts), np.bool_)
    for name, view in artifacts.graphs.items():
        if name == ENTITY:
            assert view.term_nodes is not None
            links = list_column(list(map(Linker(view.terms), tokens)))
            pooling = entity_pooling(links, view.terms, view.term_nodes, view.nodes)
        else:
            pooling = _term_pooling(view, list_column(list(map(load_tagger(), tokens)) if name == TAG else tokens))
        views[name] = replace(view, pooling=vstack([view.pooling, pooling], format="csr"))
        if name != TAG or len(artifacts.views) == 1:
            known |= pooling.sum(axis=1) > 0
    if (whole := artifacts.text) is not None:
        if whole.directions is None:
            vectors = encode_exactly(encoder, tuple(prompt + text for text in texts))
            known |= np.array([bool(text) for text in texts])
        else:
            pooling = _term_pooling(whole, list_column(tokens))
            vectors = unit_rows(pooling @ whole.directions)
            known |= pooling.sum(axis=1) > 0
        views[TEXT] = _with_vectors(whole, vectors)
    return Artifacts(artifacts.texts, False, {name: views[name] for name in artifacts.views}), known


def _term_pooling(view: View, terms: pa.Array) -> csr_array:
    assert view.idf is not None
    return tf_idf(Sequences.encode(terms, view.terms).counts(), view.idf)


def _with_vectors(view: TextView, vectors: Vectors) -> TextView:
    centred = unit_rows(vectors - view.centre)
    _, neighbours = nearest(torch.from_numpy(centred), torch.from_numpy(view.vectors), view.neighbours.shape[1])
    return replace(
        view,
        vectors=np.concatenate([view.vectors, centred]),
        neighbours=np.concatenate([view.neighbours, neighbours.numpy().astype(np.int32)]),
    )
