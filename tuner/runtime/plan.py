"""What a search, a final and an ablation all settle before any slow work: their data, configs and views."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from graphs.data.corpus import Corpus
from graphs.support import InputError, find_user_file, say
from graphs.views.artifacts import ENTITY, TAG, WORD, Artifacts, views_digest
from graphs.views.builder import ArtifactBuilder
from graphs.views.requirements import language_notice
from model.registry import Plugin
from model.settings import Settings
from tuner.experiment.dataset import Dataset
from tuner.runtime.queue import JobQueue
from tuner.runtime.worker import Shared
from tuner.store.record import Record

__all__ = ["Plan"]

_MOST_VIEWS = 40


@dataclass(frozen=True, kw_only=True)
class Plan[R: Record[Any]](ABC):
    """Configs that are ready to run on one corpus."""

    name: str
    dataset: Dataset
    corpus: Corpus
    offline: bool = False
    whole_texts: bool = True

    @property
    def record(self) -> str:
        """Its folder in the workdir."""
        return self.name

    @abstractmethod
    def plugins(self) -> list[Plugin]:
        """The files of the families and views that it takes, where those are not ours."""

    @abstractmethod
    def configs(self) -> list[Settings]:
        """One config for each set of views that it can meet."""

    @abstractmethod
    def queue(self, folder: Path) -> JobQueue[R]:
        """Begin the record in `folder` unless it has begun, and say what is left to run."""

    @abstractmethod
    def stored_commits(self, folder: Path) -> dict[str, str]:
        """The `commits` of the record in `folder`, if it has begun."""

    def resumed(self, folder: Path) -> Self:
        """The plan that goes on with whatever `folder` holds, or an error if it cannot."""
        return self

    def stages(self, folder: Path) -> Iterator[Self | None]:
        """The plans to run one after another. None comes before one that depends on the results so far."""
        yield self

    def is_over(self, folder: Path) -> bool:
        """Whether this run has to end now, with work left for a later one."""
        return False

    @property
    def is_light(self) -> bool:
        """Whether all of its seeds take less time than starting a worker does."""
        return False

    def notices(self) -> list[str]:
        """What to say before any slow work."""
        return list(filter(None, (*self.corpus.notices, language_notice(self.corpus.texts, self.configs()))))

    @cached_property
    def builder(self) -> ArtifactBuilder:
        """Builds and keeps the corpus's views."""
        return self.dataset.builder(self.corpus, self.whole_texts)

    def files(self) -> list[Path]:
        """Check and list the user's data and resource files."""
        configs = self.configs()
        distinct = {(view.name, view.params): view for config in configs for view in config.views().values()}
        for view in distinct.values():
            view.check_files()
        typed = {typed for config in configs for typed in config.files().values()}
        return [*self.dataset.files(), *filter(None, map(find_user_file, sorted(typed)))]

    def view_keys(self) -> set[str]:
        """Those of all of its configs' views. Builds nothing."""
        return {key for config in self.configs() for key in self.builder.keys(config).values()}

    def build(self) -> list[Artifacts]:
        """Each config's artifacts. Every distinct view is built once."""
        count = len(self.view_keys())
        if count > _MOST_VIEWS:
            raise InputError(f"This needs {count} distinct views, and the limit is {_MOST_VIEWS}. Give fewer choices.")
        return self.builder.build_all(self.configs())

    def shared(self) -> Shared:
        """Build what its runs need."""
        return Shared.of(self.build(), len(self.corpus.classes), self.plugins())

    def statistics(self) -> dict[str, Any]:
        """Build, and return the JSON of `prepare`. Nodes are counted without augmented copies where possible."""
        for notice in self.notices():
            say(notice)
        built = self.build()
        views = {view.key: view for artifacts in built for view in artifacts.views.values()}
        by_preference = sorted(built, key=lambda artifacts: artifacts.augmented)
        nodes = {
            label: next((each.graphs[name].nodes for each in by_preference if name in each.graphs), 0)
            for label, name in (("words", WORD), ("entities", ENTITY), ("tags", TAG))
        }
        return {
            "dataset": self.corpus.name,
            "texts": len(self.corpus.texts),
            "labelled": len(self.corpus.labelled),
            "classes": self.corpus.class_counts(),
            **nodes,
            "fingerprint": views_digest(views),
            "read": dict(self.corpus.report),
            "views": [view.describe() for view in views.values()],
        }
