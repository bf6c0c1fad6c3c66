"""A classifier's folder: JSON, safetensors, NumPy and Parquet, which can be moved as a whole."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors.numpy import load, save

from graphs.resources.english import load_tagger
from graphs.resources.pretrained import load_encoder, model_identity
from graphs.support import InputError, MissingResourceError, find_user_file, first_line, path_digest, write_text
from graphs.views.artifacts import TAG, TEXT, Artifacts, GraphView, TextView, View
from graphs.views.cache import cached_table, stage_key
from graphs.views.options import NONE
from graphs.views.unseen import encode_exactly, needs_encoder
from model.registry import make_settings
from model.task import Weights
from tuner.classifying.manifest import (
    MANIFEST,
    REMEDY,
    Manifest,
    check_classifier_folder,
    member_folders,
    read_manifest,
)
from tuner.classifying.signature import mlmodel

__all__ = ["Trained", "read_folder", "write_folder"]

_WEIGHTS, _LABELLED, _ENCODER = "weights.safetensors", "labelled.safetensors", "encoder"
# A hub's model can change under its name. The start of this text's vector tells whether it has.
_PROBE = "Is this still the same encoder?"
_PROBE_SIZE, _PROBE_TOLERANCE = 16, 0.005


@dataclass(frozen=True)
class Trained:
    """What a folder holds.

    Attributes:
        artifacts: The views of the training corpus, without augmented copies.
        encoder: Where this process finds the encoder: a folder, or a name on the hub.
        members: Those of a blend, which has no arrays of its own.
        labelled: A `digests` of the texts that it learnt from, and the weights of `model.novelty`. Format 3 has them.
    """

    manifest: Manifest
    artifacts: Artifacts
    weights: Weights
    encoder: str
    members: Sequence["Trained"] = ()
    labelled: Weights = field(default_factory=dict)


def write_folder(trained: Trained, folder: Path) -> None:
    """Write a classifier. One that is already there stays until the new one is complete."""
    check_classifier_folder(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        _fill(new, trained)
        write_text(new / "MLmodel", mlmodel())
        try:
            if folder.exists():
                shutil.copymode(folder, new)
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def read_folder(folder: Path) -> Trained:
    """Read a classifier, and make sure that what it needs from outside is there."""
    return _read(folder, {})


def _read(folder: Path, loaded: dict[tuple[str, ...], View]) -> Trained:
    """Members share the views that are `loaded` already."""
    manifest = read_manifest(folder)
    parts = member_folders(folder, manifest)  # each checks its own files, and may have been given an encoder
    for name, expected in manifest.files.items():
        if not (path := folder / name).exists() or (path not in parts and path_digest(path) != expected):
            raise InputError(f"{folder / name} is missing or damaged. {REMEDY}")
    labelled = load((folder / _LABELLED).read_bytes()) if _LABELLED in manifest.files else {}
    if members := [_read(member, loaded) for member in parts]:
        return Trained(manifest, Artifacts(manifest.texts, False, {}), {}, NONE, members, labelled)
    views = {}
    for name in manifest.views:
        key = tuple(manifest.files.get(name + suffix, str(folder / name)) for suffix in (".npz", ".parquet"))
        views[name] = loaded[key] = loaded.get(key) or (TextView if name == TEXT else GraphView).load(folder / name)
    inside = (folder / _ENCODER).resolve()
    encoder = str(inside) if inside.is_dir() else make_settings(manifest.model, manifest.params).pinned_encoder
    if TAG in views:
        _require_tagger(folder)
    if manifest.encoder_probe:
        _require_encoder(folder, encoder, manifest)
    weights = load((folder / _WEIGHTS).read_bytes())
    return Trained(manifest, Artifacts(manifest.texts, False, views), weights, encoder, labelled=labelled)


def _fill(folder: Path, trained: Trained) -> None:
    for name, view in trained.artifacts.views.items():
        view.save(folder / name)
    for place, member in zip(member_folders(folder, trained.manifest), trained.members, strict=True):
        place.mkdir()
        _fill(place, member)
    for file, arrays in ((_WEIGHTS, trained.weights), (_LABELLED, trained.labelled)):
        if arrays or (file == _WEIGHTS and not trained.members):
            (folder / file).write_bytes(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))
    probe = None
    if needs_encoder(trained.artifacts):
        probe = _cached_probe(trained.encoder)
        if find_user_file(trained.encoder):
            # Saved anew rather than copied, which turns pickled weights into safetensors.
            load_encoder(trained.encoder).save(str(folder / _ENCODER), create_model_card=False)
    members = member_folders(folder, trained.manifest)
    named = [path / MANIFEST if path in members else path for path in sorted(folder.iterdir())]
    files = {path.relative_to(folder).as_posix(): path_digest(path) for path in named}
    manifest = trained.manifest.model_copy(update={"encoder_probe": probe, "files": files})
    write_text(folder / MANIFEST, manifest.sealed())


def _probe(encoder: str) -> list[float]:
    return [round(float(value), 4) for value in encode_exactly(encoder, "", [_PROBE])[0, :_PROBE_SIZE]]


def _cached_probe(encoder: str) -> list[float]:
    """With cached vectors, loading the encoder would take longer than all the rest of `fit`."""
    table = cached_table(stage_key("probe", model_identity(encoder)), lambda: pa.table({"value": _probe(encoder)}))
    return list(table["value"].to_pylist())


def _require_tagger(folder: Path) -> None:
    try:
        load_tagger()
    except MissingResourceError as error:
        raise MissingResourceError(
            f"The classifier {folder} needs NLTK's part-of-speech tagger: {error.__cause__ or error}"
        ) from error


def _require_encoder(folder: Path, encoder: str, manifest: Manifest) -> None:
    name, remedy = manifest.params["encoder"], f"copy that model's folder to {folder / _ENCODER}"
    try:
        found = _probe(encoder)
    except MissingResourceError as error:
        reason = first_line(error.__cause__)
        raise MissingResourceError(
            f"The classifier {folder} needs the encoder {name!r}, which could not be loaded: {reason}\n"
            f"Check the connection to Hugging Face, or {remedy}."
        ) from error
    expected = manifest.encoder_probe or []
    if len(found) != len(expected) or not np.allclose(found, expected, rtol=0, atol=_PROBE_TOLERANCE):
        raise InputError(
            f"The encoder {encoder!r} gives other vectors than the {name!r} that {folder} was trained with. "
            f"Train again, or {remedy}."
        )
