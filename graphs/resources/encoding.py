"""Turn texts into vectors with a sentence encoder."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.resources.pretrained import load_encoder
from graphs.support import stage

__all__ = ["encode", "encode_exactly", "reduced_precision"]

_BATCH = 128
_CHUNK = 4096
_encoding = threading.Lock()  # a tokenizer cannot serve two threads at once


def reduced_precision() -> AbstractContextManager[Any]:
    """Run in bfloat16 on a CPU that has instructions for it, where that is about three times as fast."""
    import torch

    native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16) if native else nullcontext()


def encode(name: str, texts: Sequence[str], what: str, prompt: str = "") -> NDArray[np.float32]:
    """Unit vectors for many texts, with progress. Shape [texts, dimensions]."""
    encoder = load_encoder(name)
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # like lengths need little padding
    chunks = []
    with stage(f"Encoding {what}", len(distinct)) as advance, reduced_precision():
        for start in range(0, len(distinct), _CHUNK):
            chunk = [prompt + text for text in distinct[start : start + _CHUNK]]
            chunks.append(encoder.encode(chunk, batch_size=_BATCH, normalize_embeddings=True))
            advance(len(chunk))
    row = {text: index for index, text in enumerate(distinct)}
    return np.concatenate(chunks, dtype=np.float32)[[row[text] for text in texts]]


def encode_exactly(name: str, texts: Sequence[str], prompt: str = "") -> NDArray[np.float32]:
    """Unit vectors in full precision: in bfloat16, a vector would depend on the padding of its batch."""
    with _encoding:
        vectors = load_encoder(name).encode([prompt + text for text in texts], normalize_embeddings=True)
    return np.asarray(vectors, np.float32)
