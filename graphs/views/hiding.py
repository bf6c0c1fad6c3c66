"""A classifier keeps digests in place of the corpus's words. It knows a word again when a new text holds it.

A digest cannot be read, but whoever guesses a word can check the guess.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphs.support import InputError
from graphs.text.tokens import tokenise
from graphs.views.tokens import HIDDEN, hide
from graphs.views.view import NewTexts, Reader, View

__all__ = ["hidden_reader", "without_words"]

_LONGEST_PART = 32  # of a word, such as a stem or an n-gram
_CHECKED_TEXTS = 500


def without_words[V: View[Any]](view: V, texts: Sequence[str]) -> V:
    """A copy that reads new texts alike, and shows no word that only one of the corpus's `texts` holds."""
    if not _strings(view):
        return view
    if _is_built_in(view):
        return view.replaced(terms=list(map(hide, view.terms)))  # their other strings are not from the texts
    counts = Counter(word for text in set(texts) for word in set(tokenise(text)))
    hidden = _rewritten(view, lambda term: hide(term) if any(counts[word] == 1 for word in tokenise(term)) else term)
    # The texts with rare words are the ones that could be read otherwise.
    sample = [text for text in texts if any(counts[word] == 1 for word in tokenise(text))][:_CHECKED_TEXTS]
    if sample and not _are_alike(view.reader()(sample), hidden_reader(hidden, exact=True)(sample)):
        raise InputError(
            f"The view {view.name!r} reads texts otherwise once its rare words are hidden, as they are in a "
            "classifier. Keep them in `terms`, and count them with `graphs.views.tokens.Vocabulary(self.terms)`."
        )
    return hidden


def hidden_reader(view: View[Any], exact: bool) -> Reader:
    """The reader of a classifier's view. A plugin's view gets back those of its words that the new texts hold."""
    read = view.reader(exact)
    if _is_built_in(view):
        return read
    digests = {word for term in _strings(view) for word in term.split(" ") if word.startswith(HIDDEN)}

    def read_revealed(texts: Sequence[str]) -> NewTexts:
        words = {hide(part): part for part in _parts(texts) if hide(part) in digests}
        if not words:
            return read(texts)
        revealed = _rewritten(view, lambda term: " ".join(words.get(word, word) for word in term.split(" ")))
        return revealed.reader(exact)(texts)

    return read_revealed if digests else read


def _is_built_in(view: View[Any]) -> bool:
    """These all look their terms up through `Vocabulary`, which compares digests."""
    return type(view).__module__.startswith("graphs.")


def _string_arrays(view: View[Any]) -> dict[str, Any]:
    return {name: array for name, array in view.arrays().items() if array.dtype.kind == "U"}


def _strings(view: View[Any]) -> list[str]:
    return [*view.terms, *(term for array in _string_arrays(view).values() for term in array.ravel().tolist())]


def _rewritten[V: View[Any]](view: V, change: Callable[[str], str]) -> V:
    arrays = {
        name: np.array([change(term) for term in array.ravel().tolist()], str).reshape(array.shape)
        for name, array in _string_arrays(view).items()
    }
    return view.replaced(terms=[change(term) for term in view.terms], **arrays)


def _parts(texts: Iterable[str]) -> Iterator[str]:
    """Whatever a view may take for a word, however it splits texts."""
    forms = (form for text in texts for form in (text, text.lower(), text.casefold(), *tokenise(text)))
    for word in {word for form in forms for word in form.split()}:
        yield word
        for start in range(len(word)):
            yield from (word[start:end] for end in range(start + 1, min(start + _LONGEST_PART, len(word)) + 1))


def _are_alike(first: NewTexts, second: NewTexts) -> bool:
    if first.pooling is not None and (csr_array(first.pooling) != csr_array(second.pooling)).nnz:
        return False
    return np.array_equal(first.known, second.known) and np.allclose(first.vectors, second.vectors, atol=1e-6)
