"""Train the one network that a final leaves behind."""

import statistics
from pathlib import Path

import numpy as np
import torch

from graphs.corpus import UNLABELLED
from graphs.locations import find_user_file
from graphs.progress import stage
from graphs.unseen import without_copies
from model.splits import Labelled
from model.training import DivergedError, refit
from tuner.classifying.calibration import fit_temperature
from tuner.classifying.folder import Trained
from tuner.classifying.record import Record
from tuner.config import FILE_PARAMETERS
from tuner.errors import RunError
from tuner.evaluating.final import CONFIG
from tuner.evaluating.plan import EvaluationPlan
from tuner.evaluating.record import Evaluation
from tuner.provenance import versions
from tuner.runtime.compute import Compute

__all__ = ["fit_classifier"]


def fit_classifier(plan: EvaluationPlan, evaluation: Evaluation, compute: Compute) -> Trained:
    """Refit in this process for the seeds' median number of steps, and calibrate on their validation texts.

    A user's file gives all of its labels, and a benchmark those of the first seed's draw.
    """
    corpus, settings, split = plan.corpus, plan.configs()[0], plan.splits[CONFIG][0].split
    drawn = np.concatenate([split.train.rows, split.validation.rows])
    rows = drawn if corpus.draw else np.flatnonzero(corpus.labels != UNLABELLED)
    labelled = Labelled(rows, corpus.labels[rows])
    steps = round(statistics.median(result["steps"] for result in evaluation.results(CONFIG)))
    artifacts = plan.builder.build(settings)
    device = torch.device("cuda:0" if compute.gpus_per_trial != 0 and torch.cuda.is_available() else "cpu")
    try:
        with stage(f"Refitting on {len(rows):,} labels for {steps:,} steps"):
            network = refit(
                artifacts, settings, len(corpus.classes), labelled, steps=steps, seed=split.seed, device=device
            )
    except DivergedError as error:
        raise RunError(f"The refit diverged: {error}. Lower it with --set learning_rate=VALUE.") from error
    seeds = evaluation.predictions(CONFIG)
    params = settings.model_dump()
    # The folder names the user's files, but does not tell where they were.
    named = {key: Path(params[key]).name for key in FILE_PARAMETERS if params[key] and find_user_file(params[key])}
    record = Record(
        model=settings.family,
        params=params | named,
        classes=dict(zip(corpus.classes, np.bincount(labelled.labels).tolist(), strict=True)),
        temperature=fit_temperature([seed.validation for seed in seeds], [seed.validation_labels for seed in seeds]),
        texts=artifacts.texts,
        views=list(artifacts.views),
        text_column=plan.config.dataset.text_column,
        origin={
            "dataset": corpus.name,
            "fingerprint": corpus.fingerprint,
            "final": plan.record,
            "seed": split.seed,
            "steps": steps,
            "versions": versions(),
        },
    )
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    return Trained(record, without_copies(artifacts), weights, settings.encoder)
