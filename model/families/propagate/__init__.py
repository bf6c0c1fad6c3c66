"""A linear head on whole-text vectors that are smoothed over the corpus's neighbour graph."""

from collections.abc import Iterator

from graphs.views.artifacts import TEXT, WORD
from graphs.views.view import NONE
from model.families.propagate.parameters import PropagateSettings
from model.family import NetworkFamily, Variant
from model.settings import REGULARISERS

__all__ = ["PropagateFamily"]


class PropagateFamily(NetworkFamily[PropagateSettings]):
    """This project's own family."""

    name = "propagate"
    settings = PropagateSettings
    views = (TEXT,)
    optional_views = (WORD,)
    revision = "1"
    space = {
        "text_neighbours": {"low": 5, "high": 40, "log": True},
        "text_smoothing": {"low": 0, "high": 24},
        "word_graph": [False, True],
        "self_training": {"low": 0.0, "high": 2.0},
        "confidence": {"low": 0.3, "high": 0.9},
        "learning_rate": {"low": 0.005, "high": 0.2, "log": True},
        **REGULARISERS,
    }
    # Rounded from the best on the development labels of Ohsumed and TagMyNews.
    starts = [
        {"word_graph": True, "self_training": 0.8, "confidence": 0.5, "learning_rate": 0.012, "dropout": 0.3},
        {"self_training": 0.9, "confidence": 0.35, "learning_rate": 0.008, "dropout": 0.0, "weight_decay": 0.003},
    ]

    def network(self, settings: PropagateSettings) -> type:
        from model.families.propagate.network import Propagate

        return Propagate

    def variants(self, settings: PropagateSettings) -> Iterator[Variant]:
        """It has no paper: each part that the config has is taken out, and each that it lacks is put in."""
        yield Variant("no-smoothing", "without smoothing", {"text_smoothing": 0})
        yield Variant("no-encoder", "without the pretrained encoder", {"encoder": NONE})
        if settings.word_graph:
            yield Variant("no-words", "without word weights", {"word_graph": False})
        else:
            yield Variant("words", "with word weights", {"word_graph": True})
        if settings.self_training:
            yield Variant("no-self-training", "without self-training", {"self_training": 0.0})
        else:
            yield Variant("self-training", "with self-training", {"self_training": 1.0})
