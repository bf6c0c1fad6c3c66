"""What configs of the networks predict on each set, stored once so that choosing among them trains nothing."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.few_labels.drawing import TEXTS, draw
from benchmarks.portfolio.drawn import builder_of, numbered_labels
from graphs.support import atomic_path, digest
from graphs.views.builder import ArtifactBuilder
from model.members import Member
from model.task import Labelled, Split, Task

__all__ = ["stored_accuracy"]

_SCORED = 2000


@dataclass(frozen=True)
class _Problem:
    builder: ArtifactBuilder
    classes: int
    split: Split
    scored: Labelled


def stored_accuracy(member: Member, name: str, seed: int, folder: Path, store: Path) -> float:
    """On development labels that one draw of one set leaves unused. It is trained first if the `store` lacks it."""
    path = store / name / f"{member.family.name}-{digest(member.settings.model_dump())[:16]}-{seed}.npz"
    if not path.exists():
        _train(member, _problem(name, seed, folder), path)
    stored = np.load(path)
    return float((stored["answers"] == stored["labels"]).mean())


def _train(member: Member, problem: _Problem, path: Path) -> None:
    task = Task(problem.builder.build(member.settings), problem.classes, problem.split.train, problem.split.seed)
    (fit,) = member.held_out(task, [problem.split])
    probabilities = member.family.predict(task, member.settings, fit.weights, problem.scored.rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as scratch:
        np.savez(scratch, answers=probabilities.argmax(axis=1), labels=problem.scored.labels)


@cache
def _problem(name: str, seed: int, folder: Path) -> _Problem:
    """As in a search's seed, half of each class's labels train, and the others choose the checkpoint."""
    rows = draw(name, folder, TEXTS, seed)
    pool = rows[rows["split"] == "train"]
    classes, labels = numbered_labels(rows)
    every = Labelled(np.arange(len(rows)), labels)
    trains = pool.groupby("label").cumcount() % 2 == 0
    train = every.take(pool.index[trains].to_numpy())
    validation = every.take(pool.index[~trains].to_numpy())
    split = Split(seed, train, validation, second_fold=np.arange(len(validation)) % 2 == 1)
    scored = every.take(np.flatnonzero(rows["split"] == "test")[:_SCORED])
    return _Problem(builder_of(tuple(rows["text"])), len(classes), split, scored)
