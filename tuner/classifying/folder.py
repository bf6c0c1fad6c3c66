"""A classifier's folder: JSON, safetensors, NumPy and Parquet, which can be moved as a whole."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from graphs.support import InputError, path_digest, write_text
from model.registry import load_plugin
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import MANIFEST, REMEDY, check_classifier_folder, read_manifest
from tuner.classifying.signature import mlmodel

__all__ = ["load_classifier", "load_plugin", "save_classifier"]

_LABELLED = "labelled.safetensors"


def save_classifier(classifier: Classifier, folder: Path, *, bundle_encoders: bool = False) -> None:
    """Write a classifier. One that is already there stays until the new one is complete."""
    check_classifier_folder(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        _write(classifier, new, bundle_encoders)
        try:
            if folder.exists():
                shutil.copymode(folder, new)
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def load_classifier(folder: str | os.PathLike[str]) -> Classifier:
    """Load what `shorttune fit` or `final --save` wrote. Raises a ValueError that names whatever is missing."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    for name, checksum in manifest.files.items():
        if not (folder / name).exists() or path_digest(folder / name) != checksum:
            raise InputError(f"{folder / name} is missing or damaged. {REMEDY}")
    unbuilt = {
        key: member.settings.views()[name]
        for member, saved in zip(manifest.to_model().members, manifest.members, strict=True)
        for name, key in saved.views.items()
    }
    views = {key: view.restore(folder, manifest.views[key]) for key, view in unbuilt.items()}
    weights = [load((folder / saved.weights).read_bytes()) for saved in manifest.members]
    labelled = load((folder / _LABELLED).read_bytes()) if _LABELLED in manifest.files else {}
    return Classifier(manifest, views, weights, labelled).prepared()


def _write(classifier: Classifier, folder: Path, bundle_encoders: bool) -> None:
    folder.mkdir()
    views = {key: view.export(folder) for key, view in classifier.views.items()}
    for view in classifier.views.values() if bundle_encoders else ():
        view.bundle(folder)
    names = [saved.weights for saved in classifier.manifest.members]
    for name, arrays in zip([*names, _LABELLED], [*classifier.weights, classifier.labelled], strict=True):
        (folder / name).write_bytes(save({key: np.asarray(array, order="C") for key, array in arrays.items()}))
    written = sorted([*folder.glob("*.safetensors"), *folder.glob("*/*")])
    files = {path.relative_to(folder).as_posix(): path_digest(path) for path in written}
    write_text(folder / MANIFEST, classifier.manifest.model_copy(update={"views": views, "files": files}).sealed())
    write_text(folder / "MLmodel", mlmodel())
