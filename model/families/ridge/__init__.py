"""Kernel ridge regression on smoothed whole-text vectors. It fits in closed form, so it screens the encoders."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from graphs.algebra.vectors import Vectors, unit_rows
from graphs.views.artifacts import NAMES, TEXT
from graphs.views.view import NONE
from model.family import Family, Predictor, Variant
from model.metrics import Probabilities
from model.portfolio import shipped_portfolio
from model.settings import SmoothingSettings
from model.task import Fit, Rows, Task, Weights

__all__ = ["RidgeFamily"]


class RidgeSettings(SmoothingSettings):
    """Its penalty and its temperature are none of these: it finds them itself."""

    name_view: bool = True
    text_smoothing: int = Field(default=0, ge=0, le=64)
    locality: float = Field(default=0.5, gt=0, le=50, description="Twice the RBF kernel's gamma")
    balance: float = Field(default=0.65, ge=0, le=1, description="Help for rare classes, from 0 to 1")
    debias: bool = Field(default=True, description="Correct for few labels and rare classes")


class RidgeFamily(Family[RidgeSettings]):
    """A class's name counts as one more of its texts."""

    name = "ridge"
    settings = RidgeSettings
    views = (TEXT,)
    optional_views = (NAMES,)
    revision = "1"
    multi_label = True
    takes_weights = True
    space = {
        "text_neighbours": {"low": 2, "high": 40, "log": True},
        "text_smoothing": {"low": 0, "high": 16},
        "locality": {"low": 0.125, "high": 4.0, "log": True},
        "balance": {"low": 0.0, "high": 1.0},
    }

    def screen(self, texts: int, classes: int) -> list[dict[str, Any]]:
        # Neighbours beyond a fraction of a class would be of other classes, and smoothing would merge them.
        neighbours = int(np.clip(texts // classes // 4, 2, 15))
        return [{"text_neighbours": neighbours} | start for start in shipped_portfolio().configs(self.name)]

    def fit(self, task: Task, settings: RidgeSettings) -> Weights:
        # A text's copy would answer for it when it is left out.
        keys = np.column_stack([task.artifacts.text.vectors[task.train.rows, :16], task.train.labels])
        train = task.train.take(np.sort(np.unique(keys, axis=0, return_index=True)[1]))
        return self.fit_all(replace(task, train=train), settings).weights

    def fit_all(self, task: Task, settings: RidgeSettings) -> Fit:
        from model.families.ridge.solver import solve

        corpus = _smoothed(task, settings)
        vectors = corpus[task.train.rows]
        labels = task.train.labels
        if names := task.artifacts.views.get(NAMES):
            named = np.flatnonzero(names.vectors.any(axis=1))
            around = unit_rows(corpus[names.neighbours[named, : settings.text_neighbours]].mean(axis=1))
            own = 0.5**settings.text_smoothing  # what is left of a text's own vector after so many rounds
            vectors = np.concatenate([vectors, unit_rows(own * names.vectors[named] + (1 - own) * around)])
            labels = np.concatenate([labels, named if labels.ndim == 1 else np.eye(task.classes, dtype=bool)[named]])
        importance = np.ones(len(labels))
        if task.train.weights is not None:
            importance[: len(task.train)] = task.train.weights / task.train.weights.mean()
        fit = solve(
            vectors, labels, task.classes, settings.locality, settings.balance, task.seed, settings.debias, importance
        )
        return replace(fit, cross_fitted=fit.cross_fitted[: len(task.train)])

    def predictor(self, task: Task, settings: RidgeSettings, weights: Weights) -> Predictor:
        from model.families.ridge.solver import predict
        from model.nn.view_tensors import Smoother

        smooth = Smoother(task.artifacts.text, settings)
        return lambda unseen: predict(weights, smooth(unseen[TEXT]).numpy(), settings.locality)

    def predict(self, task: Task, settings: RidgeSettings, weights: Weights, rows: Rows) -> Probabilities:
        from model.families.ridge.solver import predict

        return predict(weights, _smoothed(task, settings)[rows], settings.locality)

    def variants(self, settings: RidgeSettings) -> Iterator[Variant]:
        yield Variant("no-smoothing", "without smoothing", {"text_smoothing": 0})
        yield Variant("no-encoder", "without the pretrained encoder", {"encoder": NONE})
        yield Variant("no-balance", "without weights for rare classes", {"balance": 0.0})


def _smoothed(task: Task, settings: RidgeSettings) -> Vectors:
    import torch

    from model.nn.view_tensors import smoothed_texts

    return smoothed_texts(task.artifacts, settings, torch.device("cpu")).numpy()
