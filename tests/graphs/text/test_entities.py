import pytest

from graphs.text.entities import Linker, describe_noun, listed_phrases, wordnet_phrases
from graphs.text.tokens import tokenise


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("the party started", []),
        ("art, art", ["art", "art"]),
        ("New York Times art", ["new york times", "art"]),
        ("new york city", ["new york"]),
        ("new new york", ["new york"]),
        ("york city is new", ["york city"]),
        ("", []),
    ],
)
def test_links_are_whole_tokens_longest_first_and_do_not_overlap(text, found):
    assert Linker(["art", "new york", "new york times", "york city"])(tokenise(text)) == found


def test_stop_words_numbers_and_short_words_are_no_entities():
    names = ["New_York", "new york", "the", "of the", "1984", "ox", "...", "the hague"]
    assert listed_phrases(names) == {"new york": "New_York", "the hague": "the hague"}


def test_plurals_link_to_their_singular_unless_they_are_nouns_themselves(english):
    tokens = tokenise("Geese eat hot dogs in New York")
    phrases = wordnet_phrases([*tokens, "glasses"])
    assert [phrases[phrase] for phrase in Linker(phrases)(tokens)] == ["goose", "hot_dog", "new_york"]
    assert phrases["glasses"] == "glasses"
    assert describe_noun("new_york").startswith("new york: the largest city")
