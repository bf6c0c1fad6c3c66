"""Link entities in texts: whole tokens, longest match first."""

from collections.abc import Iterable, Sequence

from graphs.resources.english import load_wordnet
from graphs.text.tokens import stop_words, tokenise

__all__ = ["Linker", "describe_noun", "listed_phrases", "wordnet_phrases"]

_SHORTEST_WORD = 3  # "us", "in" and "a" are all nouns to WordNet


class Linker:
    """Finds the phrases of a lexicon in a text. A phrase is its tokens, joined by spaces."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = set(phrases)
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            first, *rest = phrase.split(" ")
            self._longest[first] = max(self._longest.get(first, 0), 1 + len(rest))

    def __call__(self, tokens: list[str]) -> list[str]:
        """The phrases in `tokens`, from left to right and without overlap."""
        links = []
        start = 0
        while start < len(tokens):
            end = min(start + self._longest.get(tokens[start], 0), len(tokens))
            while end > start and " ".join(tokens[start:end]) not in self._phrases:
                end -= 1
            if end > start:
                links.append(" ".join(tokens[start:end]))
            start = max(end, start + 1)
        return links


def listed_phrases(names: Iterable[str]) -> dict[str, str]:
    """Map each name's phrase to the name, apart from stop words, numbers and very short words."""
    stop = stop_words()
    phrases: dict[str, str] = {}
    for name in names:
        tokens = tokenise(name)
        phrase = " ".join(tokens)
        if len(phrase) >= _SHORTEST_WORD and not all(token in stop or token.isdigit() for token in tokens):
            phrases.setdefault(phrase, name)
    return phrases


def wordnet_phrases(words: Sequence[str]) -> dict[str, str]:
    """Map phrases to WordNet's nouns and names, with the plurals that occur among `words`."""
    wordnet = load_wordnet()
    phrases = listed_phrases(sorted(wordnet.all_lemma_names("n")))
    plurals: dict[str, list[str]] = {}
    for word in sorted(set(words) - stop_words()):
        singular = wordnet.morphy(word, "n")
        if singular not in (None, word):
            plurals.setdefault(singular, []).append(word)
    for phrase, name in list(phrases.items()):
        *modifiers, head = phrase.split(" ")
        for plural in plurals.get(head, ()):
            phrases.setdefault(" ".join([*modifiers, plural]), name)
    return phrases


def describe_noun(name: str) -> str:
    """The text from which a WordNet entity's vector is made: its lemma and commonest gloss."""
    return f"{name.replace('_', ' ')}: {load_wordnet().synsets(name, 'n')[0].definition()}"
