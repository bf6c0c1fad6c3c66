"""Turn texts into vectors with a sentence encoder."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.resources.batching import batches_by_tokens, in_text_order
from graphs.resources.layers import Layer, read_layers, transformer_of
from graphs.resources.preparing import prepare
from graphs.resources.pretrained import load_encoder
from graphs.support import stage

__all__ = [
    "ByLayer",
    "Chunks",
    "Encoding",
    "encode",
    "encode_chunks",
    "encode_exactly",
    "encode_here",
    "encode_layers_exactly",
    "encode_with",
    "encoding_by",
    "reduced_precision",
    "vocabulary",
]

ByLayer = dict[Layer | None, Vectors]  # None stands for the encoder's output
_BATCH = 32
_GPU_BATCH = 128  # a CPU pays for padding, and a GPU for each pass
_CHUNK_BYTES = 2**14  # a second or two of a small encoder on a CPU
_encoding = threading.Lock()  # a tokenizer cannot serve two threads at once


@dataclass(frozen=True)
class Encoding:
    """How texts are to be encoded: by which encoder, and with which of its inner layers besides its output."""

    encoder: str
    prompt: str = ""
    layers: Sequence[Layer] = ()
    whole: bool = True

    def run(self, loaded: Any, texts: Sequence[str]) -> ByLayer:
        """Unit vectors of one chunk, from its `loaded` encoder. [texts, dimensions] each"""
        batch_size = _BATCH if loaded.device.type == "cpu" else _GPU_BATCH
        with reduced_precision():
            return _encode(loaded, texts, self.prompt, self.whole, batch_size, self.layers)


Chunks = Generator[tuple[Sequence[str], ByLayer], None, None]
Encoders = Callable[[Encoding, Sequence[Sequence[str]]], Chunks]
_encoders: ContextVar[Encoders] = ContextVar("encoders")


@contextmanager
def encoding_by(encoders: Encoders) -> Iterator[None]:
    """For a while, let this function take the place of `encode_here`. It may give the chunks in any order."""
    token = _encoders.set(encoders)
    try:
        yield
    finally:
        _encoders.reset(token)


def reduced_precision() -> AbstractContextManager[Any]:
    """Run in bfloat16 on a CPU that has instructions for it, where that is about three times as fast."""
    import torch

    native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16) if native else nullcontext()


def encode(name: str, texts: Sequence[str], what: str, prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors for many texts, with progress. Shape [texts, dimensions]."""
    vectors: dict[str, Vectors] = {}
    for chunk, encoded in encode_chunks(Encoding(name, prompt, (), whole), texts, what):
        vectors.update(zip(chunk, encoded[None], strict=True))
    return np.stack([vectors[text] for text in texts])


def encode_chunks(encoding: Encoding, texts: Sequence[str], what: str) -> Chunks:
    """The distinct texts with their vectors, a chunk at a time, with progress."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))  # like lengths need little padding
    chunks = _encoders.get(encode_here)(encoding, list(_chunks(distinct)))
    with stage(f"Encoding {what}", len(distinct)) as advance, closing(chunks):
        for chunk, encoded in chunks:
            yield chunk, encoded
            advance(len(chunk))


def encode_here(encoding: Encoding, chunks: Sequence[Sequence[str]]) -> Chunks:
    """Each chunk with its vectors, from this process."""
    loaded = load_encoder(encoding.encoder)
    return ((chunk, encoding.run(loaded, chunk)) for chunk in chunks)


def encode_exactly(name: str, texts: Sequence[str], prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors in full precision: in bfloat16, a vector would depend on the padding of its batch."""
    with _encoding:
        return encode_with(load_encoder(name), texts, prompt, whole)


def encode_layers_exactly(name: str, texts: Sequence[str], prompt: str, layers: Sequence[Layer]) -> ByLayer:
    """`encode_exactly`, and the vectors of some inner layers from the same pass."""
    with _encoding:
        return _encode(load_encoder(name), texts, prompt, True, _BATCH, layers)


def encode_with(encoder: Any, texts: Sequence[str], prompt: str = "", whole: bool = True) -> Vectors:
    """Unit vectors from a loaded encoder."""
    return _encode(encoder, texts, prompt, whole, _BATCH, ())[None]


def vocabulary(name: str) -> list[str]:
    """The text of each of an encoder's tokens."""
    with _encoding:
        tokenizer = load_encoder(name).tokenizer
        tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)  # many times as fast
        return [tokenizer.decode([token]) for token in tokenizer.get_vocab().values()]


def _chunks(texts: Sequence[str]) -> Iterator[list[str]]:
    """What an interrupted run has left falls into the same chunks again, and so gets the same vectors."""
    chunk: list[str] = []
    size = 0
    for text in texts:
        chunk.append(text)
        size += len(text.encode(errors="replace"))
        if size >= _CHUNK_BYTES:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk


def _encode(
    encoder: Any, texts: Sequence[str], prompt: str, whole: bool, batch_size: int, layers: Sequence[Layer]
) -> ByLayer:
    """A text beyond the encoder's window gets the mean of its parts, weighted by length."""
    prepared = [prepare(encoder, text, prompt, whole) for text in texts]
    parts = [part for each in prepared for part in each]
    if layers:
        vectors = read_layers(encoder, parts, prompt, layers, min(batch_size, _BATCH))  # all layers fill memory
    else:
        vectors = [_read_output(encoder, parts, batch_size)]
    if len(parts) > len(texts):
        lengths = np.array([1 + len(part) - len(prompt) for part in parts], np.float32)
        starts = np.cumsum([0, *map(len, prepared[:-1])])
        vectors = [unit_rows(np.add.reduceat(each * lengths[:, None], starts)) for each in vectors]
    return dict(zip((None, *layers), vectors, strict=True))


def _read_output(encoder: Any, texts: Sequence[str], batch_size: int) -> Vectors:
    def run(texts: Sequence[str]) -> Vectors:
        return np.asarray(encoder.encode(texts, batch_size=batch_size, normalize_embeddings=True), np.float32)

    if not transformer_of(encoder):  # static embeddings need no padding
        return run(texts)
    batches = batches_by_tokens(encoder, texts, batch_size)
    return np.concatenate([run([texts[place] for place in batch]) for batch in batches])[in_text_order(batches)]
