"""Each candidate's predictions on each draw of each set, stored once so that learning from them trains nothing."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.few_labels.drawing import DRAWS, draw
from benchmarks.portfolio.drawn import builder_of, numbered_labels
from model.blending import Stack
from model.members import Member
from model.metrics import Labels
from model.task import Labelled, Task
from tuner.experiment.strategy import Encoder

__all__ = ["FAMILY", "GRID", "Draw", "stored_draws"]

FAMILY = "ridge"
# A classifier keeps the corpus's vectors once for each round of smoothing, so more rounds would cost too much memory.
GRID = [{"text_smoothing": depth, "locality": locality} for depth, locality in product((0, 2, 8), (0.5, 2.0))]
_TEXTS = 3000
_SCORED = 800


@dataclass(frozen=True)
class Draw:
    """Probabilities of each encoder with each config of the grid. [encoders, configs, texts, classes]"""

    left_out: Stack
    train_labels: Labels
    scored: Stack
    scored_labels: Labels


def stored_draws(name: str, encoders: list[Encoder], folder: Path, store: Path) -> list[Draw]:
    """Those of one set. What the `store` lacks is predicted first."""
    draws = []
    for seed in range(DRAWS):
        parts = []
        for encoder in encoders:
            path = store / name / f"{Path(encoder.name).name}-{seed}.npz"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                _predict(name, folder, seed, encoder, path)
            parts.append(np.load(path))
        left_out, scored = (np.stack([part[key] for part in parts]) for key in ("left_out", "scored"))
        draws.append(Draw(left_out, parts[0]["train_labels"], scored, parts[0]["scored_labels"]))
    return draws


def _predict(name: str, folder: Path, seed: int, encoder: Encoder, path: Path) -> None:
    rows = draw(name, folder, _TEXTS, seed)
    train = np.flatnonzero(rows["split"] == "train")
    scored = np.flatnonzero(rows["split"] == "test")[:_SCORED]
    classes, labels = numbered_labels(rows)
    usual = Member.parse(FAMILY, {}).family.screen(len(rows), len(classes))[0]
    builder = builder_of(tuple(rows["text"]))
    left_out, answers = [], []
    for params in GRID:
        member = Member.parse(FAMILY, {**usual, **params, **encoder.parameters()})
        task = Task(builder.build(member.settings), len(classes), Labelled(train, labels[train]))
        fit = member.left_out(task)
        left_out.append(fit.cross_fitted)
        answers.append(member.family.predict(task, member.settings, fit.weights, scored))
    np.savez(
        path.with_suffix(".part.npz"),
        left_out=np.array(left_out, np.float32),
        train_labels=labels[train],
        scored=np.array(answers, np.float32),
        scored_labels=labels[scored],
    )
    path.with_suffix(".part.npz").rename(path)
