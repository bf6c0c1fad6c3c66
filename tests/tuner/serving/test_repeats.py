"""What a folder repeats, since it cannot import the rest of shorttune, does what the original does."""

import sys

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.reading.cells import clean_text
from graphs.text.scripts import is_written_in
from model.metrics import decide
from model.novelty import FEWEST_FOR_NOVELTY
from tuner.serving import texts
from tuner.serving.decisions import DecisionRule, references_needed

PIECES = ["e", "\u0301", " ", "\r", "\n", "\xa0", "\ufeff", "\ud83d", "足球", "мир", "ａ", "seven letters", "😀", "7"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=3, max_size=12).map("".join)


@given(st.lists(TEXTS, min_size=10), st.sets(st.sampled_from(["CJK", "CYRILLIC"])))
def test_texts_are_cleaned_and_judged_alike(drawn, scripts):
    for text in drawn:
        assert texts.clean_text(text) == clean_text(text)
        assert texts.is_written_in(text, scripts) == is_written_in(text, scripts)


def test_what_is_visible_follows_unicode():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    invisible = regex.findall(r"[\s\p{Cc}\p{Default_Ignorable_Code_Point}]", everything)
    assert [character for character in everything if not texts.is_visible(character)] == invisible


@pytest.mark.parametrize(("multi_label", "none_applies"), [(False, False), (True, False), (True, True)])
def test_classes_are_decided_as_in_training(multi_label, none_applies):
    probabilities = np.random.default_rng(0).integers(0, 5, (200, 3)) / 4  # with ties, and exact halves
    expected = decide(probabilities, multi_label, none_applies)
    decided = DecisionRule("abc", multi_label, none_applies).decide(probabilities)
    np.testing.assert_array_equal(decided, expected if multi_label else np.eye(3, dtype=bool)[expected])


def test_abstaining_needs_as_many_texts_as_novelty_does():
    assert references_needed(0.9) == FEWEST_FOR_NOVELTY
