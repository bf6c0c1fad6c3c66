"""A family of your own, with no gradients: each text goes to the class whose mean vector is nearest.

shorttune search --dataset demo --plugin examples/nearest_centroid.py --model nearest-centroid
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.special import softmax

from model.family import Family, Variant
from model.metrics import Probabilities
from model.settings import Settings
from model.task import Rows, Task, Weights


class CentroidSettings(Settings):
    """Its own parameters. A config also has those of the text view, such as `encoder`."""

    shrinkage: float = Field(default=0.1, ge=0, lt=1)  # the share of a centroid's smallest coordinates to drop
    sharpness: float = Field(default=10.0, gt=0)  # turns cosines into logits


class NearestCentroid(Family[CentroidSettings]):
    """softmax(sharpness · cos(text, centroid))."""

    name = "nearest-centroid"
    settings = CentroidSettings
    views = ("text",)
    space = {"shrinkage": {"low": 0.0, "high": 0.9}, "sharpness": {"low": 2.0, "high": 50.0, "log": True}}
    starts = ({"shrinkage": 0.5},)

    def fit(self, task: Task, settings: CentroidSettings) -> Weights:
        vectors = task.artifacts.text.vectors[task.train.rows]
        sums = np.stack([vectors[task.train.labels == label].sum(axis=0) for label in range(task.classes)])
        sums[np.abs(sums) < np.quantile(np.abs(sums), settings.shrinkage, axis=1, keepdims=True)] = 0
        return {"centroids": sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)}

    def predict(self, task: Task, settings: CentroidSettings, weights: Weights, rows: Rows) -> Probabilities:
        cosines = task.artifacts.text.vectors[rows] @ weights["centroids"].T
        return np.asarray(softmax(settings.sharpness * cosines, axis=1), np.float64)

    def variants(self, settings: CentroidSettings) -> Iterator[Variant]:
        yield Variant("no-shrinkage", "without shrinkage", {"shrinkage": 0.0})
