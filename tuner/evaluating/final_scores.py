"""A final: one config's test scores, beside its default, three baselines and the published figures."""

import time
from typing import Any

from graphs.data.corpus import Corpus
from graphs.support import say, stage
from graphs.views.requirements import without
from model.members import encoder_of
from model.registry import loaded_families
from tuner.evaluating.arms import EvaluationPlan, evaluating, plan_evaluation
from tuner.evaluating.baselines import Baseline, baselines, text_only
from tuner.evaluating.fit_baseline import FitBaseline
from tuner.evaluating.scores import estimates, published, scored, seed_rows, sizes
from tuner.experiment.config import Config
from tuner.experiment.dataset import lacking_resources
from tuner.migrations import has_fit_baseline
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Arm, Evaluation
from tuner.store.record import Predictions
from tuner.store.workspace import Workspace

__all__ = ["CONFIG", "DEFAULT", "execute_final", "plan_final"]

CONFIG, DEFAULT = "config", "default"


def plan_final(
    config: Config, corpus: Corpus, *, with_default: bool = True, refits: bool = False, **how: Any
) -> EvaluationPlan:
    """The config's arm and, if it was tuned, that of its search's default config."""
    model = config.to_model()
    arms = [Arm(name=CONFIG, model=config.model, params=model.params, refits=refits)]
    if with_default and config.origin and config.origin.default:
        default = model.changed(config.origin.default).params
        arms.append(Arm(name=DEFAULT, model=config.model, params=default, refits=refits))
    return plan_evaluation(config, corpus, kind="final", arms=arms, **how)


def execute_final(plan: EvaluationPlan, workspace: Workspace, compute: Compute) -> dict[str, Any]:
    """Run what is missing of a final, and return the JSON of `final`."""
    plan = plan.on_this_machine()
    if plan.config.origin and plan.config.origin.artifacts != plan.fingerprint():
        say("The texts, class names, resources or views differ from those that this config was tuned with.")
    with evaluating(plan, workspace, compute) as evaluation:
        rivals = [arm.name for arm in plan.arms[1:] if not evaluation.failure(arm.name)]
        rivals += _run_baselines(plan, evaluation)
        return evaluation.conclude(_summarise(plan, evaluation, rivals))


def _run_baselines(plan: EvaluationPlan, evaluation: Evaluation) -> list[str]:
    """Record what is missing of the baselines, and return their names."""
    needed = text_only(plan.configs())
    needed = needed.model_copy(update=without(needed, lacking_resources([needed], plan.corpus, plan.offline)))
    rivals: list[Baseline | FitBaseline] = [*baselines(plan.corpus.texts, plan.builder, needed)]
    if has_fit_baseline(evaluation.header.format):
        rivals.append(FitBaseline(plan, needed))
    for baseline in rivals:
        done = {result["seed"] for result in evaluation.results(baseline.name)}
        if missing := [final for final in plan.splits[CONFIG] if final.seed not in done]:
            predict = baseline.predictor(missing)
            with stage(f"Baseline {baseline.name}", len(missing)) as advance:
                for final in missing:
                    started = time.time()
                    predictions = Predictions(final.test, predicted=predict(final))
                    result = {"seed": final.seed, "started": started, "seconds": time.time() - started}
                    evaluation.add(baseline.name, *scored(result, predictions, plan.corpus))
                    advance(1)
    return [baseline.name for baseline in rivals]


def _summarise(plan: EvaluationPlan, evaluation: Evaluation, rivals: list[str]) -> dict[str, Any]:
    corpus = plan.corpus
    failure = evaluation.failure(DEFAULT)
    scores = {name: estimates(evaluation.predictions(name), corpus) for name in (CONFIG, *rivals)}

    def summary(name: str) -> dict[str, Any]:
        return {metric: each.summary() for metric, each in scores[name].items()}

    def lead_over(name: str) -> dict[str, Any]:
        return {metric: ours.lead_over(scores[name][metric]) for metric, ours in scores[CONFIG].items()}

    compared = {name: summary(name) | {"difference": lead_over(name)} for name in rivals}
    return {
        "name": plan.name,
        "dataset": corpus.name,
        "model": plan.config.model,
        "encoders": list(dict.fromkeys(encoder_of(dict(config)) for config in plan.arms[0].to_model().configs)),
        "record": plan.record,
        "sizes": sizes(plan.splits[CONFIG][0]),
        "seeds": seed_rows(evaluation.results(CONFIG)),
        **summary(CONFIG),
        "default": compared.pop(DEFAULT, None),
        "baselines": compared,
        "published": published(corpus, plan.config, {name: each.published for name, each in loaded_families().items()}),
        "notices": [*([f"The default config {failure}"] if failure else []), *plan.remarks()],
    }
