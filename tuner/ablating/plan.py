"""Decide an ablation's rows, and check them before any slow work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphs.corpus import Corpus
from graphs.errors import InputError, unknown_name
from graphs.resources import without
from model.settings import make_settings
from tuner.ablating.variants import LABELS, Sweep, Variant, variants_of
from tuner.config import Config
from tuner.evaluating.plan import FINAL_SEEDS, EvaluationPlan, plan_evaluation
from tuner.evaluating.record import Arm
from tuner.preparing import leave_out, missing_here, what_to_leave_out
from tuner.protocol import PAPERS_LABELS_PER_CLASS, Splitter

__all__ = ["FULL", "AblationPlan", "plan_ablation"]

FULL = Variant("full", "full model", {})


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
        missing = missing_here(plan.corpus, plan.configs(), offline=plan.offline)
        if not missing:
            return self
        settings = plan.configs()[0]
        settings = leave_out(settings, what_to_leave_out(plan.corpus, [settings], offline=plan.offline))
        return plan_ablation(
            self.config.model_copy(update={"params": settings.model_dump()}),
            sweep=self.sweep,
            skip=self.skip,
            unwanted=[*self.unwanted, *missing],
            corpus=plan.corpus,
            name=plan.name,
            seeds=plan.seeds,
            offline=plan.offline,
        )

    def rehearse(self) -> dict[str, Any]:
        """Build every view and train nothing: the JSON of --dry-run."""
        return self.evaluation.rehearse() | {"notices": list(self.notices)}


def plan_ablation(
    config: Config,
    *,
    sweep: Sweep | None = None,
    skip: Collection[str] = (),
    unwanted: Collection[str] = (),
    corpus: Corpus | None = None,
    name: str | None = None,
    seeds: int = FINAL_SEEDS,
    offline: bool = False,
) -> AblationPlan:
    """The config beside its family's variants or, with `sweep`, beside other values of one parameter."""
    if sweep and skip:
        raise InputError("--skip cannot go with --sweep. List only the values that you want.")
    candidates = _except(variants_of(config.settings()), skip)
    corpus = corpus or config.dataset.load(offline=offline)
    first, reference, notices = FULL, config, []
    if sweep:
        own = _own_value(config, corpus, sweep.parameter)
        if sweep.parameter == LABELS and own is None:
            # Drawing a few labels from a file leaves other test texts than using them all.
            own = max(sweep.values)
            reference = config.model_copy(update={"protocol": config.protocol.model_copy(update={LABELS: own})})
            notices.append(
                "The config uses all labels and tests on other texts, so the largest value is the reference."
            )
        first = sweep.variant(own)
        candidates = [sweep.variant(value) for value in sweep.values if value != own]
    variants, arms = [first], [Arm(name=first.name, model=config.model, params=config.settings().model_dump())]
    for variant in candidates:
        try:
            arms.append(_arm(variant, arms, unwanted))
            variants.append(variant)
        except InputError as reason:
            notices.append(f"Left out {variant.name!r}: {str(reason).removeprefix(f'{config.model}: ')}")
    if len(arms) == 1:
        raise InputError(" ".join([*notices, "Nothing is left to compare. Give --sweep further values."]))
    plan = plan_evaluation("ablation", reference, arms, corpus=corpus, name=name, seeds=seeds, offline=offline)
    if sweep and sweep.parameter == LABELS:
        notices += _check_test_sets(plan, config)
    return AblationPlan(plan, variants, config, sweep, skip, unwanted, notices)


def _except(variants: Sequence[Variant], skip: Collection[str]) -> list[Variant]:
    keys = [variant.key for variant in variants]
    if unknown := [key for key in skip if key not in keys]:
        raise InputError(unknown_name("variant", unknown[0], keys))
    return [variant for variant in variants if variant.key not in skip]


def _own_value(config: Config, corpus: Corpus, parameter: str) -> Any:
    if parameter != LABELS:
        return getattr(config.settings(), parameter)
    return config.protocol.labels_per_class or (PAPERS_LABELS_PER_CLASS if corpus.draw else None)


def _arm(variant: Variant, earlier: Sequence[Arm], unwanted: Collection[str]) -> Arm:
    """The variant's arm, or an error that says why it has none."""
    if variant.obstacle:
        raise InputError(f"{variant.obstacle}.")
    base, changes = earlier[0], dict(variant.changes)
    labels = changes.pop(LABELS, None)
    settings = make_settings(base.model, base.params | changes)
    for resource in unwanted:
        if without(settings, [resource]):
            raise InputError(f"it needs {resource}.")
    arm = Arm(name=variant.name, model=base.model, params=settings.model_dump(), labels_per_class=labels)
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
