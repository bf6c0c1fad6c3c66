"""The kinds of view by name, and the parameters by which a config chooses among them."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field, create_model

from graphs.support import InputError, unknown_name
from graphs.views.artifacts import ENTITY, NAMES, RAW, TAG, TEXT, WORD
from graphs.views.encoder import EncoderView
from graphs.views.encoder_layer import LayerView
from graphs.views.entity_graph import EntityGraph
from graphs.views.ngrams import NgramView
from graphs.views.tag_graph import TagGraph
from graphs.views.training_only import NamesView, RawView
from graphs.views.vector import VectorView
from graphs.views.view import NONE, Parameters, View
from graphs.views.word_graph import WordGraph

__all__ = ["SWITCHES", "VIEWS", "ViewChoice", "plugin_vector_views", "taking", "vector_views"]

Kind = type[View[Any]]
_OURS: list[Kind] = [WordGraph, TagGraph, EntityGraph, EncoderView, LayerView, NgramView, NamesView, RawView]
VIEWS = {kind.name: kind for kind in _OURS}  # plugins add theirs
SWITCHES = {
    WORD: "word_graph",
    TAG: "pos_graph",
    ENTITY: "entity_graph",
    TEXT: "text_view",
    NAMES: "name_view",
    RAW: "raw_view",
}


def vector_views() -> list[str]:
    """The names of the kinds that can be the text view, ours first."""
    return [name for name, kind in VIEWS.items() if issubclass(kind, VectorView)]


def plugin_vector_views() -> list[str]:
    """Those of them that are the user's."""
    return [name for name in vector_views() if VIEWS[name] not in _OURS]


def _is_vector_view(name: str) -> str:
    if name not in vector_views():
        raise ValueError(f"the views at hand are {', '.join(vector_views())}. For one of your own, add --plugin FILE")
    return name


class TextVectors(Parameters):
    """Which kind of view is the text view."""

    text_vectors: Annotated[str, AfterValidator(_is_vector_view)] = Field(
        default=EncoderView.name,
        description="The text view: `encoder`, `encoder-layer`, `hashed-ngrams` or a plugin's view",
    )


class ViewChoice(Parameters):
    """A switch for each of our views. `taking` fixes those that are no choice for a family, and adds the rest."""

    view_kinds: ClassVar[Mapping[str, Kind]] = {}

    word_graph: bool = Field(default=True, description="Use the word graph")
    pos_graph: bool = Field(default=True, description="Use the part-of-speech graph")
    entity_graph: bool = Field(default=True, description="Use the entity graph")
    text_view: bool = Field(default=False, description="Use the text view")
    name_view: bool = Field(default=False, description="Read the classes' names")
    raw_view: bool = Field(default=False, description="Read the texts themselves")

    @property
    def augmented(self) -> bool:
        """Whether each text has an altered copy."""
        return getattr(self, "augmentation", NONE) != NONE

    def views(self) -> dict[str, View[Any]]:
        """The views that are switched on, each with its parameters and not yet built."""
        views: dict[str, View[Any]] = {}
        for name, kind in self.view_kinds.items():
            is_on = name not in SWITCHES or getattr(self, SWITCHES[name])
            if is_on and kind.derives_from in (None, *views):
                own = {field: getattr(self, field) for field in kind.parameters.model_fields}
                views[name] = kind(kind.parameters.model_construct(**own))
        return views


def taking[C: ViewChoice](
    settings: type[C], views: Sequence[str], optional: Sequence[str], text_vectors: str
) -> type[C]:
    """A subclass of `settings` that also has the parameters of these views, of which the `optional` have switches."""
    kinds = {}
    for name in dict.fromkeys([*SWITCHES, *views]):
        never = name in SWITCHES and get_args(settings.model_fields[SWITCHES[name]].annotation) == (False,)
        if name in views or (name in optional and not never):
            kind = text_vectors if name == TEXT else name
            if kind not in VIEWS:
                raise InputError(unknown_name("view", kind, VIEWS) + " For one of your own, add --plugin FILE.")
            kinds[name] = VIEWS[kind]
    return _subclass(settings, tuple(kinds.items()), tuple(views))  # type: ignore[no-any-return]


@cache
def _subclass(settings: type[ViewChoice], kinds: tuple[tuple[str, Kind], ...], always: tuple[str, ...]) -> Any:
    taken = dict(kinds)
    groups = dict.fromkeys([settings, *(kind.parameters for kind in reversed(taken.values()))])
    if TEXT in taken:
        groups[TextVectors] = None
    bases = [group for group in groups if not any(group in other.__mro__[1:] for other in groups)]
    # A switch that cannot move may still be stated, as in a block that several families share, but is no parameter.
    constants: dict[str, Any] = {
        switch: (Literal[name in always], Field(default=name in always, exclude=True))
        for name, switch in SWITCHES.items()
        if name in always or name not in taken
    }
    subclass: Any = create_model(settings.__name__, __base__=tuple(bases), **constants)
    subclass.view_kinds = taken
    return subclass
