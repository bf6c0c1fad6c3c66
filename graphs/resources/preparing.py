"""Prepare a text for a sentence encoder, so that none of it is lost on the way in."""

import unicodedata
from typing import Any

import regex

__all__ = ["prepare", "spell_out"]

_PICTURE = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}\N{COMBINING ENCLOSING KEYCAP}]")
_DINGBAT = regex.compile(r"\p{Block=Dingbats}")  # such as ✓ and ✗, which are not emoji
_STYLED = regex.compile(r"[\p{Block=HalfwidthAndFullwidthForms}\p{Block=MathematicalAlphanumericSymbols}]+")
_SKIN_TONE = regex.compile(r"\p{Emoji_Modifier}")
_MARKS = ("©", "®", "™")  # emoji by the standard, but punctuation to a reader
_WORD = regex.compile(r"\s*+\S{1,16}")  # a longer run, as in a script without spaces, is taken bit by bit
_MOST_SPECIAL_TOKENS = 4


def prepare(encoder: Any, text: str, prompt: str = "", whole: bool = True) -> list[str]:
    """What to give the encoder for one text: the prompt and each part of it that fits the encoder's window.

    Unless `whole`, the text stays as it is, and the encoder drops its end and its emoji.
    """
    if not whole:
        return [prompt + text]
    return [prompt + part for part in _windows(encoder, spell_out(text), prompt)]


def spell_out(text: str) -> str:
    """With names for emoji, and plain letters for styled ones. Most tokenizers have one unknown token for them all."""
    if text.isascii():
        return text
    if _PICTURE.search(text):
        import emoji

        text = emoji.replace_emoji(_SKIN_TONE.sub("", text), _emoji_name)
    text = _DINGBAT.sub(lambda match: f" {unicodedata.name(match[0]).lower()} ", text)
    return str(_STYLED.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)).strip()


def _emoji_name(characters: str, entry: dict[str, Any]) -> str:
    if characters.startswith(_MARKS):
        return characters
    return f" {entry['en'].strip(':').replace('_', ' ')} "


def _windows(encoder: Any, text: str, prompt: str) -> list[str]:
    """They are filled from the start, so that texts with the same opening have the same first windows."""
    window = encoder.max_seq_length
    prompts = encoder.prompts.get(encoder.default_prompt_name, "") + prompt
    # No token is shorter than a byte, so most texts need no counting.
    if not window or len((prompts + text).encode(errors="replace")) + _MOST_SPECIAL_TOKENS <= window:
        return [text]
    tokenizer = encoder.tokenizer
    room = window - len(tokenizer.encode(prompts))
    if room < 1 or len(tokenizer.encode(prompts + text)) <= window:
        return [text]
    words = _WORD.findall(text.strip())
    tokens = {word: len(tokenizer.encode(word, add_special_tokens=False)) for word in set(words)}
    windows: list[list[str]] = [[]]
    used = 0
    for word in words:
        if used and used + tokens[word] > room:
            windows.append([])
            used = 0
        windows[-1].append(word)
        used += tokens[word]
    return ["".join(each).strip() for each in windows]
