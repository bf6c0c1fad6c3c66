"""Each text's vector, cached by the text itself, so that adding, removing or reordering rows encodes nothing again."""

import hashlib
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.resources.encoding import ByLayer, Encoding, encode_chunks
from graphs.resources.layers import Layer
from graphs.resources.pretrained import model_identity
from graphs.support import atomic_path, cache_folder, say
from graphs.views.cache import stage_key
from graphs.views.eviction import evict, mark_used
from graphs.views.passes import planned_layers

__all__ = ["term_vectors", "text_vectors"]

_SAVE_SECONDS = 10  # the most work that is lost if the process is killed


def text_vectors(encoder: str, prompt: str, texts: Sequence[str], layer: Layer | None = None) -> Vectors:
    """Unit vectors of the output or of a `layer`. Those of new texts join the cache as they come. [texts, d]"""
    return _vectors(Encoding(encoder, prompt, planned_layers(encoder, prompt, layer)), texts, "texts", layer)


def term_vectors(encoder: str, prompt: str, terms: Sequence[str], what: str) -> Vectors:
    """Likewise for a graph's nodes, of which no view reads an inner layer."""
    return _vectors(Encoding(encoder, prompt), terms, what, None)


def _vectors(encoding: Encoding, texts: Sequence[str], what: str, layer: Layer | None) -> Vectors:
    keys = {text: hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest() for text in texts}
    vectors = _cached(_folder(encoding.encoder, encoding.prompt, layer), set(keys.values()))
    if new := [text for text, key in keys.items() if key not in vectors]:
        title = f"{what} with {Path(encoding.encoder).name.partition('@')[0]}"
        with closing(_Saver(encoding)) as saver, closing(encode_chunks(encoding, new, title)) as chunks:
            for chunk, encoded in chunks:
                its_keys = [keys[text] for text in chunk]
                saver.add(its_keys, encoded)
                vectors.update(zip(its_keys, encoded[layer], strict=True))
    return np.stack([vectors[keys[text]] for text in texts])


class _Saver:
    """Writes chunks to the cache now and then, since a file for each would be slow to read, and when it is closed."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._unsaved: dict[Layer | None, dict[str, Vectors]] = {}
        self._saved_at = time.monotonic()

    def add(self, keys: Sequence[str], encoded: ByLayer) -> None:
        for layer, vectors in encoded.items():
            self._unsaved.setdefault(layer, {}).update(zip(keys, vectors, strict=True))
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.close()

    def close(self) -> None:
        while self._unsaved:
            layer, vectors = self._unsaved.popitem()
            _add(_folder(self._encoding.encoder, self._encoding.prompt, layer), vectors)
        self._saved_at = time.monotonic()


def _folder(encoder: str, prompt: str, layer: Layer | None) -> Path:
    return cache_folder() / stage_key("vectors", model_identity(encoder), prompt, "whole", *(layer or ()))


def _cached(folder: Path, wanted: set[str]) -> dict[str, Vectors]:
    vectors: dict[str, Vectors] = {}
    for path in sorted(folder.glob("[!.]*.npz")):
        vectors |= _read(path, wanted - vectors.keys())
    return vectors


def _add(folder: Path, vectors: dict[str, Vectors]) -> None:
    """A pass for one layer also gives others, which may be there already."""
    known = _cached(folder, set(vectors))
    if new := [key for key in vectors if key not in known]:
        path = folder / f"{uuid.uuid4().hex}.npz"
        with atomic_path(path) as scratch:
            np.savez(scratch, keys=np.array(new, "S32"), vectors=np.stack([vectors[key] for key in new]))
        evict(path)


def _read(path: Path, wanted: set[str]) -> dict[str, Vectors]:
    if not wanted:
        return {}
    try:
        with path.open("rb") as file:
            arrays = np.load(file, allow_pickle=False)
            rows = {key: row for row, key in enumerate(arrays["keys"].astype(str).tolist()) if key in wanted}
            if not rows:
                return {}
            mark_used(path)
            return dict(zip(rows, arrays["vectors"][list(rows.values())], strict=True))
    except FileNotFoundError:  # evicted by another process
        return {}
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        say(f"The cached {path.name} is damaged; its texts are encoded again.")
        path.unlink(missing_ok=True)
        return {}
