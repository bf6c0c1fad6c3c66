"""Check everything about a search that can be checked before any slow work, and begin or resume it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphs.support import InputError, say
from graphs.views.artifacts import views_digest
from graphs.views.requirements import fetch_resources, hub_commits
from model.registry import Plugin, find_family, plugins_of
from model.settings import Settings
from model.task import Split
from tuner.experiment.protocol import Protocol, Splitter
from tuner.migrations import earlier_defaults
from tuner.runtime.plan import Plan
from tuner.runtime.worker import Shared
from tuner.searching.affording import can_be_had
from tuner.searching.forecast import building_seconds
from tuner.searching.preview import FEW_LABELS, is_worth_a_preview, preview_views
from tuner.searching.quick_values import for_classes, quickened
from tuner.searching.resuming import begun_search, differences, stored_space
from tuner.searching.screening import after_screens, previews_to_run, screens_to_run
from tuner.selection.candidates import SearchSpace
from tuner.selection.space import FamilySpace

if TYPE_CHECKING:
    from tuner.searching.trial_queue import Stage, TrialQueue
    from tuner.store.searches import Search, SearchHeader

__all__ = ["TRIALS_PER_FAMILY", "SearchPlan"]

TRIALS_PER_FAMILY = 30
_MANY_TEXTS = 2000  # their graphs take longer to build than a further stage does to start
_SMALL_POOL = 100  # below this, the standard error of an accuracy can pass five points


@dataclass(frozen=True, kw_only=True)
class SearchPlan(Plan["Search"]):
    """A search that is ready to run.

    Attributes:
        asked: The `space`, `models` and `fixed` values that gave `space`, if that is a shipped one.
        trials: Complete and pruned trials over all families. None keeps a resumed search's budget.
        deadline: On the monotonic clock, when all work pauses, provided that there is a winner.
        settings_files: The user's own space and class names.
        whole: If this is a stage of a search, the plan of all of it.
        first: In a `stage` before the tuning, the spaces whose default configs it runs.
    """

    space: SearchSpace
    protocol: Protocol
    asked: dict[str, Any] | None = None
    trials: int | None = None
    deadline: float | None = None
    prune: bool = True
    settings_files: Sequence[str] = ()
    whole: "SearchPlan | None" = None
    stage: "Stage" = "tuning"
    first: Sequence[FamilySpace] = ()

    @cached_property
    def splits(self) -> list[Split]:
        """The search seeds."""
        return Splitter(self.corpus, self.protocol).search_splits()

    def plugins(self) -> list[Plugin]:
        return plugins_of(self.space.names, self.space.configs())

    def configs(self) -> list[Settings]:
        if self.whole is None:
            return self.space.configs()
        first = [space.default() for space in self.first]
        return first or [config for space in self._tuned() for config in space.view_variants()]

    def stages(self, folder: Path) -> Iterator[Self | None]:
        """Cheapest and likeliest first: a screen of each representation, and then the tuning."""
        if not begun_search(folder):
            fetch_resources(self.configs())  # once it has begun, it could no longer do without one
        if is_worth_a_preview(self.corpus, self.splits):
            for first in previews_to_run(self.space, self.corpus, folder):
                yield replace(self, whole=self, stage="preview", first=first)
        metric = self.protocol.metric
        for first in screens_to_run(self.space, self.corpus, self.builder, self.splits[0], metric, folder):
            yield replace(self, whole=self, stage="screen", first=first)
        yield None
        space = quickened(after_screens(self.space, folder))
        search = begun_search(folder)
        if not search or search.header.fits_classes:
            space = for_classes(space, len(self.corpus.classes))
        tuning = replace(self, whole=self, space=space)
        if ready := tuning._ready_early(folder):
            yield replace(tuning, stage="defaults", first=ready)
        yield tuning

    def is_over(self, folder: Path) -> bool:
        if self.deadline is None or time.monotonic() < self.deadline:
            return False
        search = begun_search(folder)
        return bool(search and search.bests())

    @property
    def is_light(self) -> bool:
        return self.stage == "preview" or (self.stage == "screen" and len(self.splits[0].train) <= FEW_LABELS)

    def shared(self) -> Shared:
        if self.stage == "preview":
            return preview_views(self.configs(), self.corpus, self.splits, self.builder, self.plugins())
        return super().shared()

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

    def as_stored(self, folder: Path) -> Self:
        """With the cut of the search in `folder` and, if the same words began it, with its space."""
        search = begun_search(folder)
        if not search:
            return self
        plan = replace(self, protocol=self.protocol.model_copy(update={"cut": search.header.protocol.cut}))
        plan = replace(plan, whole_texts=search.header.whole_texts, space=self.space.as_begun(search.header.strategy))
        stored = search.header.dataset
        if not stored.layouts and stored.fingerprint != self.corpus.fingerprint:  # an earlier release read it otherwise
            as_then = {"layouts": False, "literal": stored.literal, "class_names": stored.class_names}
            dataset = self.dataset.model_copy(update=as_then)
            plan = replace(plan, dataset=dataset, corpus=dataset.load())
        families = [
            each.starting_from(earlier_defaults(each.family, search.header.format)) for each in plan.space.families
        ]
        plan = replace(plan, space=replace(plan.space, families=families))
        space = stored_space(search, self.asked, self.space)
        if space is None:
            return plan
        if not any(config.name_view for config in space.configs()):
            plan = replace(plan, dataset=plan.dataset.model_copy(update={"class_names": {}}))
        return replace(plan, space=space)

    def on_this_machine(self) -> Self:
        """The plan without the resources that it has to do without here."""
        return replace(self, space=self.space.on_this_machine(self.corpus, self.offline))

    def stored_commits(self, folder: Path) -> dict[str, str]:
        search = begun_search(folder)
        return search.header.commits if search else {}

    def resumed(self, folder: Path) -> Self:
        plan = self.as_stored(folder).on_this_machine()
        search = begun_search(folder)
        if not search:
            strategy = plan.space.strategy.with_larger(list(filter(can_be_had, plan.space.strategy.larger)))
            return replace(plan, space=replace(plan.space, strategy=strategy))
        if (search.header.space, search.header.strategy) != (self.space.record(), self.space.strategy):
            say(f"The search {self.name!r} keeps the space that it began with. For the present one, use --name.")
        for difference in differences(search.header, plan._header()):
            raise InputError(
                f"The search {self.name!r} cannot be resumed: {difference}. Repeat its first command, or begin "
                "a new search with another --name."
            )
        return plan

    def queue(self, folder: Path) -> "TrialQueue":
        from tuner.searching.trial_queue import TrialQueue

        queue = TrialQueue(
            (self.whole or self)._open(folder),
            self._tuned(),
            self.splits,
            self.builder.keys,
            stage=self.stage,
            first=self.first,
            texts=self.corpus.first_copies,
            prune=self.prune,
            deadline=self.deadline,
            building_seconds=self._building_seconds(),
            planned_screens=self._planned_screens(),
        )
        if self.stage == "tuning" and queue.seconds_left > 0 and not queue.has_work():
            say("This search has spent its budget. A larger --trials extends it.")
        return queue

    def dry_run(self) -> dict[str, Any]:
        """Build every view and try each plugin's family: the JSON of --dry-run."""
        from tuner.runtime.plugin_check import check_family

        for space in self.space.families:
            check_family(self, space.family, space.default(), self.splits[0])
        return {
            "name": self.name,
            "budget": self.trials or self._usual_budget(),
            "protocol": self.protocol.model_dump(),
            "sizes": {"train": len(self.splits[0].train), "validation": len(self.splits[0].validation)},
            "space": self.space.record(),
            "encoders": [
                encoder.model_dump() for encoder in (*self.space.strategy.encoders, *self.space.strategy.larger)
            ],
            "artifacts": self.statistics(),
        }

    def _header(self) -> "SearchHeader":
        from tuner.store.searches import SearchHeader

        return SearchHeader(
            corpus=self.corpus.name,
            artifacts=views_digest(self.view_keys()),
            notices=[*self.corpus.notices, *self._cautions()],
            dataset=self.dataset.pinned_to(self.corpus),
            protocol=self.protocol,
            space=self.space.record(),
            left_out=sorted(set(self.space.families[0].left_out)),
            asked=self.asked,
            plugins=[plugin.typed for plugin in self.plugins() if plugin.typed],
            files=[*self.settings_files, *map(str, self.files())],
            strategy=self.space.strategy,
            starts={space.family: list(map(dict, space.starts)) for space in self.space.families},
            fits_classes=True,
        )

    def _open(self, folder: Path) -> "Search":
        """The record, begun and with its budget."""
        from tuner.store.searches import Search

        search = Search(folder)
        if not search.begun:
            search.begin(self._header().model_copy(update={"commits": hub_commits(self.configs())}))
        plugins = [plugin.typed for plugin in self.plugins() if plugin.typed]
        if plugins != search.plugins:
            search.note("plugins", plugins)
        open_ended = self.space.strategy.blend and not self.trials and (search.open_ended or not search.budget)
        if open_ended != search.open_ended:
            search.note("open_ended", open_ended)
        budget = self.trials or search.budget or self._usual_budget()
        if budget != search.budget:
            search.note("budget", budget)
        return search

    def _ready_early(self, folder: Path) -> list[FamilySpace]:
        """While graphs are lacking: the families that have not got past their default config, which needs none."""
        search = begun_search(folder)
        if not search or len(self.corpus.texts) < _MANY_TEXTS or not any(map(self.builder.unbuilt, self.configs())):
            return []
        ready = [space for space in self._unscreening() if not self.builder.unbuilt(space.default())]
        return [
            space
            for space in ready
            if [(trial.state, trial.params) for trial in search.trials(space.family)]
            in ([], [("running", space.default().model_dump())])
        ]

    def _building_seconds(self) -> float:
        """For the views of the stages after this one. The graphs are those of one encoder, whichever that will be."""
        if self.stage == "tuning":
            return 0
        strategy = self.space.strategy
        graphs = min(
            building_seconds(self.builder, [each.starting_from(values).default() for each in self._unscreening()])
            for values in strategy.representations()
        )
        larger = self._screens(strategy.larger_representations())
        return graphs + building_seconds(self.builder, self._screens(strategy.representations()), larger)

    def _planned_screens(self) -> int:
        """Those of the whole search, until they are over. Probes come on top."""
        if self.stage not in ("preview", "screen"):
            return 0
        strategy = self.space.strategy
        return len(self._screens([*strategy.representations(), *strategy.larger_representations()]))

    def _screens(self, representations: Sequence[dict[str, str]]) -> list[Settings]:
        return [each.default() for values in representations for each in self.space.screen(self.corpus, values)]

    def _unscreening(self) -> list[FamilySpace]:
        return [space for space in self.space.families if not find_family(space.family).screens]

    def _tuned(self) -> Sequence[FamilySpace]:
        """Those that share the budget. A family that screens is among them only if there is no other."""
        return self._unscreening() or self.space.families

    def _usual_budget(self) -> int:
        families = [find_family(space.family) for space in self._tuned()]
        return sum(family.least_trials if self.space.strategy.blend else TRIALS_PER_FAMILY for family in families)

    def _cautions(self) -> list[str]:
        cautions = self.space.strategy.notices()
        if self.dataset.class_names:
            example = next(iter(self.dataset.class_names.values()))
            cautions.append(f"The classes' names, such as {example!r}, count as examples, unless --no-class-names.")
        with suppress(InputError):  # `prepare` goes on with labels that are too few to split
            pool = len(self.splits[0].pool)
            if pool < _SMALL_POOL:
                cautions.append(
                    f"Only {pool} labelled texts choose among the configs, so a worse one can win by luck. Label more "
                    "if you can, and check the winner against the baselines that `final` shows."
                )
        return cautions
