"""A final: one config's test scores, beside its default, two baselines and the published figures."""

import time
from typing import Any

from graphs.corpus import Corpus
from graphs.progress import say, stage
from graphs.storage import digest
from model.settings import make_settings
from tuner.config import Config
from tuner.evaluating.baselines import baselines
from tuner.evaluating.intervals import TEST_METRICS, bootstrap, difference, summarise
from tuner.evaluating.plan import FINAL_SEEDS, EvaluationPlan, plan_evaluation
from tuner.evaluating.published import published_scores
from tuner.evaluating.record import Arm, Evaluation
from tuner.evaluating.run import evaluating, record_seed
from tuner.preparing import leave_out, what_to_leave_out
from tuner.runtime.compute import Compute
from tuner.workspace import Workspace

__all__ = ["CONFIG", "DEFAULT", "execute_final", "plan_final"]

CONFIG, DEFAULT = "config", "default"
_UNTUNED = "Tuning did not beat the default config: this one was exported from its search's default trial."


def plan_final(
    config: Config,
    *,
    corpus: Corpus | None = None,
    name: str | None = None,
    seeds: int = FINAL_SEEDS,
    offline: bool = False,
    with_default: bool = True,
) -> EvaluationPlan:
    """The config's arm and, if it was tuned, that of its search's default config."""
    params = config.settings().model_dump()
    arms = [Arm(name=CONFIG, model=config.model, params=params)]
    if with_default and config.origin and config.origin.default:
        default = make_settings(config.model, params | config.origin.default)
        arms.append(Arm(name=DEFAULT, model=config.model, params=default.model_dump()))
    return plan_evaluation("final", config, arms, corpus=corpus, name=name, seeds=seeds, offline=offline)


def execute_final(plan: EvaluationPlan, workspace: Workspace, compute: Compute) -> Evaluation:
    """Run what is missing of a final. The result's `summary()` is the JSON of `final`."""
    plan = plan.on_this_machine()
    settings, origin = plan.configs()[0], plan.config.origin
    if origin and origin.artifacts != digest(sorted(plan.builder.keys(settings).values())):
        say("The texts, resources or graph options differ from those that this config was tuned with.")
    with evaluating(plan, workspace, compute) as evaluation:
        rivals = [arm.name for arm in plan.arms[1:]] + _run_baselines(plan, evaluation)
        evaluation.conclude(_summarise(plan, evaluation, rivals))
    return evaluation


def _run_baselines(plan: EvaluationPlan, evaluation: Evaluation) -> list[str]:
    """Record what is missing of the baselines, and return their names."""
    text_only = make_settings("propagate", {"encoder": plan.configs()[0].encoder})
    encoder = leave_out(text_only, what_to_leave_out(plan.corpus, [text_only], offline=plan.offline)).encoder
    rivals = baselines(plan.corpus.texts, plan.builder, encoder)
    for baseline in rivals:
        if missing := plan.splits[CONFIG][len(evaluation.results(baseline.name)) :]:
            features = baseline.features()
            with stage(f"Baseline {baseline.name}", len(missing)) as advance:
                for final in missing:
                    started = time.time()
                    arrays = {"predicted": baseline.predict(features, final)}
                    record = {"started": started, "seconds": time.time() - started}
                    record_seed(plan, evaluation, baseline.name, final, record, arrays)
                    advance(1)
    return [baseline.name for baseline in rivals]


def _summarise(plan: EvaluationPlan, evaluation: Evaluation, rivals: list[str]) -> dict[str, Any]:
    corpus, first, origin = plan.corpus, plan.splits[CONFIG][0], plan.config.origin
    names = [CONFIG, *rivals]
    draws = {name: bootstrap(evaluation.predictions(name), len(corpus.texts), len(corpus.classes)) for name in names}

    def scores(name: str, metric: str) -> list[float]:
        return [result[metric] for result in evaluation.results(name)]

    def summary(name: str) -> dict[str, Any]:
        return {metric: summarise(scores(name, metric), draws[name][metric]) for metric in TEST_METRICS}

    def lead_over(name: str) -> dict[str, Any]:
        return {
            metric: difference(scores(CONFIG, metric), scores(name, metric), draws[CONFIG][metric], draws[name][metric])
            for metric in TEST_METRICS
        }

    compared = {name: summary(name) | {"difference": lead_over(name)} for name in rivals}
    return {
        "name": plan.name,
        "dataset": corpus.name,
        "model": plan.config.model,
        "record": plan.record,
        "sizes": {
            "train": len(first.split.train),
            "validation": len(first.split.validation),
            "test": len(first.test),
        },
        "seeds": [
            {key: result[key] for key in ("seed", *TEST_METRICS, "steps", "seconds")}
            for result in evaluation.results(CONFIG)
        ],
        **summary(CONFIG),
        "default": compared.pop(DEFAULT, None),
        "baselines": compared,
        "published": published_scores(corpus, plan.config.protocol),
        "notices": [*([_UNTUNED] if origin and origin.trial == 0 else []), *corpus.notices],
    }
