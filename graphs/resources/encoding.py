"""Turn texts into vectors with a sentence encoder."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.layers import Layer, read_layers
from graphs.resources.preparing import prepare
from graphs.resources.pretrained import load_encoder
from graphs.support import stage

__all__ = [
    "encode",
    "encode_exactly",
    "encode_layers",
    "encode_layers_exactly",
    "encode_with",
    "reduced_precision",
    "vocabulary",
]

ByLayer = dict[Layer | None, Vectors]  # None stands for the encoder's output
_BATCH = 128
_EXACT_BATCH = 32
_CHUNK = 4096
_encoding = threading.Lock()  # a tokenizer cannot serve two threads at once


def reduced_precision() -> AbstractContextManager[Any]:
    """Run in bfloat16 on a CPU that has instructions for it, where that is about three times as fast."""
    import torch

    native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16) if native else nullcontext()


def encode(name: str, texts: Sequence[str], what: str, prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors for many texts, with progress. Shape [texts, dimensions]."""
    return encode_layers(name, texts, what, prompt, (), whole)[None]


def encode_layers(
    name: str, texts: Sequence[str], what: str, prompt: str, layers: Sequence[Layer], whole: bool = True
) -> ByLayer:
    """`encode`, and the vectors of some inner layers from the same pass."""
    encoder = load_encoder(name)
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # like lengths need little padding
    chunks = []
    with stage(f"Encoding {what}", len(distinct)) as advance, reduced_precision():
        for start in range(0, len(distinct), _CHUNK):
            chunk = distinct[start : start + _CHUNK]
            chunks.append(_encode(encoder, chunk, prompt, whole, _BATCH, layers))
            advance(len(chunk))
    row = {text: index for index, text in enumerate(distinct)}
    rows = [row[text] for text in texts]
    return {layer: np.concatenate([chunk[layer] for chunk in chunks])[rows] for layer in (None, *layers)}


def encode_exactly(name: str, texts: Sequence[str], prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors in full precision: in bfloat16, a vector would depend on the padding of its batch."""
    with _encoding:
        return encode_with(load_encoder(name), texts, prompt, whole)


def encode_layers_exactly(name: str, texts: Sequence[str], prompt: str, layers: Sequence[Layer]) -> ByLayer:
    """`encode_exactly`, and the vectors of some inner layers from the same pass."""
    with _encoding:
        return _encode(load_encoder(name), texts, prompt, True, _EXACT_BATCH, layers)


def encode_with(encoder: Any, texts: Sequence[str], prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors from a loaded encoder."""
    return _encode(encoder, texts, prompt, whole, _EXACT_BATCH, ())[None]


def vocabulary(name: str) -> list[str]:
    """The text of each of an encoder's tokens."""
    with _encoding:
        tokenizer = load_encoder(name).tokenizer
        tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)  # many times as fast
        return [tokenizer.decode([token]) for token in tokenizer.get_vocab().values()]


def _encode(
    encoder: Any, texts: Sequence[str], prompt: str, whole: bool, batch_size: int, layers: Sequence[Layer]
) -> ByLayer:
    """A text beyond the encoder's window gets the mean of its parts, weighted by length."""
    prepared = [prepare(encoder, text, prompt, whole) for text in texts]
    parts = [part for each in prepared for part in each]
    if layers:
        vectors = read_layers(encoder, parts, prompt, layers, min(batch_size, _EXACT_BATCH))  # all layers fill memory
    else:
        vectors = [np.asarray(encoder.encode(parts, batch_size=batch_size, normalize_embeddings=True), np.float32)]
    if len(parts) > len(texts):
        lengths = np.array([1 + len(part) - len(prompt) for part in parts], np.float32)
        starts = np.cumsum([0, *map(len, prepared[:-1])])
        vectors = [unit_rows(np.add.reduceat(each * lengths[:, None], starts)) for each in vectors]
    return dict(zip((None, *layers), vectors, strict=True))
