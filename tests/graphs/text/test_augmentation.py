from hypothesis import given
from hypothesis import strategies as st

from graphs.text.augmentation import delete_words, replace_with_synonyms


@given(st.lists(st.integers(0, 12), max_size=6))
def test_deletion_drops_two_fifths_keeps_the_order_and_empties_no_text(lengths):
    texts = [list("abcdefghijkl"[:length]) for length in lengths]
    copies = delete_words(texts)
    assert copies == delete_words(texts)
    for text, copy in zip(texts, copies, strict=True):
        assert copy == [word for word in text if word in copy]
        assert len(copy) == (len(text) - round(0.4 * len(text)) if len(text) > 1 else len(text))


def test_synonyms_replace_only_content_words_that_have_one(english):
    texts = [["the", "sofa", "zzyzx"]] * 20 + [["it", "is", "zzyzx"], []]
    copies = replace_with_synonyms(texts)
    assert {" ".join(copy) for copy in copies[:20]} == {"the couch zzyzx", "the lounge zzyzx"}
    assert copies[20:] == texts[20:]
