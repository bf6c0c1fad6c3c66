"""How often --fail-if-worse fails one of two simulated classifiers."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from model.intervals import Answers, estimate
from tuner.classifying.comparing import differences, is_worse

__all__ = ["failure_rate", "measure"]

_TRIALS = 400
_SHARED = 0.5  # of the texts get the same luck from both classifiers


def measure(folder: Path, encoder: str) -> Iterator[str]:
    """Two equally good classifiers, and then one that is 5 points worse."""
    classes = {"3 even classes": [1 / 3] * 3, "80 to 15 to 5": [0.8, 0.15, 0.05], "20 even classes": [0.05] * 20}
    for texts, (name, shares), accuracy in product((30, 100, 500), classes.items(), (0.7, 0.95)):
        yield f"{texts} texts, {name}, both {accuracy:.0%}: {failure_rate(texts, shares, (accuracy, accuracy)):.1%}"
    yield f"1,000 texts, 3 even classes, 80% against 85%: {failure_rate(1000, [1 / 3] * 3, (0.8, 0.85), 100):.1%}"


def failure_rate(texts: int, shares: list[float], accuracies: tuple[float, float], trials: int = _TRIALS) -> float:
    """The share of test sets on which the first classifier is found worse."""
    rng = np.random.default_rng([texts, len(shares), round(100 * accuracies[0])])
    failures = 0
    for _ in range(trials):
        true = rng.choice(len(shares), texts, p=shares)
        luck = rng.random((2, texts))
        luck[1] = np.where(rng.random(texts) < _SHARED, luck[0], luck[1])
        wrong = (true + rng.integers(1, len(shares), (2, texts))) % len(shares)
        predicted = np.where(luck < np.array(accuracies)[:, None], true, wrong)
        first, second = (estimate([Answers(np.arange(texts), true, each)], texts, len(shares)) for each in predicted)
        failures += is_worse(differences(first, second))
    return failures / trials
