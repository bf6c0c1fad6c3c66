"""Fill the cache of vectors ahead of several runs on the same texts."""

from graphs.data.corpus import Corpus
from graphs.views.passes import one_pass
from graphs.views.vector import VectorView
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace

__all__ = ["encode_once"]


def encode_once(corpus: Corpus) -> None:
    """Cache every layer of the default encoders that any run may keep, so that all runs share one pass."""
    probes = SearchSpace.load(Candidates(dataset=corpus.name), first_stage=True).first_stage(corpus).probes
    views = [view for probe in probes for view in probe.settings.views().values()]
    layers = [view for view in views if isinstance(view, VectorView) and view.layers()]
    with one_pass(layers):
        for view in layers:
            view.fit(corpus.texts)
