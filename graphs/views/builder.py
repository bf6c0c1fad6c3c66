"""Assemble the artifacts of a corpus, building only the views that the cache lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from graphs.resources.pretrained import model_identity
from graphs.support import digest, path_digest, user_file
from graphs.views import from_tokens
from graphs.views.artifacts import ENTITY, NAMES, RAW, TAG, TEXT, WORD, Artifacts, GraphView, RawView, TextView, View
from graphs.views.cache import cached, stage_key
from graphs.views.options import NONE, WORDNET, GraphOptions
from graphs.views.stages import joined, tag_stage, token_stages
from graphs.views.text_vectors import text_vectors

__all__ = ["ArtifactBuilder"]


@dataclass(frozen=True)
class _Recipe:
    key: str
    kind: type[View]
    build: Callable[[str], View]


class ArtifactBuilder:
    """Builds artifacts for one corpus. A view that several configs need is loaded once."""

    def __init__(self, texts: Sequence[str], class_names: Sequence[str] = ()) -> None:
        self._texts, self._class_names = texts, class_names
        self._digest = digest(texts)
        # Reading a large vector file or model folder once per config would be slow.
        self._content, self._identity = cache(_content), cache(model_identity)
        self._views: dict[str, View] = {}

    def build(self, options: GraphOptions) -> Artifacts:
        """The views that `options` ask for."""
        chosen = {name: self._view(recipe) for name, recipe in self._recipes(options).items()}
        return Artifacts(len(self._texts), options.augmentation != NONE, chosen)

    def keys(self, options: GraphOptions) -> dict[str, str]:
        """The key of each view that `options` ask for. Builds nothing."""
        return {name: recipe.key for name, recipe in self._recipes(options).items()}

    def _view(self, recipe: _Recipe) -> View:
        if recipe.key not in self._views:
            view = cached(recipe.key, lambda: recipe.build(recipe.key), View.save, recipe.kind.load)
            self._views[recipe.key] = view
        return self._views[recipe.key]

    def _recipes(self, options: GraphOptions) -> dict[str, _Recipe]:
        """Each key covers exactly what shapes that view, so that as much as possible is shared."""
        count = len(self._texts)
        tokens = token_stages(self._texts, self._digest, options)
        corpus = [stage.key for stage in tokens]
        filters = [options.min_count, options.drop_stop_words]
        thinning = [options.graph_neighbours, options.feature_size]
        encoder = (
            filters if options.encoder == NONE else self._identity(options.pinned_encoder) + options.encoder_prompt
        )
        recipes = {}
        if options.word_graph:
            vectors = self._content(options.word_vectors, "word vector file") if options.word_vectors else encoder
            recipes[WORD] = _Recipe(
                stage_key(WORD, corpus, vectors, filters, options.pmi_window, thinning),
                GraphView,
                lambda key: from_tokens.word_view(key, joined(tokens), count, options),
            )
        if options.pos_graph:
            recipes[TAG] = _Recipe(
                stage_key(TAG, corpus, options.pmi_window),
                GraphView,
                lambda key: from_tokens.tag_view(key, joined([tag_stage(stage) for stage in tokens]), options),
            )
        if options.entity_graph:
            source = (
                [WORDNET, encoder] if options.entities == WORDNET else self._content(options.entities, "entity folder")
            )
            recipes[ENTITY] = _Recipe(
                stage_key(ENTITY, corpus, source, thinning),
                GraphView,
                lambda key: from_tokens.entity_view(key, joined(tokens), count, options),
            )
        if options.text_view:
            recipes[TEXT] = _Recipe(
                stage_key(TEXT, corpus[0], encoder),
                TextView,
                lambda key: from_tokens.text_view(key, self._texts, tokens[0].column, options),
            )
        if options.text_view and options.name_view and any(self._class_names):
            recipes[NAMES] = _Recipe(
                stage_key(NAMES, recipes[TEXT].key, self._class_names),
                TextView,
                lambda key: self._names(key, self._view(recipes[TEXT]), options),
            )
        if options.raw_view:
            recipes[RAW] = _Recipe(stage_key(RAW, self._digest), RawView, lambda key: RawView.of(key, self._texts))
        return recipes

    def _names(self, key: str, text: View, options: GraphOptions) -> TextView:
        from graphs.views.unseen import ViewReader

        assert isinstance(text, TextView)
        encode = partial(text_vectors, options.pinned_encoder, options.encoder_prompt)
        found = ViewReader(TEXT, text, encode)(self._class_names)
        vectors = found.vectors * found.known[:, None]
        return TextView(key=key, terms=[], vectors=vectors, centre=text.centre, neighbours=found.neighbours)


def _content(typed: str, what: str) -> str:
    return path_digest(user_file(typed, what))
