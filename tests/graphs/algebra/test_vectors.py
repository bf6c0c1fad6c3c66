import numpy as np
from sklearn.decomposition import PCA

from graphs.algebra.vectors import reduce_features, unit_rows


def test_reduced_features_have_the_cosines_of_pca_and_unknown_nodes_stay_zero():
    known = unit_rows(np.random.default_rng(0).normal(1, 1, (40, 9)))
    reduced = reduce_features(np.concatenate([np.zeros((2, 9), np.float32), known]), 4)
    expected = unit_rows(PCA(4).fit_transform(known))
    assert reduced.shape == (42, 4) and not reduced[:2].any()
    np.testing.assert_allclose(reduced[2:] @ reduced[2:].T, expected @ expected.T, atol=1e-4)


def test_a_lone_vector_is_not_centred_away():
    np.testing.assert_allclose(reduce_features(np.array([[3, 4], [0, 0]], np.float32), 0), [[0.6, 0.8], [0, 0]])
