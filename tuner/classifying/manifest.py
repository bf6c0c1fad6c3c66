"""classifier.json, which describes a classifier's folder. With it a folder can be checked without torch."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from graphs.support import InputError, check_format, check_output, digest, path_digest, validated
from tuner.experiment.members import BLEND
from tuner.store.outputs import CLASSIFIER_PART
from tuner.version import FORMAT

__all__ = [
    "MANIFEST",
    "REMEDY",
    "Manifest",
    "check_classifier_folder",
    "families_in",
    "file_marks",
    "member_folders",
    "read_manifest",
]

MANIFEST = "classifier.json"
REMEDY = "Copy the folder again, or repeat the command that saved it."
_FIRST_SEALED = 3  # the format
_LITTER = {".DS_Store", "Thumbs.db"}  # left by looking at a folder


class Manifest(BaseModel):
    """Everything about a classifier but its arrays. docs/predicting.md explains each key."""

    format: int = FORMAT
    model: str
    params: dict[str, Any]
    classes: dict[str, NonNegativeInt]
    temperature: float = Field(gt=0)
    texts: PositiveInt
    views: list[str]
    text_column: str | None = None
    label_column: str | None = None
    separator: str | None = None
    novelty_views: list[str] = Field(default_factory=list)
    encoder_probe: list[float] | None = None
    files: dict[str, str] = Field(default_factory=dict)
    origin: dict[str, Any] = Field(default_factory=dict)

    def sealed(self) -> str:
        """The file's text, with a digest of all the rest."""
        content = self.model_dump(mode="json")
        return json.dumps(content | {"digest": _seal(content)}, indent=2, ensure_ascii=False) + "\n"


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the classifier in `folder`."""
    path = folder / MANIFEST
    if not path.is_file():
        problem = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}, so it is not a classifier. Name one that `fit` or `final --save` wrote.")
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). {REMEDY}") from error
    check_format(stored, FORMAT, path)
    if ("digest" in stored or stored["format"] >= _FIRST_SEALED) and stored.pop("digest", None) != _seal(stored):
        raise InputError(f"{path} is damaged or was edited. {REMEDY}")
    return validated(Manifest, stored, path)


def member_folders(folder: Path, manifest: Manifest) -> list[Path]:
    """Each member of a blend is a classifier in a folder of its own. Any other classifier has none."""
    count = len(manifest.params["members"]) if manifest.model == BLEND else 0
    return [folder / f"member-{place}" for place in range(1, count + 1)]


def file_marks(path: Path) -> list[str]:
    """Digests that tell a training file again after it was moved, or after it was edited, and give nothing away."""
    return [path_digest(path), digest(str(path.resolve()))]


def families_in(manifest: Manifest) -> list[str]:
    """Those that a classifier needs."""
    return [part["model"] for part in manifest.params["members"]] if manifest.model == BLEND else [manifest.model]


def check_classifier_folder(folder: Path, others: Iterable[Path] = ()) -> None:
    """Saving replaces the whole folder, so it may hold nothing but a classifier, and none of the `others`."""
    real = folder.resolve()
    if real == Path.cwd() or real.is_mount():
        raise InputError(f"{folder} cannot be replaced by a classifier. Name a new folder inside it.")
    if real.is_file():
        raise InputError(f"{folder} is a file, and a classifier is a folder. Choose another path.")
    for other in others:
        if other.resolve().is_relative_to(real):
            raise InputError(f"{other} cannot lie in {folder}, which is for the classifier alone. Choose another path.")
    found = {child.name for child in real.iterdir()} - _LITTER if real.is_dir() else set()
    # By their names, so that a classifier whose manifest is damaged can be replaced too.
    if foreign := sorted(name for name in found if not (MANIFEST in found and CLASSIFIER_PART.fullmatch(name))):
        raise InputError(
            f"{folder} holds {foreign[0]!r}, which is no part of a classifier and would be lost. "
            "Move it, or name a new folder."
        )
    check_output(folder, folder=True)


def _seal(content: dict[str, Any]) -> str:
    return digest(json.dumps(content))  # as text, since the order of the classes matters
