"""A classifier's folder: JSON, safetensors, NumPy and Parquet, which can be moved as a whole.

classifier.json          the `Manifest`
member-N.safetensors     what each member has learnt
labelled.safetensors     a digest of each labelled text, and what `novelty` needs
head.safetensors         what it has learnt from unlabelled texts, if anything
views/KEY.parquet, .npz  each view's terms and arrays, once for all members
encoders/NAME/           each encoder that was given as a folder, or bundled
MLmodel                  lets MLflow load the folder
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from graphs.support import InputError, path_digest, say, write_text
from graphs.support.folders import atomic_folder
from model.registry import load_plugin
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import MANIFEST, REMEDY, check_classifier_folder, read_manifest
from tuner.classifying.signature import mlmodel

__all__ = ["load_classifier", "load_plugin", "replacing_classifier", "save_classifier"]

_LABELLED = "labelled.safetensors"
_HEAD = "head.safetensors"


def save_classifier(classifier: Classifier, folder: Path, *, bundle_encoders: bool = False) -> None:
    """Write a classifier. Whenever this is stopped, the folder holds the one that was there or the new one."""
    if classifier.manifest.student:
        raise InputError("A student is saved only by `shorttune distill`. Copy its folder instead.")
    with replacing_classifier(folder) as new:
        _write(classifier, new, bundle_encoders)


@contextmanager
def replacing_classifier(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which replaces `folder` in one step unless anything but a classifier would be lost."""
    check_classifier_folder(folder)
    with atomic_folder(folder) as new:
        yield new
        check_classifier_folder(folder)  # writing an encoder takes long enough for a file to be put there
        replaced = _describe(folder) if (folder / MANIFEST).exists() else None
    if replaced:
        say(f"Replaced {replaced} in {folder}.")


def load_classifier(folder: str | os.PathLike[str]) -> Classifier:
    """Load what `shorttune fit`, `final --save` or `distill` wrote. Raises a ValueError that names what is missing."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    if manifest.student:
        from tuner.classifying.student import StudentClassifier  # only a student needs onnxruntime

        return StudentClassifier.load(folder, manifest)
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
    labelled, head = (
        load((folder / name).read_bytes()) if name in manifest.files else {} for name in (_LABELLED, _HEAD)
    )
    return Classifier(manifest, views, weights, labelled, head).prepared()


def _describe(folder: Path) -> str:
    try:
        manifest = read_manifest(folder)
    except InputError:
        return "an unreadable classifier"
    facts = [f"{sum(manifest.classes.values()):,} labels"]
    if manifest.saved:
        facts.append(f"saved on {manifest.saved}")
    if accuracy := (manifest.estimate or {}).get("accuracy"):
        facts.append(f"estimated accuracy {accuracy['mean']:.1%}")
    return f"the {'student' if manifest.student else 'classifier'} ({', '.join(facts)})"


def _write(classifier: Classifier, folder: Path, bundle_encoders: bool) -> None:
    views = {key: view.export(folder) for key, view in classifier.views.items()}
    for view in classifier.views.values() if bundle_encoders else ():
        view.bundle(folder)
    names = [saved.weights for saved in classifier.manifest.members]
    parts = dict(zip(names, classifier.weights, strict=True)) | {_LABELLED: classifier.labelled}
    for name, arrays in (parts | {_HEAD: classifier.head} if classifier.head else parts).items():
        (folder / name).write_bytes(save({key: np.asarray(array, order="C") for key, array in arrays.items()}))
    written = sorted([*folder.glob("*.safetensors"), *folder.glob("*/*")])
    files = {path.relative_to(folder).as_posix(): path_digest(path) for path in written}
    manifest = classifier.manifest.model_copy(update={"views": views, "files": files, "saved": str(date.today())})
    write_text(folder / MANIFEST, manifest.sealed())
    write_text(folder / "MLmodel", mlmodel())
