import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from graphs.algebra.pooling import incidence, inverse_document_frequency, tf_idf


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3)))
def test_tf_idf_is_scikit_learns_with_rows_that_sum_to_one(dense):
    counts = csr_array(dense)
    expected = TfidfTransformer(norm="l1").fit_transform(dense).toarray()
    np.testing.assert_allclose(tf_idf(counts, inverse_document_frequency(counts)).toarray(), expected, atol=1e-6)


def test_incidence_ignores_repeats_and_leaves_an_empty_text_empty():
    counts = csr_array(np.array([[3, 0, 1], [0, 0, 0], [0, 2, 0]], np.float32))
    assert incidence(counts).toarray().tolist() == [[0.5, 0, 0.5], [0, 0, 0], [0, 1, 0]]
