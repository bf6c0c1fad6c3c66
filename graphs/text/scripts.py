"""Which scripts, such as Latin or Cyrillic, a text, a corpus or a tokenizer's vocabulary is written in."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache

__all__ = ["corpus_scripts", "is_written_in", "vocabulary_scripts"]

_LATIN = "LATIN"  # every encoder reads it
_SAMPLE = 2000
_LEAST_SHARE = 0.02  # of a corpus's texts
_ENOUGH_LETTERS = 20  # a short sentence, which can be read whatever surrounds it
# English vocabularies hold single letters of many scripts, and some 500 Chinese characters, but hardly a word.
_LEAST_WORDS = 200
_LEAST_TOKENS = 2000


def is_written_in(text: str, scripts: Collection[str]) -> bool:
    """Whether most of a text's letters, or a sentence's worth, are Latin or of these scripts."""
    if text.isascii():
        return True
    inside = outside = 0
    for letter, count in Counter(filter(str.isalpha, text)).items():
        size = count * len(letter.encode())  # a Chinese character says about as much as three Latin letters
        if _script(letter) == _LATIN or _script(letter) in scripts:
            inside += size
        else:
            outside += size
    return inside >= min(outside, _ENOUGH_LETTERS)


def corpus_scripts(texts: Sequence[str]) -> list[str]:
    """Those that more than a few stray texts use."""
    sample = texts[:: 1 + len(texts) // _SAMPLE]
    counts = Counter(script for text in sample if not text.isascii() for script in _scripts(text))
    return sorted(script for script, count in counts.items() if count >= _LEAST_SHARE * len(sample))


def vocabulary_scripts(tokens: Iterable[str]) -> set[str]:
    """Those besides Latin in which an encoder with these tokens has learnt to read."""
    all_tokens: Counter[str] = Counter()
    words: Counter[str] = Counter()
    for token in tokens:
        if not token.isascii():
            scripts = _scripts(token)
            all_tokens.update(scripts)
            words.update(scripts if len(token.strip("# ")) > 1 else ())
    common = {script for script, count in all_tokens.items() if count >= _LEAST_TOKENS or words[script] >= _LEAST_WORDS}
    return common - {_LATIN}


def _scripts(text: str) -> set[str]:
    return {_script(letter) for letter in set(text) if letter.isalpha()}


@cache
def _script(letter: str) -> str:
    """The first word of its name in Unicode, once any styling is taken off."""
    plain = unicodedata.normalize("NFKC", letter)[0]
    return unicodedata.name(plain, "").replace("-", " ").partition(" ")[0]
