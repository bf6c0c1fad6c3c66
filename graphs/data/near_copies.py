"""Near copies: texts that differ only by a ticket number, a link, a greeting, a typo or the like.

No one threshold of similarity tells them. A short question with a typo is less like its original than two people's
requests for the same thing can be. So texts also count as copies if they are far more like each other than like any
other text. A change to these rules moves the splits of stored searches, and so needs a new `Protocol.cut`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from graphs.data.similarity import similar_pairs

__all__ = ["group_near_copies", "likeliest_originals", "skeleton"]

Ids = NDArray[np.int64]

# From the training rows of public sets, clean and with copies of several kinds.
_SURE = 0.95  # texts this similar are copies, whatever else the file holds
_LEVELS = np.linspace(0.3, 0.85, 12)  # the similarities below that, at which groups are looked for
_LEAST = 0.5  # the lowest of them that can make a group
_WIDE_GAP = 7  # by how many levels a group must stand apart from all other texts
_MANY_COPIES = 0.08  # in a file with a larger share, doubtful cases are probably copies too, and the next two hold
_NARROW_GAP = 1
_PROBABLE = 0.65
_FEW_ALONE = 0.15  # if no larger share is then without a copy, those join their nearest text
_FORM_DISSENT = (2, 3)  # a quarter of a group within these bounds; fewer other labels are taken for mistakes
_ADDITION_ODDS = 4

_LINK = re.compile(r"https?://\S+|www\.\S+|(?<![\w.+-])[\w.+-]*@[\w.-]+", re.ASCII)
_DIGIT = re.compile(r"\d")
_NUMBER_OR_CODE = re.compile(r"(?:(?<![a-z])[a-z]+)?\d[a-z\d]*")
_ACCENTS = range(0x300, 0x370)
_HANGUL_LETTERS = range(0x1100, 0x1200)


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate`, which looks each character up when it first meets it."""

    def __missing__(self, code: int) -> str:
        plain = character = chr(code)
        category = unicodedata.category(character)
        if code in _ACCENTS or category == "Cf":
            plain = ""
        elif category.startswith("P") or category in ("Sm", "Sk"):
            plain = " "
        elif unicodedata.east_asian_width(character) == "W" and code not in _HANGUL_LETTERS:
            plain = f" {character} "  # a Chinese character or an emoji says as much as a word
        self[code] = plain
        return plain


_PLAIN = _PlainCharacters()


def group_near_copies(texts: Sequence[str], labels: Sequence[Any]) -> Ids:
    """A number for each text, which its copies and near copies share. The order of the texts plays no part."""
    if not texts:
        return np.empty(0, np.int64)
    text_ids, distinct_texts = _numbered(texts)
    label_ids, distinct_labels = _numbered(labels)
    # From here on, a text that is repeated under one label counts once.
    examples, example_of_row = np.unique(text_ids * len(distinct_labels) + label_ids, return_inverse=True)
    text_ids, label_ids = np.divmod(examples, len(distinct_labels))
    skeleton_of_text, skeletons = _numbered(list(map(skeleton, distinct_texts)))
    skeleton_ids = skeleton_of_text[text_ids]

    pairs, similarity = similar_pairs(skeletons)
    sure = _components(pairs[:, similarity >= _SURE], len(skeletons))[skeleton_ids]
    likely = _likely_groups(pairs, similarity, len(skeletons))[skeleton_ids]
    unlike_nearest = label_ids != _nearest_labels(skeleton_ids, label_ids, pairs, similarity)

    def unless_form(groups: Ids, keys: Ids) -> Ids:
        """If several texts of a group have labels of their own, it is a form, and what is filled in is what counts."""
        dissents = unlike_nearest & (label_ids != _commonest_labels(groups, label_ids)[groups])
        is_form = np.bincount(groups, dissents) >= np.clip(np.bincount(groups) / 4, *_FORM_DISSENT)
        return np.where(is_form[groups], -1 - text_ids, keys)

    # Where a word tells two texts apart, as in "lights on" and "lights off", their labels say whether it matters.
    likely_with_label = likely * len(distinct_labels) + label_ids
    keys = [
        text_ids,
        unless_form(skeleton_ids, skeleton_ids),
        unless_form(sure, sure),
        unless_form(likely, likely_with_label),
    ]
    return _sharing_any(keys)[example_of_row]


def likeliest_originals(groups: Sequence[Sequence[str]]) -> list[int]:
    """For each group of copies, the place of the text with the least added, that is closest to the others, or first."""
    wordings = [[set(skeleton(text).split()) for text in copies] for copies in groups]
    additions = _additions(wordings)

    def original(texts: Sequence[str], copies: list[set[str]]) -> int:
        variants = set(map(frozenset, copies))
        counts = Counter(word for words in variants for word in words)
        distances = []
        for text, words in zip(texts, copies, strict=True):
            # But for a constant, the number of words by which it differs from all the others.
            differences = sum(len(variants) - 2 * counts[word] for word in words)
            distances.append((len(words & additions), len(_DIGIT.findall(text)), differences))
        return distances.index(min(distances))

    return list(map(original, groups, wordings))


