"""classifier.json, which describes a classifier's folder. With it a folder can be checked without torch."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from graphs.support import InputError, check_format, check_output, digest, path_digest, validated
from graphs.support.scratch import sweep
from model.members import Model
from tuner.migrations import EARLIER_PARTS, must_be_sealed, upgrade_manifest
from tuner.serving.decisions import DecisionRule
from tuner.version import FORMAT

__all__ = ["MANIFEST", "REMEDY", "Manifest", "check_classifier_folder", "file_marks", "is_part", "read_manifest"]

MANIFEST = "classifier.json"
REMEDY = "Copy the folder again, or repeat the command that saved it."
_PARTS = re.compile(r"classifier\.json|MLmodel|(member-\d+|labelled|head)\.safetensors|views|encoders")
_LITTER = {".DS_Store", "Thumbs.db", "__pycache__"}  # left by looking at a folder, or running it
_NEVER_EDITED = {"model.onnx", "MLmodel"}


class SavedMember(BaseModel):
    """Where a member's arrays are: the file of its `weights`, and the key of each of its `views`."""

    weights: str
    views: dict[str, str]
    revision: str | None


class Manifest(BaseModel):
    """Everything about a classifier but its arrays.

    Attributes:
        params: All of the family's. A blend has `members`, each with its `model`, `encoder`, `weight` and `params`.
        views: Each view's `path` and `revision`. An encoder's has a `probe`, the start of its vector for a fixed text,
            so that an encoder which gives another is refused.
        classes: Each label, in the order of the outputs, with its number of training texts.
        temperature: Divides the log-probabilities. It is 1 after `fit`, whose blend is calibrated already.
        texts: The size of the corpus.
        separator: What joins the labels of a text, if it may have several.
        none_applies: Whether it may give a text no label, because some training texts had none.
        student: The name, parameters and measurements of what `distill` saved.
        exact_neighbours: Whether a large corpus is searched without an index.
        estimate: The `estimate` of `fit`, or the `saved.estimate` of `final`.
        least_sure_confidence: In earlier formats, the confidence in several labels is that of the least sure one.
        files: A digest of each file, so that a damaged or edited one is refused.
        origin: The dataset, the final and the libraries' versions. Its `files` are the `file_marks` of the training
            files, which `predict` will not overwrite.
    """

    format: int = FORMAT
    model: str
    params: dict[str, Any]
    members: list[SavedMember]
    views: dict[str, dict[str, Any]] = {}
    classes: dict[str, NonNegativeInt]
    temperature: PositiveFloat
    texts: PositiveInt
    text_column: str | list[str] | None = None
    label_column: str | None = None
    separator: str | None = None
    none_applies: bool = False
    novelty_views: list[str] = []
    student: dict[str, Any] | None = None
    novelty_references: NonNegativeInt = 0
    exact_neighbours: bool = False
    saved: str | None = None
    estimate: dict[str, Any] | None = None
    least_sure_confidence: bool = False
    files: dict[str, str] = {}
    origin: dict[str, Any] = {}

    @property
    def can_abstain(self) -> bool:
        """Whether its novelty says anything."""
        return bool(self.novelty_views or self.novelty_references)

    @property
    def rule(self) -> DecisionRule:
        """How it turns probabilities into answers."""
        return DecisionRule(list(self.classes), bool(self.separator), self.none_applies, self.least_sure_confidence)

    def to_model(self) -> Model:
        """Its members, or an error that names a plugin which is not loaded."""
        params = dict(self.params)
        if listed := params.get("members"):  # each also names its encoder, for readers
            params["members"] = [{key: each[key] for key in ("model", "weight", "params")} for each in listed]
        return Model.parse(self.model, params)

    def sealed(self) -> str:
        """The file's text, with a digest of all the rest."""
        content = self.model_dump(mode="json") | {"format": FORMAT}
        return json.dumps(content | {"digest": _seal(content)}, indent=2, ensure_ascii=False) + "\n"


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the classifier in `folder`."""
    if not folder.exists():
        sweep(folder.resolve().parent)  # a killed save may have left it aside
    try:
        stored = upgrade_manifest(_read_json(folder), folder, _read_json)
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged ({error!r}). {REMEDY}") from error
    return validated(Manifest, stored, folder / MANIFEST)


def file_marks(path: Path) -> list[str]:
    """Digests that tell a training file again after it was moved, or after it was edited, and give nothing away."""
    return [path_digest(path), digest(str(path.resolve()))]


def is_part(path: Path) -> bool:
    """Whether a file or folder belongs to a classifier beside it. It goes by names, as the manifest may be damaged."""
    has_name = _PARTS.fullmatch(path.name) or EARLIER_PARTS.fullmatch(path.name)
    return bool(has_name) and path.with_name(MANIFEST).exists()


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
    of_student = _student_files(real)
    for child in sorted(real.glob("*")):
        _check_replaceable(child, folder, of_student)
    check_output(folder, folder=True)


def _student_files(folder: Path) -> dict[Path, str]:
    """Each file with its digest. Names will not do here: a user may keep a Dockerfile beside any classifier."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        return {folder / name: checksum for name, checksum in stored["files"].items()} if stored["student"] else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _check_replaceable(path: Path, folder: Path, of_student: dict[Path, str]) -> None:
    name = str(path.relative_to(folder.resolve()))
    if path in of_student:
        if name not in _NEVER_EDITED and path_digest(path) != of_student[path]:
            raise InputError(f"{folder / name} was edited, and would be lost. Move it, or name a new folder.")
    elif any(file.parent == path for file in of_student):
        for child in sorted(path.glob("*")):
            _check_replaceable(child, folder, of_student)
    elif path.name not in _LITTER and not is_part(path):
        raise InputError(
            f"{folder} holds {name!r}, which is no part of a classifier and would be lost. "
            "Move it, or name a new folder."
        )


def _read_json(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        problem = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"{folder} {problem}, so it is not a classifier. Name one that `fit`, `final --save` or `distill` wrote."
        )
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). {REMEDY}") from error
    check_format(stored, FORMAT, path)
    if ("digest" in stored or must_be_sealed(stored["format"])) and stored.pop("digest", None) != _seal(stored):
        raise InputError(f"{path} is damaged or was edited. {REMEDY}")
    return stored


def _seal(content: dict[str, Any]) -> str:
    return digest(json.dumps(content))  # as text, since the order of the classes matters
