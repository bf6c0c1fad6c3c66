"""Check everything about a search that can be checked before any slow work."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from graphs.build import ArtifactBuilder
from graphs.corpus import Corpus
from graphs.errors import InputError
from model.settings import Settings
from tuner.config import Dataset
from tuner.preparing import build_all, corpus_statistics, resource_files, what_to_leave_out
from tuner.protocol import Protocol, Splitter
from tuner.searching.space import FamilySpace
from tuner.workspace import check_name, name_for

__all__ = ["TRIALS_PER_FAMILY", "SearchPlan", "plan_search"]

TRIALS_PER_FAMILY = 30
_SMALL_POOL = 100  # below this, the standard error of an accuracy can pass five points


@dataclass(frozen=True)
class SearchPlan:
    """A search that is ready to run.

    Attributes:
        trials: Complete and pruned trials over all families. None keeps a resumed search's budget.
        seconds: After this long no trial starts, and running ones other than defaults are pruned.
    """

    name: str
    dataset: Dataset
    corpus: Corpus
    spaces: Sequence[FamilySpace]
    protocol: Protocol
    splitter: Splitter
    trials: int | None
    seconds: float | None
    prune: bool
    offline: bool

    @cached_property
    def builder(self) -> ArtifactBuilder:
        """Builds and keeps the corpus's views."""
        return ArtifactBuilder(self.corpus.texts)

    def prepare(self) -> dict[str, Any]:
        """Build every view that the search can meet, and return the JSON of `prepare`."""
        return corpus_statistics(self.corpus, build_all(self.corpus, self.builder, self.configs()))

    def configs(self) -> list[Settings]:
        """One config for each set of graph options that the search can meet."""
        return [config for space in self.spaces for config in space.graph_variants()]

    def files(self) -> list[Path]:
        """The user's data and resource files."""
        return [*self.dataset.files(), *resource_files(self.configs())]

    def cautions(self) -> list[str]:
        """Why the search's choice may not be trusted, if there is a reason."""
        split = self.splitter.search_splits()[0]
        pool = len(split.train) + len(split.validation)
        if pool >= _SMALL_POOL:
            return []
        return [
            f"Only {pool} labelled texts choose among the configs, so a worse one can win by luck. Label more if you "
            "can, and check the winner against the baselines that `final` shows."
        ]

    def on_this_machine(self) -> "SearchPlan":
        """The plan without the resources that --offline, or the demo, has to do without here."""
        missing = what_to_leave_out(self.corpus, self.configs(), offline=self.offline)
        return replace(self, spaces=[replace(space, left_out=[*space.left_out, *missing]) for space in self.spaces])

    def space_record(self) -> dict[str, dict[str, Any]]:
        """The spaces as JSON values."""
        return {
            space.family: {name: asdict(parameter) for name, parameter in space.parameters.items()}
            for space in self.spaces
        }


def plan_search(
    dataset: Dataset,
    corpus: Corpus,
    spaces: Sequence[FamilySpace],
    protocol: Protocol,
    *,
    name: str | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    prune: bool = True,
    offline: bool = False,
) -> SearchPlan:
    """Put a search together, and refuse what could not run."""
    if trials is not None and trials < len(spaces):
        raise InputError(
            f"--trials is {trials}, but each of the {len(spaces)} families needs one for its default config. "
            "Raise it, or choose families with --model."
        )
    plan = SearchPlan(
        check_name(name_for(corpus.name) if name is None else name),
        dataset.model_copy(update={"fingerprint": corpus.fingerprint}),
        corpus,
        spaces,
        protocol,
        Splitter(corpus, protocol),
        trials,
        seconds,
        prune,
        offline,
    )
    plan.files()
    return plan
