"""Encode each test text once. A classifier caches nothing, and hundreds of them answer for the same texts."""

import dbm
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

__all__ = ["remembering_vectors"]


@contextmanager
def remembering_vectors(path: Path) -> Iterator[None]:
    """Keep what sentence-transformers returns for a list of texts in the database at `path`."""
    import torch
    from sentence_transformers import SentenceTransformer

    encode: Any = SentenceTransformer.encode

    def remembered(encoder: Any, texts: list[str], **options: Any) -> Any:
        if torch.is_autocast_enabled("cpu"):  # a corpus in half precision, which has a cache of its own
            return encode(encoder, texts, **options)
        source = (encoder.tokenizer.name_or_path, options.get("prompt"), options.get("normalize_embeddings"))
        keys = {text: repr((source, text)) for text in texts}
        new = [text for text, key in keys.items() if key not in vectors]
        for text, vector in zip(new, encode(encoder, new, **options), strict=True):
            vectors[keys[text]] = vector.tobytes()
        return np.stack([np.frombuffer(vectors[keys[text]], np.float32) for text in texts])

    with dbm.open(str(path), "c") as vectors, patch.object(SentenceTransformer, "encode", remembered):
        yield
