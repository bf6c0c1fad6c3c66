"""Check everything about a search that can be checked before any slow work, and begin or resume it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphs.support import InputError, say
from graphs.views.artifacts import views_digest
from model.registry import plugins_of
from model.settings import Settings
from model.task import Split
from tuner.experiment.protocol import Protocol, Splitter
from tuner.runtime.plan import Plan
from tuner.searching.space import SHIPPED, FamilySpace, Parameter, load_space, space_record
from tuner.store.journal import Journal

if TYPE_CHECKING:
    from tuner.searching.ledger import Ledger
    from tuner.store.searches import Search

__all__ = ["TRIALS_PER_FAMILY", "SearchPlan"]

TRIALS_PER_FAMILY = 30
_SMALL_POOL = 100  # below this, the standard error of an accuracy can pass five points


@dataclass(frozen=True, kw_only=True)
class SearchPlan(Plan["Search"]):
    """A search that is ready to run.

    Attributes:
        asked: The `space`, `models` and `fixed` values that gave `spaces`, if that space is a shipped one.
        trials: Complete and pruned trials over all families. None keeps a resumed search's budget.
        seconds: After this long no trial starts, and running ones other than defaults are pruned.
    """

    spaces: Sequence[FamilySpace]
    protocol: Protocol
    asked: dict[str, Any] | None = None
    trials: int | None = None
    seconds: float | None = None
    prune: bool = True

    @cached_property
    def splits(self) -> list[Split]:
        """The search seeds."""
        return Splitter(self.corpus, self.protocol).search_splits()

    def families(self) -> list[str]:
        return [space.family for space in self.spaces]

    def configs(self) -> list[Settings]:
        return [config for space in self.spaces for config in space.graph_variants()]

    def checked(self) -> Self:
        """Refuse what could not run."""
        if self.trials is not None and self.trials < len(self.spaces):
            raise InputError(
                f"--trials is {self.trials}, but each of the {len(self.spaces)} families needs one for its default "
                "config. Raise it, or choose families with --model."
            )
        _ = self.splits, self.files()  # both raise on what they cannot use
        return self

    def on_this_machine(self) -> Self:
        """The plan without the resources that --offline, or the demo, has to do without here."""
        missing = self.missing(self.configs())
        return replace(self, spaces=[replace(space, left_out=[*space.left_out, *missing]) for space in self.spaces])

    def as_stored(self, folder: Path) -> Self:
        """If the same words began the search in `folder`, the plan with the spaces and defaults that it stored."""
        if not (search := _begun(folder)) or not self._asked_for(search):
            return self
        spaces = []
        for family, block in search.header.space.items():
            parameters = {name: Parameter(**domain) for name, domain in block.items()}
            fixed = {name for name, parameter in parameters.items() if parameter.fixed}
            defaults = {
                name: value
                for first in search.trials(family)[:1]
                for name, value in first.params.items()
                if name not in fixed
            }
            spaces.append(FamilySpace(family, parameters, self.spaces[0].left_out, defaults))
        if space_record(spaces) != space_record(self.spaces):
            say(f"The search {self.name!r} keeps the space that it began with. For the present one, use --name.")
        return replace(self, spaces=spaces)

    def resumed(self, folder: Path) -> Self:
        plan = self.as_stored(folder).on_this_machine()
        if (search := _begun(folder)) and (difference := next(plan._differences(search), None)):
            raise InputError(
                f"The search {self.name!r} cannot be resumed: {difference}. Repeat its first command, or begin "
                "a new search with another --name."
            )
        return plan

    def agenda(self, folder: Path) -> "Ledger":
        from tuner.searching.ledger import Ledger
        from tuner.store.searches import Search, SearchHeader

        for caution in self._cautions():
            say(caution)
        if not (search := Search(folder)).begun:
            search.begin(
                SearchHeader(
                    corpus=self.corpus.name,
                    artifacts=views_digest(self.view_keys()),
                    notices=[*self.corpus.notices, *self._cautions()],
                    dataset=self.dataset.model_copy(update={"fingerprint": self.corpus.fingerprint}),
                    protocol=self.protocol,
                    space=space_record(self.spaces),
                    left_out=self._left_out(),
                    asked=self.asked,
                    plugins=[plugin.typed for plugin in plugins_of(self.families()) if plugin.typed],
                )
            )
        if (budget := self.trials or search.budget or TRIALS_PER_FAMILY * len(self.spaces)) != search.budget:
            search.note("budget", budget)
        ledger = Ledger(search, self.spaces, self.splits, self.builder.keys, prune=self.prune, seconds=self.seconds)
        if not ledger.has_work():
            say("This search has spent its budget. A larger --trials extends it.")
        return ledger

    def rehearse(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        return {
            "name": self.name,
            "budget": self.trials or TRIALS_PER_FAMILY * len(self.spaces),
            "protocol": self.protocol.model_dump(),
            "sizes": {"train": len(self.splits[0].train), "validation": len(self.splits[0].validation)},
            "space": space_record(self.spaces),
            "artifacts": self.statistics(),
        }

    def _cautions(self) -> list[str]:
        if (pool := len(self.splits[0].train) + len(self.splits[0].validation)) >= _SMALL_POOL:
            return []
        return [
            f"Only {pool} labelled texts choose among the configs, so a worse one can win by luck. Label more if you "
            "can, and check the winner against the baselines that `final` shows."
        ]

    def _left_out(self) -> list[str]:
        return sorted({resource for space in self.spaces for resource in space.left_out})

    def _asked_for(self, search: "Search") -> bool:
        if not self.asked or search.header.asked:
            return bool(self.asked) and self.asked == search.header.asked
        try:  # the first release did not note the words, so see what they gave in that release
            then = load_space(
                str(SHIPPED / "format-1" / f"{self.asked['space']}.yaml"), self.asked["models"], self.asked["fixed"]
            )
        except InputError:
            return False
        return space_record(then) == search.header.space

    def _differences(self, search: "Search") -> Iterator[str]:
        stored, space, left_out = search.header, space_record(self.spaces), self._left_out()
        if stored.dataset.fingerprint != self.corpus.fingerprint:
            yield f"the data of {self.dataset.source} differs from what it began with ({stored.dataset.source})"
        for name, value in stored.protocol:
            if value != getattr(self.protocol, name):
                yield f"it began with --{name.replace('_', '-')} {value}, not {getattr(self.protocol, name)}"
        if stored.space.keys() != space.keys():
            yield f"it searches the models {', '.join(stored.space)}, not {', '.join(space)}"
        for family, parameters in stored.space.items():
            for name in sorted(parameters.keys() | space[family].keys()):
                if parameters.get(name) != space[family].get(name):
                    yield f"its space differs in {family}'s {name}"
        if stored.left_out != left_out:
            yield f"it left out {stored.left_out or 'nothing'}, and this run would leave out {left_out or 'nothing'}"
        if stored.artifacts != views_digest(self.view_keys()):
            yield "the contents of its encoder, word vectors or entities have changed"


def _begun(folder: Path) -> "Search | None":
    if not Journal(folder).path.exists():  # a new search's refusals need not wait for Optuna's import
        return None
    from tuner.store.searches import Search

    return search if (search := Search(folder)).begun else None
