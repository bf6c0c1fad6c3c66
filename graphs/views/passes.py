"""Let all views of one encoder share a single pass through it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from graphs.algebra.vectors import Vectors
from graphs.resources.encoding import encode_exactly, encode_layers_exactly
from graphs.resources.layers import Layer
from graphs.views.view import View

__all__ = ["exact_vectors", "is_caching", "one_pass", "planned_layers", "through_the_cache"]


@dataclass
class _Pass:
    """The layers that are wanted of an encoder with a prompt, and what it last gave for some texts."""

    layers: set[Layer] = field(default_factory=set)
    texts: Sequence[str] = ()
    vectors: dict[Layer | None, Vectors] = field(default_factory=dict)


_passes: ContextVar[dict[tuple[str, str], _Pass]] = ContextVar("passes")
_caching: ContextVar[bool] = ContextVar("caching", default=False)


@contextmanager
def one_pass(views: Iterable[View[Any]]) -> Iterator[None]:
    """For a while, whichever of these views comes first also reads the layers that the others will ask for."""
    passes: dict[tuple[str, str], _Pass] = defaultdict(_Pass)
    for source, outer in _passes.get({}).items():
        passes[source].layers |= outer.layers
    for view in views:
        for encoder, prompt, layer in view.layers():
            passes[encoder, prompt].layers.add(layer)
    token = _passes.set(dict(passes))
    try:
        yield
    finally:
        _passes.reset(token)


@contextmanager
def through_the_cache() -> Iterator[None]:
    """For a while, read new texts as those of a corpus are: quickly, a little less exactly, and into the cache."""
    token = _caching.set(True)
    try:
        yield
    finally:
        _caching.reset(token)


def is_caching() -> bool:
    """Whether this is inside `through_the_cache`."""
    return _caching.get()


def planned_layers(encoder: str, prompt: str, layer: Layer | None) -> list[Layer]:
    """The inner layers to read in a pass for this `layer`, where None is the output."""
    planned = _passes.get({}).get((encoder, prompt), _Pass()).layers
    return sorted(planned | {layer} if layer else planned)


def exact_vectors(encoder: str, prompt: str, texts: Sequence[str], layer: Layer | None, whole: bool) -> Vectors:
    """Unit vectors of new texts, in full precision."""
    layers = planned_layers(encoder, prompt, layer)
    if not layers or not whole:
        return encode_exactly(encoder, texts, prompt, whole)
    last = _passes.get({}).get((encoder, prompt), _Pass())
    if last.texts != texts or layer not in last.vectors:
        last.vectors = encode_layers_exactly(encoder, texts, prompt, layers)
        last.texts = texts
    return last.vectors[layer]