def skeleton(text: str) -> str:
    """A text without case, accents, punctuation, links, addresses, numbers and codes, unless that is all it has."""
    words = folded = unicodedata.normalize("NFKD", text).casefold()
    # Most texts have none of these, and looking is far quicker than replacing.
    if "@" in words or "://" in words or "www." in words:
        words = _LINK.sub(" ", words)
    if _DIGIT.search(words):
        words = _NUMBER_OR_CODE.sub(" ", words)
    return " ".join(words.translate(_PLAIN).split() or folded.split())


def _additions(wordings: Sequence[Sequence[set[str]]]) -> set[str]:
    """Greetings and signatures: words that far more seldom than others stay in all the copies of a text."""
    occurs = Counter(word for copies in wordings for word in set.union(*copies))
    stays = Counter(word for copies in wordings for word in set.intersection(*copies))
    usual_share = stays.total() / max(sum(min(map(len, copies)) for copies in wordings), 1)
    return {word for word, count in occurs.items() if count * usual_share >= _ADDITION_ODDS * max(stays[word], 1)}


def _likely_groups(pairs: Ids, similarity: NDArray[np.float64], count: int) -> Ids:
    """The groups of texts that are similar enough, or that stand apart from the rest."""
    groups_by_level = (_components(pairs[:, similarity >= level], count) for level in _LEVELS)
    sizes = [np.bincount(groups)[groups] for groups in groups_by_level]

    def standing_apart(gap: int) -> NDArray[np.bool_]:
        """The pairs within the groups that gain no text when the level is lowered by so many steps."""
        linked = np.zeros(len(similarity), bool)
        for level, size, size_below in zip(_LEVELS[gap:], sizes[gap:], sizes, strict=False):
            linked |= (similarity >= max(level, _LEAST)) & (size == size_below)[pairs[0]]
        return linked

    groups = _components(pairs[:, standing_apart(_WIDE_GAP) | (similarity >= _SURE)], count)
    copies = count - (groups.max() + 1)
    if copies <= _MANY_COPIES * count:
        return groups
    links = pairs[:, standing_apart(_NARROW_GAP) | (similarity >= _PROBABLE)]
    alone = np.setdiff1d(np.arange(count), links)
    if len(alone) <= _FEW_ALONE * count:
        close = similarity >= _LEVELS[0]
        nearest = _nearest(pairs[:, close], similarity[close], count)
        links = np.concatenate([links, [alone, nearest[alone]]], axis=1)
    return _components(links, count)


def _nearest_labels(skeleton_ids: Ids, labels: Ids, pairs: Ids, similarity: NDArray[np.float64]) -> Ids:
    """For each text, the commonest label of those with its skeleton or, if it alone has that, with the nearest."""
    sizes = np.bincount(skeleton_ids)
    nearest = np.where(sizes > 1, np.arange(len(sizes)), _nearest(pairs, similarity, len(sizes)))
    return _commonest_labels(skeleton_ids, labels)[nearest[skeleton_ids]]


def _nearest(pairs: Ids, similarity: NDArray[np.float64], count: int) -> Ids:
    """The most similar text that each is paired with or, without any, itself."""
    sources, targets = np.concatenate([pairs, pairs[::-1]], axis=1)
    closest_first = np.argsort(-np.tile(similarity, 2), kind="stable")
    paired, first = np.unique(sources[closest_first], return_index=True)
    nearest = np.arange(count)
    nearest[paired] = targets[closest_first[first]]
    return nearest


def _commonest_labels(groups: Ids, labels: Ids) -> Ids:
    """That of each group. [groups]"""
    width = labels.max() + 1
    keys, votes = np.unique(groups * width + labels, return_counts=True)
    group_of_key, label_of_key = np.divmod(keys[np.argsort(-votes, kind="stable")], width)
    return np.asarray(label_of_key[np.unique(group_of_key, return_index=True)[1]])


def _sharing_any(keys: Sequence[Ids]) -> Ids:
    """The groups that arise when two places are joined if they are equal in any of these arrays."""
    count = len(keys[0])
    links = []
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        links.append([np.arange(count), first[inverse]])
    return _components(np.concatenate(links, axis=1), count)


def _components(pairs: Ids, count: int) -> Ids:
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _numbered(values: Sequence[Any]) -> tuple[Ids, list[Any]]:
    """Each value's place among the sorted distinct ones, and those. NumPy would pad every text to the longest."""
    distinct = sorted(set(values))
    places = {value: place for place, value in enumerate(distinct)}
    return np.array([places[value] for value in values], np.int64), distinct
