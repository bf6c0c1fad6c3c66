"""Which language a corpus is in."""

from collections.abc import Sequence

import regex

__all__ = ["looks_foreign"]

_SAMPLE = 2000
_ENGLISH = regex.compile(r"\b(the|of|and|to|is|for|with|you|my|it|this|that|at|from|not|are|have|how|what)\b")
# Function words of widespread languages that are not also English words, or letters outside Latin script.
_FOREIGN = regex.compile(
    r"\b(el|los|las|que|por|para|una|del|con|mi|es|está|le|les|des|une|est|pour|pas|je|und|der|das|nicht|ist|ich"
    r"|ein|mit|che|di|il|non|não|uma|het|een|niet|nie|się|och|bir|yang|dan)\b|[\p{L}--\p{Latin}]{3}",
    regex.V1,
)


def looks_foreign(texts: Sequence[str]) -> bool:
    """Whether a corpus is plainly not English."""
    sample = [text.lower() for text in texts[:: max(1, len(texts) // _SAMPLE)]]
    foreign, english = (sum(bool(pattern.search(text)) for text in sample) for pattern in (_FOREIGN, _ENGLISH))
    return foreign > max(english, len(sample) / 4)
