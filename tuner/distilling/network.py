"""A student's whole network: a body, a head for the classes, and a measure of novelty."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tuner.distilling.bodies import Body

__all__ = ["StudentNetwork"]

_SHRINKAGE = 0.1
_KNOTS = 101


class StudentNetwork(nn.Module):
    """Its outputs are those of model.onnx: calibrated logits [texts, classes], and novelty [texts].

    Novelty is the Mahalanobis distance from the nearest class (Lee et al., 2018), put on a scale from 0 to 1.
    """

    centre: Tensor
    scale: Tensor
    whitening: Tensor
    class_means: Tensor
    knots: Tensor
    rises: Tensor

    def __init__(self, body: Body, classes: int) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Linear(body.width, classes)
        self.temperature = 1.0
        self.register_buffer("centre", torch.zeros(body.width))
        self.register_buffer("scale", torch.ones(body.width))
        for name in ("whitening", "class_means", "knots", "rises"):
            self.register_buffer(name, None)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(input_ids, attention_mask)
        passed = (self.distance(features)[:, None] - self.knots[:-1]) / (self.knots[1:] - self.knots[:-1])
        novelty = (passed.clamp(0, 1) * self.rises).sum(dim=1)
        return self.head(features) / self.temperature, novelty.clamp(0, 1)

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The body's, standardised."""
        features: Tensor = (self.body(ids, mask) - self.centre) / self.scale
        return features

    def standardise(self, features: Tensor) -> Tensor:
        """Give these `features` a mean of 0 and a deviation of 1 from now on, and return them so."""
        mean = features.mean(dim=0)
        deviation = features.std(dim=0)
        deviation = deviation + 0.1 * deviation.mean() if deviation.any() else torch.ones_like(deviation)
        self.centre += mean * self.scale
        self.scale *= deviation
        return (features - mean) / deviation

    def distance(self, features: Tensor) -> Tensor:
        """Squared, from the nearest class. [texts]"""
        whitened = features @ self.whitening
        to_classes = (self.class_means**2).sum(dim=1) - 2 * whitened @ self.class_means.T
        return (whitened * whitened).sum(dim=1) + to_classes.amin(dim=1)

    def locate_classes(self, features: Tensor, probabilities: Tensor) -> None:
        """Every text counts towards each class's mean by its probability, so that no mean is one text's vector."""
        means = (probabilities / probabilities.sum(dim=0).clamp(min=1e-6)).T @ features
        spread = features - means[probabilities.argmax(dim=1)]
        variances, directions = torch.linalg.eigh((spread.T @ spread / len(spread)).double())
        self.whitening = (directions / (variances + _SHRINKAGE * variances.mean() + 1e-9).sqrt()).float()
        self.class_means = means @ self.whitening

    def scale_novelty(self, features: Tensor, wanted: NDArray[np.float64]) -> None:
        """Make the novelty of these texts spread as `wanted` does. At twice the distance of the farthest it is 1."""
        levels = np.linspace(0, 1, _KNOTS)
        distances = np.quantile(self.distance(features).cpu().numpy(), levels)
        knots = np.array([0, *distances, 2 * distances[-1]])
        knots += np.arange(len(knots)) * (1e-5 * knots[-1] + 1e-6)  # no two may be equal
        self.knots = torch.tensor(knots).to(features)
        self.rises = torch.tensor(np.diff([0, *np.quantile(wanted, levels), 1])).to(features)
