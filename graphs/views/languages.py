"""A corpus's language. It is cached, as loading the identifier would slow a `fit` whose vectors are cached."""

from collections.abc import Sequence

import pyarrow as pa

from graphs.text.language import Language, identify, language_sample
from graphs.views.cache import cached_table, stage_key

__all__ = ["language_of"]


def language_of(texts: Sequence[str]) -> Language:
    """Whether a corpus is English, mixed or foreign."""
    sample = language_sample(texts)
    table = cached_table(stage_key("language", sample), lambda: pa.table({"language": [identify(sample)]}))
    language: Language = table["language"][0].as_py()
    return language
