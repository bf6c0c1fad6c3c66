import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tuner
from graphs.data.corpus import copy_digests
from tuner.distilling.transfer_set import _held_out, distinct_texts, transfer_set


@pytest.fixture(scope="module")
def teacher(plain):
    return tuner.load_classifier(plain.teacher)


@pytest.mark.parametrize("count", [30, 900])
def test_no_held_out_text_has_a_copy_among_those_that_train(plain, teacher, count):
    texts = [form.format(text) for text in plain.texts[:count] for form in ("{}", "{}!!", "{} #4711")]
    transfer = transfer_set(distinct_texts(texts, teacher), teacher)
    skeletons = copy_digests(transfer.texts)[1]
    assert transfer.held_out.sum() >= 50
    assert not set(skeletons[transfer.held_out]) & set(skeletons[~transfer.held_out])
    assert transfer.holds_out_labels == (count == 30)
    np.testing.assert_allclose(transfer.probabilities, teacher.predict_proba(transfer.texts), atol=1e-6)


def test_the_order_and_the_repeats_of_rows_change_nothing(plain, teacher):
    assert distinct_texts(plain.texts[::-1] * 2, teacher) == distinct_texts(plain.texts, teacher)


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=10))
def test_every_class_keeps_half_of_its_texts(rows):
    classes, learnt = map(np.array, zip(*rows, strict=True))
    held_out = _held_out(classes, learnt)
    assert held_out.any()
    assert (2 * np.bincount(classes[held_out], minlength=4) <= np.bincount(classes, minlength=4)).all()
