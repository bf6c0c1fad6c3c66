from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.text.tokens import strip_emoticons, tokenise


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, World! 42", "hello world 42"),
        ("Bob’s dog can’t", "bob dog can't"),
        ("see http://a.org/b at 12:30", "see http a org b at 12 30"),
        ("note:do new_york", "note do new york"),
        ("Ｆｕｌｌ cafe\u0301", "full café"),
        ("Привет, мир", "привет мир"),
        ("مرحبا بالعالم", "مرحبا بالعالم"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("東京へ2020年", "東 京 へ 2020 年"),
        ("สวัสดี", "ส วั ส ดี"),
        ("good:) bad :-( :D :'( <3 ^_^", "good :) bad :-( :d :'( <3 ^_^"),
        ("cute :3 but 1:3, n=3 and x<30", "cute :3 but 1 3 n 3 and x 30"),
        ("go👍🏽🇫🇷👨‍👩‍👧", "go 👍🏽 🇫🇷 👨‍👩‍👧"),
        (" ... !? ", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenise(text) == tokens.split()


@given(st.text())
def test_no_token_is_empty_or_holds_a_space(text):
    assert all(token and " " not in token for token in tokenise(text))


def test_stripping_emoticons_keeps_words_times_and_addresses():
    assert strip_emoticons("(so) sad : ( at 12:30 :-D http://a.org :'(") == "so sad at 12:30 http://a.org"


def test_emoticons_give_away_twitters_labels_and_nothing_does_once_they_are_stripped(benchmark):
    def best_single_clue(corpus):
        """The accuracy of the best rule "has this character or token, so it is of that class"."""
        leads = Counter()
        for text, label in zip(corpus.texts, corpus.labels, strict=True):
            leads.update(dict.fromkeys({*text, *tokenise(text)}, 1 if label else -1))
        return 0.5 + np.abs(list(leads.values())).max() / len(corpus.texts)

    leaky, clean = benchmark("twitter"), benchmark("twitter-clean")
    assert best_single_clue(leaky) > 0.95
    assert best_single_clue(clean) < 0.62
    assert leaky.notices and not clean.notices
    assert not set("()[]{}") & set("".join(clean.texts))
    tokens = {token for text in clean.texts for token in tokenise(text)}
    assert not [token for token in tokens if set(token) & set(":;=^<()")]
