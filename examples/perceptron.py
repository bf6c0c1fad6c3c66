"""A torch family of your own: one hidden layer on the text view's vectors.

shorttune search --dataset demo --plugin examples/perceptron.py --model perceptron
"""

from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor, nn

from graphs.views.artifacts import Artifacts
from model.family import NetworkFamily
from model.nn.bags import AnyRows
from model.nn.network import Network, Random
from model.nn.view_tensors import smoothed_texts
from model.settings import NetworkSettings
from model.task import Labelled

Batch = tuple[Tensor, Tensor]  # one step's vectors, and their classes


class PerceptronSettings(NetworkSettings):
    """It inherits `dropout`, `max_steps`, the smoothing and the like, and changes one of their defaults."""

    learning_rate: float = Field(default=0.01, gt=0)
    hidden_size: int = Field(default=64, ge=1)


class PerceptronNetwork(Network[Batch]):
    """Linear, ReLU, dropout, linear."""

    def __init__(self, artifacts: Artifacts, settings: PerceptronSettings, classes: int, device: torch.device) -> None:
        super().__init__()
        # A plain attribute, unlike a parameter or a buffer, is not saved with the weights.
        self.vectors = smoothed_texts(artifacts, settings, device)
        hidden = nn.Linear(self.vectors.shape[1], settings.hidden_size)
        output = nn.Linear(settings.hidden_size, classes)
        self.layers = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(settings.dropout), output)

    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        return [(self.vectors[each.rows], torch.tensor(each.labels, device=self.vectors.device)) for each in labelled]

    def loss(self, batch: Batch) -> Tensor:
        vectors, labels = batch
        return self.label_loss(self.layers(vectors), labels)

    def scores(self, rows: AnyRows) -> Tensor:
        scores: Tensor = self.layers(self.vectors[rows])
        return scores


class Perceptron(NetworkFamily[PerceptronSettings]):
    """The shared loop trains it, stops it early and cross-fits its checkpoint."""

    name = "perceptron"
    settings = PerceptronSettings
    views = ("text",)
    space = {"hidden_size": [32, 64, 128], "dropout": {"low": 0.0, "high": 0.7}}

    def network(self, settings: PerceptronSettings) -> type:
        return PerceptronNetwork
