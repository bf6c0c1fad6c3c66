"""Split texts into lower-case tokens, in any script, keeping emoticons and emoji."""

import unicodedata

import regex

__all__ = ["stop_words", "strip_emoticons", "tokenise"]

# The faces with a 3 must not be read into "1:3", "n=3" or "x<30".
_FACE = r"[:;=]['’]?-?(?:[()\[\]]|[dp/\\|*](?![\w/]))"
_EMOTICON = rf"(?:{_FACE}|(?<!\w)[:;=]3(?!\w)|[()]-?:(?!\S)|<3(?![0-24-9])|\^_*\^|-_+-)"
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
# These scripts put no spaces between words, so each character is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"{_LETTER}+(?:'{_LETTER}+)*|{_EMOTICON}|{_EMOJI}|(?=[{_UNSPACED}])\X", regex.V1)
_POSSESSIVE = regex.compile(r"(?<=\w)'s\b")
_LEAK = regex.compile(rf"{_EMOTICON}|[:;=] ?-? ?[()]|:-?[dp]|[()\[\]{{}}]", regex.IGNORECASE)


def tokenise(text: str) -> list[str]:
    """The words, numbers, emoticons and emoji of a text. Other punctuation is dropped."""
    folded = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return list(_TOKEN.findall(_POSSESSIVE.sub("", folded)))


def strip_emoticons(text: str) -> str:
    """The text without emoticons and brackets."""
    return " ".join(_LEAK.sub(" ", text).split())


def stop_words() -> frozenset[str]:
    """scikit-learn's English stop list."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)
