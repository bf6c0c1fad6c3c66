"""What the views of words share: cached tokens, their augmented copies, and a vocabulary."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array

from graphs.algebra.sequences import Sequences, list_column
from graphs.support import InputError
from graphs.text.augmentation import delete_words, replace_from_context, replace_with_synonyms
from graphs.text.tokens import stop_words, tokenise
from graphs.views.cache import cached_table, stage_key
from graphs.views.view import FILE, NONE, Parameters, Texts

__all__ = [
    "HIDDEN",
    "Stage",
    "TokenParameters",
    "Vocabulary",
    "VocabularyParameters",
    "distinct",
    "hide",
    "joined",
    "tokens_key",
]

HIDDEN = "\N{OBJECT REPLACEMENT CHARACTER}"  # starts the digest that stands for a word in a classifier
_PAPERS_MIN_COUNT = 5
_TEXTS_PER_COUNT = 1500  # `min_count: auto` reaches the papers' value at 6,000 texts


@dataclass(frozen=True)
class Stage:
    """One list of strings per text. The key is known before anything is computed."""

    key: str
    compute: Callable[[], Sequence[Sequence[str]]]

    def column(self) -> pa.Array:
        """The lists as Arrow, from the cache where possible."""
        table = cached_table(self.key, lambda: pa.table({"items": list_column(self.compute())}))
        return table["items"].combine_chunks()


class TokenParameters(Parameters):
    """Whether each text has an altered copy, as contrastive losses need, and how it is made."""

    augmentation: Literal["none", "wordnet", "deletion", "context"] = Field(
        default="none", description="How copies are altered: `wordnet`, `deletion` or `context`"
    )
    context_model: Annotated[str, FILE] = Field(
        default="distilbert/distilbert-base-uncased", description="Masked language model for `augmentation: context`"
    )

    def token_stages(self, corpus: Texts) -> list[Stage]:
        """The tokens of the texts, followed by those of their copies if there are any."""
        original = Stage(tokens_key(corpus), lambda: [tokenise(text) for text in corpus.texts])
        if self.augmentation == NONE:
            return [original]
        methods: dict[str, Callable[[list[list[str]]], list[list[str]]]] = {
            "wordnet": replace_with_synonyms,
            "deletion": delete_words,
            "context": partial(replace_from_context, model_name=self.context_model),
        }
        model = corpus.model_identity(self.context_model) if self.augmentation == "context" else None
        key = stage_key("augmented", original.key, self.augmentation, model)
        return [original, Stage(key, lambda: methods[self.augmentation](original.column().to_pylist()))]


class VocabularyParameters(Parameters):
    """Which words count."""

    min_count: PositiveInt | Literal["auto"] = Field(
        default="auto", description="Least count of a word; `auto` is 1 to 5, by the corpus's size"
    )
    drop_stop_words: bool = Field(default=True, description="Drop English stop words")

    def vocabulary(self, tokens: pa.Array, texts: int) -> list[str]:
        """The words that are kept, in order."""
        dropped = stop_words() if self.drop_stop_words else frozenset()
        counted = pc.value_counts(tokens.flatten()).to_pylist()
        counts = {each["values"]: each["counts"] for each in counted if each["values"] not in dropped}
        least = self.min_count
        if least == "auto":
            least = min(_PAPERS_MIN_COUNT, 1 + texts // _TEXTS_PER_COUNT, max(counts.values(), default=1))
        words = sorted(word for word, count in counts.items() if count >= least)
        if not words:
            raise InputError(
                f"No word is left after dropping stop words and words seen fewer than {least} times. "
                "Check the text column, or use --set min_count=1 --set drop_stop_words=false."
            )
        return words


class Vocabulary:
    """Counts terms in a few texts at a time. Several terms share a column if `columns` says so.

    It also counts terms that are hidden, as a classifier's are.
    """

    def __init__(self, terms: Sequence[str], columns: Iterable[int] | None = None) -> None:
        self.is_hidden = any(HIDDEN in term for term in terms)
        keys = map(hide, terms) if self.is_hidden else terms
        self._columns = dict(zip(keys, range(len(terms)) if columns is None else columns, strict=True))
        self._width = max(self._columns.values(), default=-1) + 1

    def counts(self, texts: Iterable[Sequence[str]]) -> csr_array:
        """[texts, columns]"""
        if self.is_hidden:
            texts = ([hide(term) for term in text] for text in texts)
        rows = [[self._columns[term] for term in text if term in self._columns] for text in texts]
        ids = np.array([column for row in rows for column in row], np.int64)
        return Sequences(ids, np.cumsum([0, *map(len, rows)]), self._width).counts()


@lru_cache(maxsize=2**16)
def hide(term: str) -> str:
    """The term with a digest in place of each word. One that is hidden already stays as it is."""
    if " " in term:
        return " ".join(map(hide, term.split(" ")))
    if not term or term.startswith(HIDDEN):
        return term
    return HIDDEN + hashlib.blake2b(term.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def tokens_key(corpus: Texts) -> str:
    """The key of the corpus's own tokens."""
    return stage_key("tokens", corpus.digest)


def joined(stages: Iterable[Stage]) -> pa.Array:
    """The stages' rows, one after the other."""
    return pa.concat_arrays([stage.column() for stage in stages])


def distinct(column: pa.Array) -> list[str]:
    """The strings of a column of lists, each once and in order."""
    return sorted(pc.unique(column.flatten()).to_pylist())
