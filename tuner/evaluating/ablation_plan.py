"""Decide an ablation's rows, and check them before any slow work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus
from graphs.support import InputError, unknown_name
from graphs.views.requirements import without
from model.family import Variant
from model.members import Member
from tuner.evaluating.arms import EvaluationPlan, plan_evaluation
from tuner.experiment.config import Config
from tuner.experiment.dataset import lacking_resources
from tuner.experiment.protocol import PAPERS_LABELS_PER_CLASS, Splitter
from tuner.store.evaluations import Arm

__all__ = ["FULL", "AblationPlan", "Sweep", "plan_ablation", "spell"]

LABELS = "labels_per_class"
FULL = Variant("full", "full model", {})


@dataclass(frozen=True)
class Sweep:
    """Values of one parameter, or of `labels_per_class`."""

    parameter: str
    values: Sequence[Any]

    @classmethod
    def checked(cls, name: str, values: Sequence[Any], config: Config) -> "Sweep":
        """Refuse a name or a value that the config's family does not have."""
        if name != LABELS:
            values = [_having(config, name).family.check(name, value) for value in values]
        elif wrong := [value for value in values if type(value) is not int or value < 1]:
            raise InputError(f"{LABELS} cannot be {wrong[0]!r}: it should be a whole number, 1 or more.")
        return cls(name, list(dict.fromkeys(values)))

    def variant(self, value: Any) -> Variant:
        """The row of one value."""
        name = f"{self.parameter}={spell(value)}"
        return Variant(name, name, {self.parameter: value})


def spell(value: Any) -> str:
    """A value as it is typed on the command line."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class AblationPlan:
    """An evaluation whose arms are `variants`. The first is the reference.

    Attributes:
        config: As the user gave it.
        skip: The keys of the variants that the user does not want.
        unwanted: The resources that no row may use.
        notices: What was left out, and what a reader of the table should know.
    """

    evaluation: EvaluationPlan
    variants: Sequence[Variant]
    config: Config
    sweep: Sweep | None
    skip: Collection[str]
    unwanted: Collection[str]
    notices: Sequence[str]

    def on_this_machine(self) -> "AblationPlan":
        """The plan under --offline or the demo. A row that lacks a resource is dropped, as its name would lie."""
        plan = self.evaluation
        missing = lacking_resources(plan.configs(), plan.corpus, plan.offline, quietly=True)
        if not missing:
            return self
        model = plan.arms[0].to_model()
        params = model.changed(missing=lacking_resources(model.configs, plan.corpus, plan.offline)).params
        return plan_ablation(
            self.config.model_copy(update={"params": params}),
            sweep=self.sweep,
            skip=self.skip,
            unwanted=[*self.unwanted, *missing],
            corpus=plan.corpus,
            name=plan.name,
            seeds=plan.seeds,
            offline=plan.offline,
            workdir=plan.workdir,
        )

    def dry_run(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        return self.evaluation.dry_run() | {"notices": list(self.notices)}


def plan_ablation(
    config: Config,
    corpus: Corpus,
    *,
    sweep: Sweep | None = None,
    skip: Collection[str] = (),
    unwanted: Collection[str] = (),
    **how: Any,
) -> AblationPlan:
    """The config beside its family's variants or, with `sweep`, beside other values of one parameter."""
    if sweep and skip:
        raise InputError("--skip cannot go with --sweep. List only the values that you want.")
    candidates = _except(list(config.to_model().variants()), skip)
    first = FULL
    reference = config
    notices = []
    if sweep:
        own = _own_value(config, corpus, sweep.parameter)
        if sweep.parameter == LABELS and own is None:
            # Drawing a few labels from a file leaves other test texts than using them all.
            own = max(sweep.values)
            reference = config.model_copy(update={"protocol": config.protocol.model_copy(update={LABELS: own})})
            notices.append("The config uses all labels and tests other texts, so the largest value is the reference.")
        first = sweep.variant(own)
        candidates = [sweep.variant(value) for value in sweep.values if value != own]
    variants = [first]
    arms = [Arm(name=first.name, model=config.model, params=config.to_model().params)]
    for variant in candidates:
        try:
            arms.append(_arm(variant, arms, unwanted))
            variants.append(variant)
        except InputError as reason:
            notices.append(f"Left out {variant.name!r}: {str(reason).removeprefix(f'{config.model}: ')}")
    if len(arms) == 1:
        raise InputError(
            " ".join([*notices, "Nothing is left to compare. Give --sweep NAME=V1,V2 with further values."])
        )
    plan = plan_evaluation(reference, corpus, kind="ablation", arms=arms, **how)
    if sweep and sweep.parameter == LABELS:
        notices += _check_test_sets(plan, config)
    return AblationPlan(plan, variants, config, sweep, skip, unwanted, notices)


def _except(variants: Sequence[Variant], skip: Collection[str]) -> list[Variant]:
    keys = [variant.key for variant in variants]
    if unknown := [key for key in skip if key not in keys]:
        raise InputError(unknown_name("variant", unknown[0], keys))
    return [variant for variant in variants if variant.key not in skip]


def _having(config: Config, parameter: str) -> Member:
    """The first member with this parameter, or else the first, which will refuse it."""
    members = config.to_model().members
    return next((member for member in members if parameter in member.family.parameters), members[0])


def _own_value(config: Config, corpus: Corpus, parameter: str) -> Any:
    if parameter != LABELS:
        member = _having(config, parameter)
        return getattr(member.settings, parameter, member.family.default(parameter))
    return config.protocol.labels_per_class or (PAPERS_LABELS_PER_CLASS if corpus.draw else None)


def _arm(variant: Variant, earlier: Sequence[Arm], unwanted: Collection[str]) -> Arm:
    """The variant's arm, or an error that says why it has none."""
    if variant.obstacle:
        raise InputError(f"{variant.obstacle}.")
    base = earlier[0]
    changes = dict(variant.changes)
    labels = changes.pop(LABELS, None)
    params = base.to_model().changed(changes).params
    arm = Arm(name=variant.name, model=base.model, params=params, labels_per_class=labels)
    for resource in unwanted:
        if any(without(config, [resource]) for config in arm.to_model().configs):
            raise InputError(f"it needs {resource}.")
    for other in earlier:
        if (other.params, other.labels_per_class) == (arm.params, labels):
            raise InputError(f"it is the same as {'the config' if other is base else repr(other.name)}.")
    return arm


def _check_test_sets(plan: EvaluationPlan, config: Config) -> list[str]:
    """Other numbers of labels leave other test texts: refuse rows that cannot be paired, and warn of leaks."""
    notices = [
        "Each row is scored on its own test texts. Each difference uses only the texts that both rows test on, "
        "so it need not equal the difference of their means."
    ]
    tests = {arm.name: [final.test for final in plan.splits[arm.name]] for arm in plan.arms}
    reference = plan.arms[0].name
    for name, seeds in tests.items():
        if not all(np.isin(ours, theirs).any() for ours, theirs in zip(seeds, tests[reference], strict=True)):
            raise InputError(f"{name} leaves no test text in common with {reference}. Use fewer labels.")
    if config.origin:
        tuned_on = Splitter(plan.corpus, config.protocol).development_rows()
        if leaks := [name for name, seeds in tests.items() if np.isin(np.concatenate(seeds), tuned_on).any()]:
            notices.append(f"Some test texts may have been used in tuning, which flatters {', '.join(leaks)}.")
    return notices
