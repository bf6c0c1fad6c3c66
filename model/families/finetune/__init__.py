"""The encoder's top layers learn from the labels. That helps where the classes are not topics."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphs.resources.encoding import reduced_precision
from graphs.support.process import best_device
from graphs.views.artifacts import RAW, TEXT
from model.families.finetune.parameters import FinetuneSettings
from model.family import Family, Predictor
from model.metrics import Probabilities
from model.task import Fit, Labelled, Rows, Task, Weights

__all__ = ["FinetuneFamily"]


class FinetuneFamily(Family[FinetuneSettings]):
    """A classifier that holds it keeps the tuned layers, which are 7 MB each in a small encoder."""

    name = "finetune"
    settings = FinetuneSettings
    views = (TEXT, RAW)
    revision = "1"
    loads_encoder = True
    least_trials = 1
    space = {
        "encoder_rate": {"low": 5e-5, "high": 1e-3, "log": True},
        "encoder_steps": {"low": 20, "high": 160, "log": True},
    }

    def fit(self, task: Task, settings: FinetuneSettings) -> Weights:
        from model.families.finetune.tuning import tune

        return tune(task, settings)

    def predict(self, task: Task, settings: FinetuneSettings, weights: Weights, rows: Rows) -> Probabilities:
        """Often for the whole corpus, so as quickly as the text view encodes it."""
        with reduced_precision():
            return _probabilities(task, settings, weights, rows)

    def validate(
        self, task: Task, settings: FinetuneSettings, validation: Labelled, second_fold: NDArray[np.bool_]
    ) -> Fit:
        """In full precision, which is quicker here: the frozen layers remember these texts for the other seeds."""
        weights = self.fit(task, settings)
        return Fit(weights, _probabilities(task, settings, weights, validation.rows))

    def predictor(self, task: Task, settings: FinetuneSettings, weights: Weights) -> Predictor:
        from model.families.finetune.tuning import Tuned

        tuned = Tuned(replace(task, device=best_device()), settings, weights)
        return lambda unseen: tuned.probabilities(unseen[TEXT].texts)


def _probabilities(task: Task, settings: FinetuneSettings, weights: Weights, rows: Rows) -> Probabilities:
    from model.families.finetune.tuning import Tuned

    return Tuned(task, settings, weights).probabilities(task.artifacts.views[RAW].texts(rows))
