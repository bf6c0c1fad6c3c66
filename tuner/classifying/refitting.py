"""Train the one model that a final leaves behind, and estimate how good it is."""

from typing import Any

import numpy as np

from graphs.data.corpus import UNLABELLED
from graphs.support import RunError, stage
from graphs.support.process import best_device
from model.blending import mix
from model.intervals import Answers, estimate
from model.metrics import TEST_METRICS
from model.task import Labelled, Rows, Split, Task
from model.training import DivergedError
from tuner.classifying.assembling import Fitted, assemble, describe
from tuner.classifying.calibration import fit_temperature
from tuner.classifying.folder import Trained
from tuner.experiment.members import BLEND
from tuner.experiment.protocol import first_rows
from tuner.runtime.plan import Plan
from tuner.store.evaluations import Arm, Evaluation

__all__ = ["refit_classifier"]


def refit_classifier(
    plan: Plan[Evaluation], evaluation: Evaluation, arm: Arm, first: Split
) -> tuple[Trained, dict[str, Any]]:
    """Refit an arm in this process for its seeds' median number of steps, and calibrate on their validation texts.

    A user's file gives all of its labels, and a benchmark those of the `first` seed's draw. Also returns the test
    scores of a refit on that seed's training and validation labels, which on a benchmark is the classifier itself.
    """
    corpus, seeds = plan.corpus, evaluation.predictions(arm.name)
    by_seed = [result.get("member_steps", [result["steps"]]) for result in evaluation.results(arm.name)]

    def refit(rows: Rows) -> list[Fitted]:
        train, fitted = Labelled(rows, corpus.labels[rows]), []
        for member, steps in zip(arm.members(), np.median(by_seed, axis=0), strict=True):
            artifacts = plan.builder.build(member.settings)
            task = Task(artifacts, len(corpus.classes), train, first.seed, round(steps), best_device())
            length = f" for {task.steps:,} steps" if task.steps else ""
            try:
                with stage(f"Refitting on {len(rows):,} labels{length} ({member.family.name})"):
                    fitted.append((member, task, member.family.fit(task, member.settings)))
            except DivergedError as error:
                raise RunError(f"The refit diverged: {error}. Lower it with --set learning_rate=VALUE.") from error
        return fitted

    untested = first.pool.rows
    stand_in = refit(untested)
    answers = [member.family.predict(task, member.settings, weights, first.test) for member, task, weights in stand_in]
    predicted = mix(answers, [member.weight for member, _, _ in stand_in], 1).argmax(axis=1)
    tested = Answers(first_rows(corpus)[first.test], corpus.labels[first.test], predicted)
    found = estimate([tested], len(corpus.texts), len(corpus.classes))

    rows = untested if corpus.draw else np.flatnonzero(corpus.labels != UNLABELLED)
    temperature = fit_temperature([seed.validation for seed in seeds], [seed.validation_labels for seed in seeds])
    whole = describe(corpus, plan.dataset, rows, temperature, final=plan.record, seed=first.seed)
    sharpness = arm.params["sharpness"] if arm.model == BLEND else None
    return assemble(whole, stand_in if corpus.draw else refit(rows), sharpness, corpus, rows), {
        "labels": len(rows),
        "estimated_with": len(untested),
        "estimate": {metric: found[metric].alone() for metric in TEST_METRICS},
    }
