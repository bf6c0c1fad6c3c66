"""Train the one model that a final leaves behind."""

from pathlib import Path

import numpy as np
import torch

from graphs.data.corpus import UNLABELLED
from graphs.support import RunError, find_user_file, stage
from graphs.views.artifacts import Artifacts
from graphs.views.options import NONE
from graphs.views.unseen import without_copies
from model.task import Labelled, Split, Task
from model.training import DivergedError
from tuner.classifying.calibration import fit_temperature
from tuner.classifying.folder import Trained
from tuner.classifying.manifest import Manifest
from tuner.experiment.config import FILE_PARAMETERS
from tuner.experiment.members import BLEND, Member
from tuner.experiment.provenance import versions
from tuner.runtime.plan import Plan
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Arm, Evaluation

__all__ = ["fit_classifier"]


def fit_classifier(plan: Plan[Evaluation], evaluation: Evaluation, arm: Arm, first: Split, compute: Compute) -> Trained:
    """Refit an arm in this process for its seeds' median number of steps, and calibrate on their validation texts.

    A user's file gives all of its labels, and a benchmark those of the `first` seed's draw.
    """
    corpus, seeds = plan.corpus, evaluation.predictions(arm.name)
    rows = (
        np.concatenate([first.train.rows, first.validation.rows])
        if corpus.draw
        else np.flatnonzero(corpus.labels != UNLABELLED)
    )
    train = Labelled(rows, corpus.labels[rows])
    device = "cuda:0" if compute.gpus_per_trial != 0 and torch.cuda.is_available() else "cpu"
    whole = Manifest(
        model=arm.model,
        params={},
        classes=dict(zip(corpus.classes, np.bincount(train.labels).tolist(), strict=True)),
        temperature=fit_temperature([seed.validation for seed in seeds], [seed.validation_labels for seed in seeds]),
        texts=len(corpus.texts),
        views=[],
        text_column=plan.dataset.text_column,
        origin={
            "dataset": corpus.name,
            "fingerprint": corpus.fingerprint,
            "final": plan.record,
            "seed": first.seed,
            "versions": versions(),
        },
    )
    by_seed = [result.get("member_steps", [result["steps"]]) for result in evaluation.results(arm.name)]
    members, parts = arm.members(), []
    for member, steps in zip(members, np.median(by_seed, axis=0), strict=True):
        task = Task(plan.builder.build(member.settings), len(corpus.classes), train, first.seed, round(steps), device)
        parts.append(_refit(member, task, whole.model_copy(update={"temperature": 1.0} if arm.model == BLEND else {})))
    if arm.model != BLEND:
        return parts[0]
    listed = [
        {"model": member.family.name, "encoder": part.manifest.params["encoder"], "weight": member.weight}
        for member, part in zip(members, parts, strict=True)
    ]
    manifest = whole.model_copy(update={"params": {"members": listed, "sharpness": arm.params["sharpness"]}})
    return Trained(manifest, Artifacts(whole.texts, False, {}), {}, NONE, parts)


def _refit(member: Member, task: Task, manifest: Manifest) -> Trained:
    family, params = member.family, member.settings.model_dump()
    length = f" for {task.steps:,} steps" if task.steps else ""
    try:
        with stage(f"Refitting on {len(task.train):,} labels{length} ({family.name})"):
            weights = family.fit(task, member.settings)
    except DivergedError as error:
        raise RunError(f"The refit diverged: {error}. Lower it with --set learning_rate=VALUE.") from error
    # The folder names the user's files, but does not tell where they were.
    named = {key: Path(params[key]).name for key in FILE_PARAMETERS if params[key] and find_user_file(params[key])}
    artifacts = without_copies(task.artifacts)
    own = {
        "model": family.name,
        "params": params | named,
        "views": list(artifacts.views),
        "origin": manifest.origin | {"steps": task.steps, "revision": family.revision},
    }
    return Trained(manifest.model_copy(update=own), artifacts, weights, member.settings.pinned_encoder)
