"""What is done to a text before it is tokenized.

`clean_text` and `is_written_in` repeat shorttune's own, which a folder cannot import. A test keeps them alike.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

__all__ = ["clean_text", "is_visible", "is_written_in", "join_fields"]

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = r"\x00-\x1f\x7f-\x9f"
# Unicode's Default_Ignorable_Code_Point, for which `re` has no name.
_IGNORABLE = (
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_VISIBLE = re.compile(rf"[^\s{_CONTROL}{_IGNORABLE}]")
_ENOUGH_LETTERS = 20  # a short sentence, which can be read whatever surrounds it


def clean_text(text: str) -> str:
    """A text stripped, in NFC, with plain spaces and newlines."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text).replace("\ufeff", "").replace("\xa0", " ")
        text = unicodedata.normalize("NFC", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def join_fields(fields: Iterable[str | None]) -> str:
    """One text from several columns, such as a subject and a body. Each gives a line of it."""
    return "\n".join(filter(None, (clean_text(field or "") for field in fields)))


def is_visible(text: str) -> bool:
    """Whether a text shows anything."""
    return bool(_VISIBLE.search(text))


def is_written_in(text: str, scripts: Collection[str]) -> bool:
    """Whether most of a text's letters, or a sentence's worth, are Latin or of these scripts."""
    if text.isascii():
        return True
    inside = outside = 0
    for letter, count in Counter(filter(str.isalpha, text)).items():
        size = count * len(letter.encode())  # a Chinese character says about as much as three Latin letters
        if _script(letter) == "LATIN" or _script(letter) in scripts:
            inside += size
        else:
            outside += size
    return inside >= min(outside, _ENOUGH_LETTERS)


@lru_cache(maxsize=8192)
def _script(letter: str) -> str:
    """The first word of its name in Unicode, once any styling is taken off."""
    plain = unicodedata.normalize("NFKC", letter)[0]
    return unicodedata.name(plain, "").replace("-", " ").partition(" ")[0]
