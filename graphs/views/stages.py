"""The cached steps between texts and views: tokens, augmented copies and tags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from graphs.algebra.sequences import list_column
from graphs.resources.english import load_tagger
from graphs.resources.pretrained import model_identity
from graphs.support.parallel import map_texts
from graphs.text import augmentation
from graphs.text.tokens import tokenise
from graphs.views.cache import cached_table, stage_key
from graphs.views.options import GraphOptions

__all__ = ["Stage", "joined", "tag_stage", "token_stages"]


@dataclass(frozen=True)
class Stage:
    """One list of strings per text. The key is known before anything is computed."""

    key: str
    compute: Callable[[], Sequence[Sequence[str]]]

    def column(self) -> pa.Array:
        """The lists as Arrow, from the cache where possible."""
        table = cached_table(self.key, lambda: pa.table({"items": list_column(self.compute())}))
        return table["items"].combine_chunks()

    def lists(self) -> list[list[str]]:
        """The lists as Python objects."""
        lists: list[list[str]] = self.column().to_pylist()
        return lists


def token_stages(texts: Sequence[str], texts_digest: str, options: GraphOptions) -> list[Stage]:
    """The tokens of the texts, followed by those of their augmented copies if there are any."""
    original = Stage(stage_key("tokens", texts_digest), lambda: [tokenise(text) for text in texts])
    if options.augmentation == "none":
        return [original]
    methods: dict[str, Callable[[list[list[str]]], list[list[str]]]] = {
        "wordnet": augmentation.replace_with_synonyms,
        "deletion": augmentation.delete_words,
        "context": lambda tokens: augmentation.replace_from_context(tokens, options.context_model),
    }
    model = model_identity(options.context_model) if options.augmentation == "context" else None
    key = stage_key("augmented", original.key, options.augmentation, model)
    return [original, Stage(key, lambda: methods[options.augmentation](original.lists()))]


def tag_stage(tokens: Stage) -> Stage:
    """The part-of-speech tag of every token."""
    return Stage(stage_key("tags", tokens.key), lambda: map_texts("Tagging", load_tagger(), tokens.lists()))


def joined(stages: Sequence[Stage]) -> pa.Array:
    """The stages' rows, one after the other."""
    return pa.concat_arrays([stage.column() for stage in stages])
