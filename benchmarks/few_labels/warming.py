"""Encode a set before any contender is timed on it. Draws keep different layers, and one pass gives them all."""

from collections.abc import Sequence

from graphs.views.artifacts import TEXT
from graphs.views.passes import one_pass
from graphs.views.vector_cache import text_vectors
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace

__all__ = ["cache_vectors"]


def cache_vectors(texts: Sequence[str], space_name: str) -> None:
    """Those of each encoder of the space, and of every layer that may be probed."""
    space = SearchSpace.load(Candidates(dataset="", space=space_name))
    probes = space.probes([*space.strategy.representations(), *space.strategy.larger_representations()])
    views = [probe.default().views()[TEXT] for probe in probes]
    with one_pass(views):
        for view in views:
            for encoder, prompt, layer in view.layers():
                text_vectors(encoder, prompt, texts, layer)
