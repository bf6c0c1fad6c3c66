"""Each text's vector, cached by the text itself, so that adding, removing or reordering rows encodes nothing again."""

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.resources.encoding import encode
from graphs.resources.pretrained import model_identity
from graphs.support import atomic_path, cache_folder, say
from graphs.views.cache import stage_key
from graphs.views.eviction import evict, mark_used

__all__ = ["text_vectors"]


def text_vectors(encoder: str, prompt: str, texts: Sequence[str]) -> Vectors:
    """Unit vectors. Those of new texts are added to the cache as one more file. [texts, dimensions]"""
    folder = cache_folder() / stage_key("vectors", model_identity(encoder), prompt, "whole")
    keys = {text: hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest() for text in texts}
    wanted = set(keys.values())
    vectors: dict[str, Vectors] = {}
    for path in sorted(folder.glob("[!.]*.npz")):
        vectors |= _read(path, wanted - vectors.keys())
    if new := {key: text for text, key in keys.items() if key not in vectors}:
        name = Path(encoder).name.partition("@")[0]
        encoded = encode(encoder, list(new.values()), f"texts with {name}", prompt)
        path = folder / f"{uuid.uuid4().hex}.npz"
        with atomic_path(path) as scratch:
            np.savez(scratch, keys=np.array(list(new), "S32"), vectors=encoded)
        evict(path)
        vectors.update(zip(new, encoded, strict=True))
    return np.stack([vectors[keys[text]] for text in texts])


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
