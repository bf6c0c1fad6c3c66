"""What a search, a final and an ablation all settle before any slow work: their data, configs and views."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from graphs.data.corpus import Corpus
from graphs.data.datasets import DEMO
from graphs.support import InputError, find_user_file, say
from graphs.views.artifacts import ENTITY, TAG, WORD, Artifacts, GraphView, View, views_digest
from graphs.views.builder import ArtifactBuilder
from graphs.views.options import NONE, WORDNET
from graphs.views.requirements import check_user_resources, language_notice, missing_resources, without
from model.settings import Settings
from tuner.experiment.config import FILE_PARAMETERS, Dataset
from tuner.runtime.agenda import Agenda
from tuner.store.record import Record

__all__ = ["Plan"]

_MOST_VIEWS = 40

R = TypeVar("R", bound=Record[Any])


@dataclass(frozen=True, kw_only=True)
class Plan(ABC, Generic[R]):
    """Configs that are ready to run on one corpus."""

    name: str
    dataset: Dataset
    corpus: Corpus
    offline: bool = False

    @property
    def record(self) -> str:
        """Its folder in the workdir."""
        return self.name

    @abstractmethod
    def families(self) -> list[str]:
        """Those that it trains."""

    @abstractmethod
    def configs(self) -> list[Settings]:
        """One config for each set of graph options that it can meet."""

    @abstractmethod
    def agenda(self, folder: Path) -> Agenda[R]:
        """Begin the record in `folder` unless it has begun, and say what is left to run."""

    def resumed(self, folder: Path) -> Self:
        """The plan that goes on with whatever `folder` holds, or an error if it cannot."""
        return self

    def stages(self, folder: Path) -> Iterator[tuple[Self, bool]]:
        """The plans to run one after another, and whether each is the last. One may depend on the results before it."""
        yield self, True

    def notices(self) -> list[str]:
        """What to say before any slow work."""
        return list(filter(None, (*self.corpus.notices, language_notice(self.corpus.texts, self.configs()))))

    @cached_property
    def builder(self) -> ArtifactBuilder:
        """Builds and keeps the corpus's views."""
        return ArtifactBuilder(
            self.corpus.texts, [self.dataset.class_names.get(each, "") for each in self.corpus.classes]
        )

    def files(self) -> list[Path]:
        """Check and list the user's data and resource files."""
        distinct = {tuple(getattr(config, name) for name in FILE_PARAMETERS): config for config in self.configs()}
        for config in distinct.values():
            check_user_resources(config)
        typed = {value for values in distinct for value in values if value not in (None, NONE, WORDNET)}
        return [*self.dataset.files(), *filter(None, map(find_user_file, sorted(typed)))]

    def missing(self, configs: Sequence[Settings], *, quietly: bool = False) -> list[str]:
        """The resources to do without here. Only --offline and the demo do without any; others stop later."""
        if not self.offline and not (self.corpus.draw and self.corpus.name == DEMO):
            return []
        missing = missing_resources(configs, download=not self.offline)
        for resource in () if quietly else missing:
            changes = {name: value for config in configs for name, value in without(config, [resource]).items()}
            instead = ", ".join(f"{name}={str(value).lower()}" for name, value in changes.items())
            say(f"Left out, as it is not on this machine: {resource}. Using {instead}.")
        return missing

    def view_keys(self) -> set[str]:
        """Those of all of its configs' views. Builds nothing."""
        return {key for config in self.configs() for key in self.builder.keys(config).values()}

    def build(self) -> list[Artifacts]:
        """Each config's artifacts. Every distinct view is built once."""
        if (count := len(self.view_keys())) > _MOST_VIEWS:
            raise InputError(
                f"These graph options need {count} distinct views, and the limit is {_MOST_VIEWS}. Give fewer choices."
            )
        return [self.builder.build(config) for config in self.configs()]

    def statistics(self) -> dict[str, Any]:
        """Build, and return the JSON of `prepare`. Nodes are counted without augmented copies where possible."""
        for notice in self.notices():
            say(notice)
        corpus, built = self.corpus, self.build()
        views = {view.key: view for artifacts in built for view in artifacts.views.values()}
        by_preference = sorted(built, key=lambda artifacts: artifacts.augmented)
        classes = corpus.class_counts()
        nodes = {
            label: next((each.graphs[name].nodes for each in by_preference if name in each.graphs), 0)
            for label, name in (("words", WORD), ("entities", ENTITY), ("tags", TAG))
        }
        return {
            "dataset": corpus.name,
            "texts": len(corpus.texts),
            "labelled": sum(classes.values()),
            "classes": classes,
            **nodes,
            "fingerprint": views_digest(views),
            "read": dict(corpus.report),
            "views": [_describe_view(view) for view in views.values()],
        }


def _describe_view(view: View) -> dict[str, Any]:
    """A view's key and size, and for a graph how much of the corpus it and its vectors cover."""
    described: dict[str, Any] = {"key": view.key, "megabytes": round(view.nbytes / 2**20, 1)}
    if isinstance(view, GraphView):
        described |= {
            "nodes": view.nodes,
            "edges": view.adjacency.nnz // 2,
            "texts_covered": float((view.pooling.sum(axis=1) > 0).mean()),
        }
        if view.features is not None:
            described["nodes_with_vectors"] = float(view.features.any(axis=1).mean())
    return described
