"""Assemble the artifacts of a corpus, building only the views that the cache lacks."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from typing import Any

from graphs.algebra.vectors import Vectors
from graphs.resources.pretrained import model_name
from graphs.support import InputError
from graphs.views.artifacts import TEXT, Artifacts
from graphs.views.cache import cached, is_stored
from graphs.views.choice import ViewChoice
from graphs.views.passes import one_pass
from graphs.views.view import Texts, View

__all__ = ["ArtifactBuilder"]


class ArtifactBuilder:
    """Builds artifacts for one corpus. A view that several configs need is loaded once.

    Records know a view by a key that is made from a hub model's name, so that all machines agree on it without a
    download. The cache goes by the model's commit.
    """

    def __init__(self, texts: Sequence[str], class_names: Sequence[str] = (), whole: bool = True) -> None:
        self.corpus = Texts(texts, class_names, whole)
        self._by_names = copy(self.corpus)
        self._by_names.model_identity = cache(model_name)
        self._built: dict[str, View[Any]] = {}
        self._renamed: dict[str, View[Any]] = {}

    def build(self, choice: ViewChoice) -> Artifacts:
        """The views that a config asks for."""
        keys = self.keys(choice)
        views = {}
        for name, view in self._keyed(choice).items():
            views[name] = self._renamed.setdefault(keys[name], self._load(view).replaced(key=keys[name]))
        return Artifacts(len(self.corpus.texts), choice.augmented, views)

    def build_all(self, choices: Sequence[ViewChoice]) -> list[Artifacts]:
        """`build` for each, with one pass through each encoder."""
        with one_pass(view for choice in choices for view in choice.views().values()):
            return [self.build(choice) for choice in choices]

    def keys(self, choice: ViewChoice) -> dict[str, str]:
        """The key of each view that a config asks for. Builds nothing."""
        return {name: view.key for name, view in self._keyed(choice, self._by_names).items()}

    def unbuilt(self, choice: ViewChoice) -> list[str]:
        """The names of a config's views that the cache lacks."""
        return [name for name, view in self._keyed(choice).items() if not is_stored(self._cache_name(view))]

    def text_vectors(self, choices: Iterable[ViewChoice]) -> list[Vectors]:
        """The vectors of each distinct text view, without the search for neighbours or a copy in the cache."""
        views = [self._keyed(choice).get(TEXT) for choice in choices]
        distinct: dict[str, Any] = {view.key: view for view in views if view}
        return [view.embed(self.corpus) for view in distinct.values()]

    def _keyed(self, choice: ViewChoice, corpus: Texts | None = None) -> dict[str, View[Any]]:
        views = choice.views()
        for view in views.values():
            view.source = view.derives_from and views[view.derives_from]
            view.key = view.cache_key(corpus or self.corpus) or ""
        return {name: view for name, view in views.items() if view.key}

    def _load(self, view: View[Any]) -> View[Any]:
        def build() -> View[Any]:
            fresh = view.replaced(source=view.source and self._load(view.source))
            fresh.build(self.corpus)
            for name in vars(fresh):
                if name.startswith("_") and not hasattr(type(fresh), name):
                    raise InputError(f"The view {view.name!r} would lose its {name}. Only public arrays are saved.")
            return fresh

        if view.key not in self._built:
            self._built[view.key] = cached(self._cache_name(view), build, type(view).save, view.load)
        return self._built[view.key]

    def _cache_name(self, view: View[Any]) -> str:
        """Records know a view by its key however its encoder read the texts, but the cache has to tell."""
        needs = [*view.needs(), *(view.source.needs() if view.source else ())]
        has_encoder = any("encoder" in remedy for _, remedy in needs)
        return f"{view.key}-whole" if has_encoder and self.corpus.whole else view.key
