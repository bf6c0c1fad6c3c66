"""Train the one model that a final leaves behind."""

import statistics
from pathlib import Path

import numpy as np
import torch

from graphs.data.corpus import UNLABELLED
from graphs.support import RunError, find_user_file, stage
from graphs.views.unseen import without_copies
from model.registry import find_family
from model.task import Labelled, Split, Task
from model.training import DivergedError
from tuner.classifying.calibration import fit_temperature
from tuner.classifying.folder import Trained
from tuner.classifying.manifest import Manifest
from tuner.experiment.config import FILE_PARAMETERS
from tuner.experiment.provenance import versions
from tuner.runtime.plan import Plan
from tuner.runtime.slots import Compute
from tuner.store.evaluations import Arm, Evaluation

__all__ = ["fit_classifier"]


def fit_classifier(plan: Plan[Evaluation], evaluation: Evaluation, arm: Arm, first: Split, compute: Compute) -> Trained:
    """Refit an arm in this process for its seeds' median number of steps, and calibrate on their validation texts.

    A user's file gives all of its labels, and a benchmark those of the `first` seed's draw.
    """
    corpus, settings, seeds = plan.corpus, arm.settings(), evaluation.predictions(arm.name)
    rows = (
        np.concatenate([first.train.rows, first.validation.rows])
        if corpus.draw
        else np.flatnonzero(corpus.labels != UNLABELLED)
    )
    steps = round(statistics.median(result["steps"] for result in evaluation.results(arm.name)))
    artifacts = plan.builder.build(settings)
    device = "cuda:0" if compute.gpus_per_trial != 0 and torch.cuda.is_available() else "cpu"
    task = Task(artifacts, len(corpus.classes), Labelled(rows, corpus.labels[rows]), first.seed, steps, device)
    try:
        with stage(f"Refitting on {len(rows):,} labels" + (f" for {steps:,} steps" if steps else "")):
            weights = find_family(arm.model).fit(task, settings)
    except DivergedError as error:
        raise RunError(f"The refit diverged: {error}. Lower it with --set learning_rate=VALUE.") from error
    params = settings.model_dump()
    # The folder names the user's files, but does not tell where they were.
    named = {key: Path(params[key]).name for key in FILE_PARAMETERS if params[key] and find_user_file(params[key])}
    manifest = Manifest(
        model=arm.model,
        params=params | named,
        classes=dict(zip(corpus.classes, np.bincount(task.train.labels).tolist(), strict=True)),
        temperature=fit_temperature([seed.validation for seed in seeds], [seed.validation_labels for seed in seeds]),
        texts=artifacts.texts,
        views=list(artifacts.views),
        text_column=plan.dataset.text_column,
        origin={
            "dataset": corpus.name,
            "fingerprint": corpus.fingerprint,
            "final": plan.record,
            "seed": first.seed,
            "steps": steps,
            "revision": find_family(arm.model).revision,
            "versions": versions(),
        },
    )
    return Trained(manifest, without_copies(artifacts), weights, settings.encoder)
