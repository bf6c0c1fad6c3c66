"""What `fit` and a search choose among: the families' spaces, and the representations that are screened first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, Self

from graphs.data.corpus import Corpus
from graphs.support import InputError, say, validated
from graphs.support.process import has_gpu
from graphs.text.language import LANGUAGES
from graphs.views.encoder import EncoderView
from graphs.views.languages import language_of
from graphs.views.requirements import ENGLISH_RESOURCES
from model.members import LEARN_UNLABELLED, Member
from model.registry import all_families, find_family, plugins_of
from model.settings import Settings
from tuner.experiment.dataset import lacking_resources
from tuner.experiment.strategy import Strategy
from tuner.options import Candidates
from tuner.selection.probing import PROBES
from tuner.selection.space import FamilySpace
from tuner.selection.space_files import load_space, load_strategy

__all__ = ["FirstStage", "SearchSpace", "as_members"]


@dataclass(frozen=True)
class FirstStage:
    """The candidates of `fit`. Of the `probes`, the corpus gets only those that prove themselves on the labels."""

    members: list[Member]
    probes: list[Member]
    learn_unlabelled: bool


@dataclass(frozen=True)
class SearchSpace:
    """A space's file, with the options that narrow it. `offered` is its strategy before a language was known."""

    families: Sequence[FamilySpace]
    strategy: Strategy
    offered: Strategy | None = None

    @classmethod
    def load(cls, given: Candidates, *, first_stage: bool = False, may_load_encoder: bool = False) -> Self:
        """Without --model, the `first_stage` has only the families that screen, and those of --plugin files."""
        named = sorted({model.lower() for model in given.models})
        on_gpu = may_load_encoder and getattr(given, "gpus_per_trial", None) != 0 and has_gpu()
        usable = []
        for name, family in all_families().items():
            is_plugin = any(plugin.typed for plugin in plugins_of([name]))
            can_run = (on_gpu or not family.needs_gpu) and (may_load_encoder or not family.loads_encoder)
            is_unasked = (family.screens or is_plugin or not first_stage) and can_run
            if family.multi_label or not given.multi_label:
                usable += [name] if is_unasked else []
            elif name in named:
                raise InputError(f"{name} gives each text one label, and these have several. Drop --model {name}.")
            elif is_plugin:
                say(f"Left out {name}, which gives each text one label.")
        fixed = dict(given.fixed)
        of_blend = {LEARN_UNLABELLED: fixed.pop(LEARN_UNLABELLED)} if LEARN_UNLABELLED in fixed else {}
        families = load_space(given.space, named, fixed, usable, only_usable=first_stage or bool(given.multi_label))
        strategy = validated(Strategy, dict(load_strategy(given.space, families)) | of_blend, "--set")
        space = cls(families, strategy.with_larger([]) if first_stage else strategy)
        return space if given.english_resources else space.without(ENGLISH_RESOURCES)

    @property
    def names(self) -> list[str]:
        """Those of its families."""
        return [space.family for space in self.families]

    def record(self) -> dict[str, dict[str, Any]]:
        """The families' spaces as JSON values."""
        return {
            space.family: {name: asdict(each) for name, each in space.parameters.items()} for space in self.families
        }

    def for_texts(self, texts: Sequence[str]) -> Self:
        """With the encoders that suit their language."""
        if not self.strategy.multilingual:
            return self
        return replace(self, strategy=self.strategy.for_language(language_of(texts)), offered=self.strategy)

    def as_begun(self, stored: Strategy) -> Self:
        """With the strategy of a stored search, if that differs only by the texts' language or the time at hand."""
        offered = self.offered or self.strategy
        possible = [offered.for_language(language).with_larger(stored.larger) for language in LANGUAGES]
        return replace(self, strategy=stored) if stored in possible else self

    def without(self, resources: Collection[str]) -> Self:
        """With every config changed so as to need none of these resources."""
        return replace(self, families=[replace(each, left_out=[*each.left_out, *resources]) for each in self.families])

    def starting_from(self, values: Mapping[str, Any]) -> Self:
        """With these as defaults, in each family that takes them."""
        return replace(self, families=[each.starting_from(each.inside(values)) for each in self.families])

    def on_this_machine(self, corpus: Corpus, offline: bool) -> Self:
        """Without the resources that do not suit the texts, or that --offline or the demo has to do without here."""
        space = self.without(ENGLISH_RESOURCES if self.strategy.foreign else ())
        return space.without(lacking_resources(space.configs(), corpus, offline))

    def configs(self) -> list[Settings]:
        """One config for each set of views that it can meet."""
        spaces = [each.starting_from(values) for values in self.strategy.representations() for each in self.families]
        screening = [each for each in self.families if find_family(each.family).screens]
        spaces += [
            each.starting_from(values) for values in self.strategy.larger_representations() for each in screening
        ]
        return [config for space in spaces for config in space.view_variants()]

    def screen(self, corpus: Corpus, representation: dict[str, Any]) -> list[FamilySpace]:
        """The spaces whose default configs are tried with one representation."""
        return [
            space.starting_from(representation).starting_from(space.inside(values))
            for space in self.families
            for values in find_family(space.family).screen(len(corpus.texts), max(len(corpus.classes), 1))
        ]

    def probes(self, representations: Sequence[dict[str, Any]]) -> list[FamilySpace]:
        """The spaces whose default configs try the inner layers of these representations' encoders, and n-grams."""
        if not self.strategy.probe:
            return []
        free = [
            each for each in self.families if find_family(each.family).screens and "text_vectors" not in each.parameters
        ]
        encoders = [each for each in representations if each["text_vectors"] == EncoderView.name]
        probes = {}
        for space, encoder, values in product(free, encoders, PROBES):
            probe = space.starting_from(encoder | values)
            settings = probe.default()
            is_kept = dict(settings).get("text_vectors") == values["text_vectors"]  # not where its encoder is missing
            if is_kept and all(view.is_possible() for view in settings.views().values()):
                probes[settings] = probe
        return list(probes.values())

    def first_stage(self, corpus: Corpus, *, probing: bool = True) -> FirstStage:
        """Every screen, and the default config of each family that has none."""
        others = [space for space in self.families if not find_family(space.family).screens]
        representations = self.strategy.representations()
        spaces = [
            space
            for values in representations
            for space in [*self.screen(corpus, values), *(each.starting_from(values) for each in others)]
        ]
        probes = self.probes(representations) if probing else []
        return FirstStage(as_members(spaces), as_members(probes), self.strategy.learn_unlabelled)


def as_members(spaces: Sequence[FamilySpace]) -> list[Member]:
    """Their default configs, each once."""
    return list(dict.fromkeys(Member(find_family(space.family), space.default()) for space in spaces))
