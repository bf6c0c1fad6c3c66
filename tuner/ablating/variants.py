"""The rows of an ablation table or a sweep, each a few changes to a config's settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphs.errors import InputError
from graphs.options import NONE
from model.settings import MiDelightSettings, PropagateSettings, Settings, ShineSettings, check_parameter
from tuner.safe_yaml import parse_value

__all__ = ["LABELS", "Sweep", "Variant", "spell", "variants_of"]

LABELS = "labels_per_class"


@dataclass(frozen=True)
class Variant:
    """A row. `key` names it in flags and JSON; `obstacle` says why it means nothing for this config."""

    key: str
    name: str
    changes: Mapping[str, Any]
    obstacle: str | None = None


@dataclass(frozen=True)
class Sweep:
    """Values of one parameter, or of `labels_per_class`."""

    parameter: str
    values: Sequence[Any]

    @classmethod
    def parse(cls, text: str, family: str) -> "Sweep":
        """Read and check NAME=V1,V2,..."""
        name, _, listed = (part.strip() for part in text.partition("="))
        if not name or not all(value.strip() for value in listed.split(",")):
            raise InputError(f"--sweep needs NAME=V1,V2,..., such as dropout=0.2,0.5, not {text!r}.")
        values = [parse_value(value) for value in listed.split(",")]
        if name != LABELS:
            values = [check_parameter(family, name, value) for value in values]
        elif wrong := [value for value in values if type(value) is not int or value < 1]:
            raise InputError(f"{LABELS} cannot be {wrong[0]!r}: it should be a whole number, 1 or more.")
        return cls(name, list(dict.fromkeys(values)))

    def variant(self, value: Any) -> Variant:
        """The row of one value."""
        name = f"{self.parameter}={spell(value)}"
        return Variant(name, name, {self.parameter: value})


def spell(value: Any) -> str:
    """A value as it is typed on the command line."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def variants_of(settings: Settings) -> list[Variant]:
    """The variants in the family's paper, in its order, and then those of what was added here."""
    if isinstance(settings, PropagateSettings):
        return list(_propagate(settings))
    variants = [
        Variant("no-word-graph", "without the word graph", {"word_graph": False}),
        Variant("no-pos-graph", "without the POS graph", {"pos_graph": False}),
        Variant("no-entity-graph", "without the entity graph", {"entity_graph": False}),
        *(_mi_delight() if isinstance(settings, MiDelightSettings) else ()),
        *(_shine(settings) if isinstance(settings, ShineSettings) else ()),
    ]
    if settings.text_view:
        variants.append(Variant("no-text-view", "without the text view", {"text_view": False}))
    return variants


def _mi_delight() -> Iterator[Variant]:
    yield Variant("no-contrast", "without ICL and CCL", {"icl_weight": 0.0, "ccl_weight": 0.0})
    yield Variant("no-ccl", "without CCL", {"ccl_weight": 0.0})
    yield Variant("no-icl", "without ICL", {"icl_weight": 0.0})
    yield Variant("parallel", "with parallel heads", {"heads": "parallel"})
    yield Variant("deletion", "augmented by deletion", {"augmentation": "deletion"})
    yield Variant("context", "augmented from context", {"augmentation": "context"})
    yield Variant("wordnet", "augmented from WordNet", {"augmentation": "wordnet"})


def _shine(settings: ShineSettings) -> Iterator[Variant]:
    has_graph = settings.word_graph or settings.pos_graph or settings.entity_graph
    no_graph = None if has_graph else "the config has no word, POS or entity graph"
    no_words = None if settings.word_graph and settings.word_gnn else "the config has no GNN on a word graph"
    yield Variant("no-document-graph", "without the document graph", {"document_layer": "none"})
    yield Variant("no-pretrained", "without pretrained word vectors", {"word_features": "one_hot"}, no_words)
    yield Variant("pretrained-features", "with pretrained word features", {"word_features": "pretrained"}, no_words)
    yield Variant("no-word-gnn", "without the word-level GNNs", {"word_gnn": False}, no_graph)
    yield Variant("label-propagation", "with label propagation", {"document_layer": "label_propagation"})
    # The single GNN cannot read the text view, so the row says that it loses it.
    name = "with a single GNN" + (", no text view" if settings.text_view else "")
    yield Variant("single-gnn", name, {"document_layer": "single_gnn", "text_view": False}, no_graph)


def _propagate(settings: PropagateSettings) -> Iterator[Variant]:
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
