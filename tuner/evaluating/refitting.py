"""Train the one model that a final leaves behind, and estimate how good it is."""

from typing import Any

import numpy as np

from graphs.support import RunError, stage
from graphs.support.process import best_device
from model.task import DivergedError, Labelled, Rows, Task
from model.trained import TrainedModel
from tuner.classifying.classifier import Classifier
from tuner.evaluating.arms import EvaluationPlan
from tuner.selection.assembling import assemble, score_on_test
from tuner.store.evaluations import Evaluation

__all__ = ["refit_classifier"]


def refit_classifier(plan: EvaluationPlan, evaluation: Evaluation) -> tuple[Classifier, dict[str, Any]]:
    """Refit the config here for its seeds' median number of steps, and calibrate on their validation texts.

    A user's file gives all of its labels, and a benchmark those of the first seed's draw. Also returns the test
    scores of a refit on that seed's training and validation labels, which on a benchmark is the classifier itself.
    """
    corpus, arm = plan.corpus, plan.arms[0]
    model = arm.to_model()
    first = plan.splits[arm.name][0]
    steps_by_seed = [result.get("member_steps", [result["steps"]]) for result in evaluation.results(arm.name)]
    builder = plan.dataset.builder(corpus)  # a new classifier reads whole texts, also if its final began without

    def refit(rows: Rows) -> TrainedModel:
        train = Labelled(rows, corpus.targets(rows))
        tasks, weights = [], []
        built = builder.build_all(model.configs)
        for member, artifacts, steps in zip(model.members, built, np.median(steps_by_seed, axis=0), strict=True):
            tasks.append(Task(artifacts, len(corpus.classes), train, first.seed, round(steps), best_device()))
            length = f" for {round(steps):,} steps" if steps else ""
            try:
                with stage(f"Refitting on {len(rows):,} labels{length} ({member.family.name})"):
                    weights.append(member.family.fit(tasks[-1], member.settings))
            except DivergedError as error:
                raise RunError(f"The refit diverged: {error}. Lower it with --set learning_rate=VALUE.") from error
        return TrainedModel(model, tasks, weights).self_trained()

    stand_in = refit(first.pool.rows)
    estimate = score_on_test(stand_in, corpus, first.test)
    rows = first.pool.rows if corpus.draw else corpus.labelled
    trained = stand_in if corpus.draw else refit(corpus.distinct(rows) if plan.protocol.cut == "groups" else rows)
    held_out = [(seed.validation, seed.validation_labels) for seed in evaluation.predictions(arm.name)]
    classifier = assemble(trained, plan.dataset, corpus, rows, held_out, final=plan.record, seed=first.seed)
    classifier.manifest.estimate = estimate
    return classifier, {"labels": len(rows), "estimated_with": len(first.pool), "estimate": estimate}
