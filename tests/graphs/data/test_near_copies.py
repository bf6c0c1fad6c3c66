import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.corpus import Corpus
from graphs.data.near_copies import group_near_copies, likeliest_originals
from graphs.data.similarity import similar_pairs
from tests.copies import ALPHABETS, KINDS, corpus_of, sentences, with_copies
from tests.support import made_up_rows


def groups_of(rows):
    return corpus_of(rows).first_copies.tolist()


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("kind", KINDS)
def test_copies_join_their_original_and_nothing_else(kind, script):
    assert groups_of(with_copies(sentences(20, script), kind)) == [*range(60)] * 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_few_copies_are_found_among_many_texts(kind):
    rows = sentences(200)
    groups = np.array(groups_of(rows + with_copies(rows[:35], kind, 1)[35:]))
    assert groups[:600].tolist() == list(range(600))
    assert np.mean(groups[600:] == np.arange(35)) > 0.9


def test_a_text_that_fills_half_the_file_counts_once():
    rows = sentences(30)
    assert groups_of(rows + with_copies(rows[:1], "ticket", 90)[1:]) == [*range(90), *[0] * 90]


def test_texts_that_share_a_small_vocabulary_are_seldom_taken_for_copies():
    assert len(set(groups_of(made_up_rows(200)))) > 0.97 * 600


@pytest.mark.parametrize("per_class", [3, 10, 100])
def test_a_long_opening_makes_no_copies(per_class):
    opening = " ".join(text for text, _ in sentences(10, seed=1))
    rows = [(f"{opening} {text}", label) for text, label in sentences(per_class)]
    assert groups_of(rows) == list(range(len(rows)))


def test_nor_do_the_openings_of_many_forms():
    forms = [" ".join(text for text, _ in sentences(3, script="cyrillic", seed=seed)) for seed in range(25)]
    rows = [(f"{forms[row % 25]} {text[:20]}", label) for row, (text, label) in enumerate(sentences(100))]
    assert len(set(groups_of(rows))) > 0.9 * len(rows)


def test_numbers_that_decide_the_label_make_no_copies():
    rows = [(f"error {code}", "client" if code < 500 else "server") for code in range(490, 510)]
    assert groups_of(rows) == list(range(20))


def test_a_word_that_decides_the_label_makes_no_copies():
    rows = [("turn the kitchen lights on", "on"), ("turn the kitchen lights off", "off"), *sentences(5)]
    assert groups_of(rows) == list(range(17))


def test_a_wrong_label_does_not_hide_a_copy():
    rows = sentences(5)
    assert groups_of([*rows, (rows[0][0] + " #4711", "c2")])[-1] == 0


def test_texts_without_words_are_told_apart():
    texts = ["😀", "😡", ":)", ":(", "404", "500", "https://a.example/news", "www.shop.test", "", "\ud83d"]
    assert groups_of([(text, "one") for text in texts]) == list(range(10))


@given(st.lists(st.tuples(st.text("ab c1.@", max_size=12), st.sampled_from("xy")), min_size=1), st.randoms())
def test_the_order_of_the_rows_changes_no_group(rows, rng):
    shuffled = rng.sample(rows, len(rows))
    before, after = (
        dict(zip(each, group_near_copies(*zip(*each, strict=True)), strict=True)) for each in (rows, shuffled)
    )
    assert before == after
    assert len({(text, group) for (text, _), group in before.items()}) == len({text for text, _ in rows})


@pytest.mark.parametrize(
    ("kind", "copies"), [*product(["ticket", "code", "retweet", "signature"], [1, 4]), ("typo", 6)]
)
def test_the_original_is_kept_wherever_it_stands(kind, copies):
    rows = sentences(10)
    kept = corpus_of(with_copies(rows, kind, copies)[::-1]).without_copies().texts
    assert sorted(kept) == sorted(text for text, _ in rows)


def test_of_two_that_are_as_likely_the_first_is_kept():
    assert likeliest_originals([["where is my parcel", "where is my"], ["hello there", "helo there"]]) == [0, 0]


def test_without_copies_the_other_rows_stay_as_they_were():
    texts = ["card lost", "card lost!", "no label", "pay bill", "pay bill?", "card lost?"]
    corpus = Corpus("c", texts, np.array([0, 0, -1, 1, 1, 1]), ["a", "b"], np.arange(6) == 4).without_copies()
    assert (corpus.texts, corpus.first_copies.tolist()) == ([texts[0], *texts[2:]], [0, -1, 2, 2, 0])
    assert [part.tolist() for part in corpus.train_and_test()] == [[0, 4], [3]]


def test_a_benchmark_has_only_identical_copies():
    rows = with_copies(sentences(5), "ticket", 1)
    assert corpus_of([*rows, rows[0]], draw="per_class").first_copies.tolist() == [*range(30), 0]


def test_unlabelled_rows_are_in_no_group():
    assert Corpus("none", ["a", "a"], np.array([-1, -1]), []).first_copies.tolist() == [-1, -1]


def test_the_pairs_that_are_compared_grow_only_as_the_texts_do():
    rng = random.Random(0)
    texts = ["all of these say the same thing to " + "".join(rng.choices("abcdef", k=6)) for _ in range(5000)]
    pairs, similarity = similar_pairs(texts)
    assert 0 < pairs.shape[1] < 25 * len(texts)
    assert ((similarity > 0) & (similarity < 1 + 1e-9)).all()


def test_a_very_long_word_takes_no_time_to_speak_of():
    assert groups_of([("a" * 100_000 + " 1 @", "x"), ("b." * 50_000 + " @", "x")]) == [0, 1]
