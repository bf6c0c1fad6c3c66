"""Put trained members together as one classifier."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, identity
from graphs.support import find_user_file
from graphs.views.artifacts import Artifacts, GraphView, TextView, View
from graphs.views.options import NONE
from graphs.views.unseen import without_copies
from model.novelty import fit_novelty, side_by_side
from model.task import Rows, Task, Weights
from tuner.classifying.folder import Trained
from tuner.classifying.manifest import Manifest, file_marks
from tuner.experiment.config import FILE_PARAMETERS, Dataset
from tuner.experiment.members import BLEND, Member
from tuner.experiment.provenance import versions

__all__ = ["Fitted", "assemble", "describe", "text_digests"]

Fitted = tuple[Member, Task, Weights]
_FEWEST_FOR_NOVELTY = 4


def describe(corpus: Corpus, dataset: Dataset, rows: Rows, temperature: float, **origin: Any) -> Manifest:
    """The manifest of a classifier that learns from these rows, as far as it does not depend on the members."""
    files = [mark for path in dataset.files() if path.is_file() for mark in file_marks(path)]
    text_column = dataset.text_column or next((each.columns[each.text_index] for each in corpus.sheets), None)
    return Manifest(
        model=BLEND,
        params={},
        classes=dict(zip(corpus.classes, corpus.marks(rows).sum(axis=0).tolist(), strict=True)),
        temperature=temperature,
        texts=len(corpus.texts),
        views=[],
        text_column=text_column,
        label_column=dataset.label_column,
        origin={
            "dataset": corpus.name,
            "fingerprint": corpus.fingerprint,
            "files": files,
            **origin,
            "versions": versions(),
        },
    )


def assemble(whole: Manifest, fitted: Sequence[Fitted], sharpness: float | None, corpus: Corpus, rows: Rows) -> Trained:
    """A blend of the members or, without a `sharpness`, the only one."""
    parts = [
        _part(*each, whole if sharpness is None else whole.model_copy(update={"temperature": 1.0})) for each in fitted
    ]
    trained = parts[0]
    if sharpness is not None:
        listed = [
            {"model": member.family.name, "encoder": part.manifest.params["encoder"], "weight": member.weight}
            for (member, _, _), part in zip(fitted, parts, strict=True)
        ]
        manifest = whole.model_copy(update={"params": {"members": listed, "sharpness": sharpness}})
        trained = Trained(manifest, Artifacts(whole.texts, False, {}), {}, NONE, parts)
    labelled = {"digests": np.unique(text_digests(corpus.texts[row] for row in rows))}
    views, rows = _telling_views(parts), corpus.distinct(rows)
    if not views or len(rows) < _FEWEST_FOR_NOVELTY:
        return replace(trained, labelled=labelled)
    labelled |= fit_novelty(side_by_side([_vectors(view, rows) for view in views]), corpus.marks(rows))
    manifest = trained.manifest.model_copy(update={"novelty_views": [view.key for view in views]})
    return replace(trained, manifest=manifest, labelled=labelled)


def text_digests(texts: Iterable[str]) -> NDArray[Any]:
    """A number for each text, by which it can be recognised but not read."""
    found = (hashlib.blake2b(identity(text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(found), "<i8")


def _part(member: Member, task: Task, weights: Weights, manifest: Manifest) -> Trained:
    params, artifacts = member.settings.model_dump(), without_copies(task.artifacts)
    # The folder names the user's files, but does not tell where they were.
    named = {key: Path(params[key]).name for key in FILE_PARAMETERS if params[key] and find_user_file(params[key])}
    own = {
        "model": member.family.name,
        "params": params | named,
        "views": list(artifacts.views),
        "origin": manifest.origin | {"steps": task.steps, "revision": member.family.revision},
    }
    return Trained(manifest.model_copy(update=own), artifacts, weights, member.settings.pinned_encoder)


def _telling_views(parts: Sequence[Trained]) -> list[View]:
    """The members' text views or, failing those, their graphs with features."""
    views = {view.key: view for part in parts for view in part.artifacts.views.values()}.values()
    whole: list[View] = [view for view in views if isinstance(view, TextView)]
    return whole or [view for view in views if isinstance(view, GraphView) and view.features is not None]


def _vectors(view: View, rows: Rows) -> NDArray[np.float32]:
    if isinstance(view, GraphView):
        return view.pooled_features(view.pooling[rows])
    assert isinstance(view, TextView)
    return view.vectors[rows]
