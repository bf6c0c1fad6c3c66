"""Check everything about a search that can be checked before any slow work, and begin or resume it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphs.data.class_names import name_classes
from graphs.support import InputError, say
from graphs.views.artifacts import views_digest
from graphs.views.requirements import ENGLISH_RESOURCES, fetch_resources
from model.registry import find_family, make_settings, plugins_of
from model.settings import Settings
from model.task import Split
from tuner.experiment.protocol import Protocol, Splitter, first_rows
from tuner.experiment.strategy import Strategy
from tuner.runtime.plan import Plan
from tuner.searching.space import SHIPPED, FamilySpace, Parameter, load_space, space_record
from tuner.store.journal import Journal

if TYPE_CHECKING:
    from tuner.searching.ledger import Ledger
    from tuner.searching.sampling import Suggestion
    from tuner.store.searches import Search, Trial

__all__ = ["TRIALS_PER_FAMILY", "SearchPlan"]

TRIALS_PER_FAMILY = 30
_PASSED_ON = ("encoder", "encoder_prompt", "encoder_revision", "text_neighbours", "text_smoothing")
_SMALL_POOL = 100  # below this, the standard error of an accuracy can pass five points


@dataclass(frozen=True, kw_only=True)
class SearchPlan(Plan["Search"]):
    """A search that is ready to run.

    Attributes:
        asked: The `space`, `models` and `fixed` values that gave `spaces`, if that space is a shipped one.
        trials: Complete and pruned trials over all families. None keeps a resumed search's budget.
        seconds: After this long no trial starts, and running ones other than defaults pause.
        settings_files: The user's own space and class names.
        whole: If this is a stage of a search, the plan of all of it.
        screen: If this stage screens an encoder, its configs with their families.
    """

    spaces: Sequence[FamilySpace]
    protocol: Protocol
    asked: dict[str, Any] | None = None
    trials: int | None = None
    seconds: float | None = None
    prune: bool = True
    settings_files: Sequence[str] = ()
    strategy: Strategy = field(default_factory=Strategy)
    whole: "SearchPlan | None" = None
    screen: Sequence[tuple[str, "Suggestion"]] = ()

    @cached_property
    def splits(self) -> list[Split]:
        """The search seeds."""
        return Splitter(self.corpus, self.protocol).search_splits()

    def families(self) -> list[str]:
        return [space.family for space in self.spaces]

    def configs(self) -> list[Settings]:
        if self.screen:
            return [suggestion.settings for _, suggestion in self.screen]
        spaces = [space.starting_from(encoder) for encoder in self._encoders() for space in self.spaces]
        return [config for space in spaces for config in space.graph_variants()]

    def stages(self, folder: Path) -> Iterator[tuple[Self, bool]]:
        """A screen of each encoder, and then the tuning, which starts from the best config of the screens."""
        from tuner.searching.sampling import start_suggestion

        corpus, screening = self.corpus, [space for space in self.spaces if find_family(space.family).screens]
        if screening and not _begun(folder):
            fetch_resources(self.configs())  # once it has begun, it could no longer do without one
        for encoder in self._encoders() if screening else ():
            screen = [
                (space.family, start_suggestion(space.starting_from(encoder), start))
                for space in screening
                for start in find_family(space.family).screen(len(corpus.texts), len(corpus.classes))
            ]
            ended = [trial.params for trial in _screened(folder) if trial.state != "running"]
            if any(suggestion.settings.model_dump() not in ended for _, suggestion in screen):
                yield replace(self, whole=self, screen=screen), False
        spaces = self._tuned()
        if (search := _begun(folder)) and (leaders := search.ranked(_screened(folder))):
            best = make_settings(leaders[0].family, leaders[0].params)
            found = {name: getattr(best, name) for name in _PASSED_ON if hasattr(best, name)}
            spaces = [space.starting_from(found) for space in spaces]
        yield replace(self, whole=self, spaces=spaces, strategy=Strategy()), True

    def notices(self) -> list[str]:
        return [*super().notices(), *self._cautions()]

    def checked(self) -> Self:
        """Refuse what could not run."""
        if self.trials is not None and self.trials < len(self._tuned()):
            raise InputError(
                f"--trials is {self.trials}, but each of the {len(self._tuned())} families needs one for its default "
                "config. Raise it, or choose families with --model."
            )
        _ = self.splits, self.files()  # both raise on what they cannot use
        return self

    def on_this_machine(self) -> Self:
        """The plan without the resources that --offline, or the demo, has to do without here."""
        plan = self._without(ENGLISH_RESOURCES if self.strategy.foreign else ())
        return plan._without(self.missing(plan.configs()))

    def as_stored(self, folder: Path) -> Self:
        """With the cut of the search in `folder` and, if the same words began it, with its spaces and defaults."""
        if not (search := _begun(folder)):
            return self
        protocol = self.protocol.model_copy(update={"cut": search.header.protocol.cut})
        if not self._asked_for(search):
            return self if protocol == self.protocol else replace(self, protocol=protocol)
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
            spaces.append(
                FamilySpace(family, parameters, self.spaces[0].left_out, defaults, search.header.starts.get(family, ()))
            )
        if (space_record(spaces), search.header.strategy) != (space_record(self.spaces), self.strategy):
            say(f"The search {self.name!r} keeps the space that it began with. For the present one, use --name.")
        dataset = self.dataset
        if search.header.format == 1 and dataset.class_names == name_classes(self.corpus):
            dataset = dataset.model_copy(update={"class_names": {}})  # labels were not read as names then
        return replace(self, spaces=spaces, strategy=search.header.strategy, dataset=dataset, protocol=protocol)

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

        ledger = Ledger(
            (self.whole or self)._open(folder),
            [] if self.screen else self._tuned(),
            self.splits,
            self.builder.keys,
            screen=self.screen,
            texts=first_rows(self.corpus),
            prune=self.prune,
            seconds=self.seconds,
        )
        if not ledger.has_work():
            say("This search has spent its budget. A larger --trials extends it.")
        return ledger

    def rehearse(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        return {
            "name": self.name,
            "budget": self.trials or self._usual_budget(),
            "protocol": self.protocol.model_dump(),
            "sizes": {"train": len(self.splits[0].train), "validation": len(self.splits[0].validation)},
            "space": space_record(self.spaces),
            "encoders": [encoder.model_dump() for encoder in self.strategy.encoders],
            "artifacts": self.statistics(),
        }

    def _open(self, folder: Path) -> "Search":
        """The record, begun and with its budget."""
        from tuner.store.searches import Search, SearchHeader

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
                    files=[*self.settings_files, *map(str, self.files())],
                    strategy=self.strategy,
                    starts={space.family: list(map(dict, space.starts)) for space in self.spaces},
                )
            )
        open_ended = self.strategy.blend and not self.trials and (search.open_ended or not search.budget)
        if open_ended != search.open_ended:
            search.note("open_ended", open_ended)
        if (budget := self.trials or search.budget or self._usual_budget()) != search.budget:
            search.note("budget", budget)
        return search

    def _encoders(self) -> list[dict[str, str]]:
        return [encoder.params() for encoder in self.strategy.encoders] or [{}]

    def _tuned(self) -> list[FamilySpace]:
        """Those that share the budget. A family that screens is among them only if there is no other."""
        return [space for space in self.spaces if not find_family(space.family).screens] or list(self.spaces)

    def _usual_budget(self) -> int:
        families = [find_family(space.family) for space in self._tuned()]
        return sum(family.least_trials if self.strategy.blend else TRIALS_PER_FAMILY for family in families)

    def _without(self, resources: Sequence[str]) -> Self:
        return replace(self, spaces=[replace(space, left_out=[*space.left_out, *resources]) for space in self.spaces])

    def _cautions(self) -> list[str]:
        cautions = []
        if self.strategy.foreign:
            cautions.append(
                f"These texts do not look English, so this uses {self.strategy.encoders[0].name}, and no POS tagger "
                "or WordNet. To choose otherwise, give --encoder."
            )
        if self.dataset.class_names and any(config.name_view for config in self.configs()):
            example = next(iter(self.dataset.class_names.values()))
            cautions.append(f"The classes' names, such as {example!r}, count as examples, unless --no-class-names.")
        with suppress(InputError):  # `prepare` goes on with labels that are too few to split
            if (pool := len(self.splits[0].pool)) < _SMALL_POOL:
                cautions.append(
                    f"Only {pool} labelled texts choose among the configs, so a worse one can win by luck. Label more "
                    "if you can, and check the winner against the baselines that `final` shows."
                )
        return cautions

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
        yield from _space_differences(stored.space, space)
        if stored.left_out != left_out:
            yield f"it left out {stored.left_out or 'nothing'}, and this run would leave out {left_out or 'nothing'}"
        if stored.strategy != self.strategy:
            yield "its space differs in its encoders or its blend"
        if stored.dataset.class_names != self.dataset.class_names:
            yield "it began with other class names"
        if stored.artifacts != views_digest(self.view_keys()):
            yield "the contents of its encoder, word vectors or entities have changed"


def _space_differences(stored: dict[str, Any], space: dict[str, Any]) -> Iterator[str]:
    if stored.keys() != space.keys():
        yield f"it searches the models {', '.join(stored)}, not {', '.join(space)}"
    for family, parameters in stored.items():
        for name in sorted(parameters.keys() | space[family].keys()):
            if parameters.get(name) != space[family].get(name):
                yield f"its space differs in {family}'s {name}"


def _screened(folder: Path) -> list["Trial"]:
    return [trial for trial in search.trials() if trial.screened] if (search := _begun(folder)) else []


def _begun(folder: Path) -> "Search | None":
    if not Journal(folder).path.exists():  # a new search's refusals need not wait for Optuna's import
        return None
    from tuner.store.searches import Search

    return search if (search := Search(folder)).begun else None
