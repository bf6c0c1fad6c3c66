"""Each text's vector, cached by the text itself, so that adding, removing or reordering rows encodes nothing again."""

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.resources.encoding import encode_layers
from graphs.resources.layers import Layer
from graphs.resources.pretrained import model_identity
from graphs.support import atomic_path, cache_folder, say
from graphs.views.cache import stage_key
from graphs.views.eviction import evict, mark_used
from graphs.views.passes import planned_layers

__all__ = ["text_vectors"]


def text_vectors(encoder: str, prompt: str, texts: Sequence[str], layer: Layer | None = None) -> Vectors:
    """Unit vectors of the output or of a `layer`. Those of new texts join the cache as one more file. [texts, d]"""
    keys = {text: hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest() for text in texts}
    vectors = _cached(_folder(encoder, prompt, layer), set(keys.values()))
    if new := {key: text for text, key in keys.items() if key not in vectors}:
        what = f"texts with {Path(encoder).name.partition('@')[0]}"
        encoded = encode_layers(encoder, list(new.values()), what, prompt, planned_layers(encoder, prompt, layer))
        for each, its_vectors in encoded.items():
            _add(_folder(encoder, prompt, each), dict(zip(new, its_vectors, strict=True)))
        vectors.update(zip(new, encoded[layer], strict=True))
    return np.stack([vectors[keys[text]] for text in texts])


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
