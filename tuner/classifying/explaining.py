"""Why this label: the words without which it would be least likely. Any classifier's probabilities will do."""

from collections.abc import Callable, Sequence
from itertools import islice, zip_longest

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.special import logit

from model.metrics import Probabilities

__all__ = ["telling_words", "without", "words_of"]

_SHOWN = 3
_LEAST_SHARE = 0.2  # of the strongest word's effect
_LEAST_EFFECT = 1e-3  # in log-odds; less is rounding
_MOST_TRIED = 32  # deletions at a time, so that the cost stays linear in a text's length
_TEXTS_AT_ONCE = 64
_EDGE = 1e-12
_BY_ITSELF = r"[\p{Han}\p{Hiragana}\p{Extended_Pictographic}\p{Regional_Indicator}]"  # written without spaces
_LETTER = rf"(?:(?!{_BY_ITSELF})\w)"
_WORD = regex.compile(rf"(?={_BY_ITSELF})\X|{_LETTER}+(?:['’-]{_LETTER}+)*")

Predict = Callable[[list[str]], Probabilities]
Effects = NDArray[np.float64]  # [deletions, the text's labels]


def telling_words(predict: Predict, texts: Sequence[str], labels: NDArray[np.bool_]) -> list[list[str]]:
    """For each text, the words whose deletion most lowers the odds of its `labels` [texts, classes], strongest first.

    Odds, unlike probabilities, still move where a classifier is sure.
    """
    reasons: list[list[str]] = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        words = _narrowed(predict, texts[part], labels[part])
        effects = _effects(predict, texts[part], labels[part], [[[word] for word in own] for own in words])
        reasons += map(_strongest, words, effects)
    return reasons


def words_of(text: str) -> list[str]:
    """Each word once, as it is first written. An emoji is a word, and so is a Chinese character."""
    first: dict[str, str] = {}
    for word in _WORD.findall(text):
        first.setdefault(word.casefold(), word)
    return list(first.values())


def without(text: str, words: Sequence[str]) -> str:
    """The text with these words deleted wherever they occur."""
    deleted = {word.casefold() for word in words}
    shorter = _WORD.sub(lambda match: "" if match[0].casefold() in deleted else match[0], text)
    return str(regex.sub(" {2,}", " ", shorter).strip())


def _narrowed(predict: Predict, texts: Sequence[str], labels: NDArray[np.bool_]) -> list[list[str]]:
    """Each text's words or, of a long one, those of the passages that matter most."""
    words = list(map(words_of, texts))
    while long := [at for at, own in enumerate(words) if len(own) > _MOST_TRIED]:
        passages = [_passages(words[at]) for at in long]
        effects = _effects(predict, [texts[at] for at in long], labels[long], passages)
        for at, own, effect in zip(long, passages, effects, strict=True):
            count = max(_SHOWN, _MOST_TRIED // len(own[0]))
            words[at] = [word for place in sorted(np.argsort(-effect.max(axis=1))[:count]) for word in own[place]]
    return words


def _passages(words: list[str]) -> list[list[str]]:
    length = max(4, -(-len(words) // _MOST_TRIED))
    return [words[start : start + length] for start in range(0, len(words), length)]


def _effects(
    predict: Predict, texts: Sequence[str], labels: NDArray[np.bool_], deletions: list[list[list[str]]]
) -> list[Effects]:
    """For each text, by how much each of its deletions lowers the log-odds of each of its labels."""
    variants = [[text, *(without(text, words) for words in own)] for text, own in zip(texts, deletions, strict=True)]
    probabilities = predict([variant for own in variants for variant in own])
    ends = np.cumsum(list(map(len, variants)))
    effects = []
    for own, marks in zip(np.split(probabilities, ends[:-1]), labels, strict=True):
        chances = own[:, marks] if marks.any() else (1 - own).prod(axis=1, keepdims=True)  # that no class applies
        odds = logit(chances.clip(_EDGE, 1 - _EDGE))
        effects.append(odds[0] - odds[1:])
    return effects


def _strongest(words: list[str], effects: Effects) -> list[str]:
    """With several labels, each in turn names a word."""
    rankings = []
    for effect in effects.T:
        least = max(_LEAST_SHARE * effect.max(initial=0), _LEAST_EFFECT)
        rankings.append([words[at] for at in np.argsort(-effect, kind="stable") if effect[at] >= least])
    in_turn = dict.fromkeys(word for rank in zip_longest(*rankings) for word in rank if word)
    return list(islice(in_turn, max(_SHOWN, len(rankings))))
