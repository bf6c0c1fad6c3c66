import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.algebra.adjacency import cosine_graph, nearest_others, pmi_graph
from graphs.algebra.sequences import Sequences, list_column
from graphs.algebra.vectors import unit_rows

VOCABULARY = list("abcdefg")
corpora = st.lists(st.lists(st.sampled_from([*VOCABULARY, "unknown"]), max_size=9), min_size=1, max_size=12)
widths = st.integers(2, 5)


def encoded(texts):
    return Sequences.encode(list_column(texts), VOCABULARY)


def literal_windows(texts, width):
    known = [[VOCABULARY.index(word) for word in text if word in VOCABULARY] for text in texts]
    return [text[at : at + width] for text in known if text for at in range(max(1, len(text) - width + 1))]


def literal_pmi(texts, width):
    windows = literal_windows(texts, width)
    pmi = np.zeros((len(VOCABULARY), len(VOCABULARY)))
    for i, j in np.ndindex(pmi.shape):
        if i != j and (both := sum(i in window and j in window for window in windows)):
            with_i, with_j = (sum(item in window for window in windows) for item in (i, j))
            pmi[i, j] = max(0, math.log(both * len(windows) / (with_i * with_j)))
    return pmi


def thinned(weights, count):
    kept = np.zeros_like(weights)
    for row, columns in enumerate(np.argsort(-weights, axis=1, kind="stable")[:, : count or None]):
        kept[row, columns] = weights[row, columns]
    return np.maximum(kept, kept.T)


@given(corpora, widths)
def test_windows_are_those_of_a_literal_loop(texts, width):
    windows = encoded(texts).windows(width)
    found = [windows.ids[start:end].tolist() for start, end in zip(windows.offsets, windows.offsets[1:], strict=False)]
    assert found == literal_windows(texts, width)


@given(corpora, st.integers(0, 3))
def test_counts_are_literal_also_in_a_slice_of_a_column(texts, start):
    counts = Sequences.encode(list_column(texts)[start:], VOCABULARY).counts()
    assert counts.toarray().tolist() == [[text.count(word) for word in VOCABULARY] for text in texts[start:]]


@given(corpora, widths, st.integers(0, 3))
def test_pmi_is_that_of_a_literal_count(texts, width, neighbours):
    graph = pmi_graph(encoded(texts), width, neighbours)
    np.testing.assert_allclose(graph.toarray(), thinned(literal_pmi(texts, width), neighbours), atol=1e-6)
    assert (graph.data > 0).all()


@pytest.mark.parametrize("nodes", [1, 2, 30])
@pytest.mark.parametrize("neighbours", [0, 1, 4, 100])
def test_the_cosine_graph_is_the_dense_one_thinned(nodes, neighbours):
    vectors = unit_rows(np.random.default_rng(nodes).normal(size=(nodes, 5)))
    dense = (vectors @ vectors.T).clip(min=0) * (1 - np.eye(nodes))
    np.testing.assert_allclose(cosine_graph(vectors, neighbours).toarray(), thinned(dense, neighbours), atol=1e-6)


@pytest.mark.parametrize("value", [0, 1])
def test_among_identical_vectors_none_is_its_own_neighbour(value):
    _, rows = nearest_others(np.full((20, 3), value, np.float32), 4)
    assert all(len(set(found) - {row}) == 4 for row, found in enumerate(rows.tolist()))
