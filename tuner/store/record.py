"""What all commands that keep a record share: a journal with a header, and a result per config and seed."""

import time
import uuid
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from graphs.support import InputError, atomic_path, check_format, digest, path_digest, validated
from tuner.experiment.provenance import versions
from tuner.migrations import upgrade_header
from tuner.store.journal import Journal
from tuner.version import FORMAT

__all__ = ["Header", "Predictions", "Record", "Result"]

Result = dict[str, Any]  # one seed's scores and costs, as JSON values
_none: Callable[[], Any] = partial(np.empty, 0, np.int64)


class Header(BaseModel):
    """What is fixed when a record begins. `artifacts` is the fingerprint of its views.

    It keeps the `commits` of its models from the hub, by name, even if those are updated.
    """

    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    started: float = Field(default_factory=time.time)
    corpus: str
    artifacts: str
    whole_texts: bool = True
    versions: dict[str, str] = Field(default_factory=versions)
    notices: list[str] = []
    commits: dict[str, str] = {}


@dataclass(frozen=True)
class Predictions:
    """One config's answers on one seed.

    Attributes:
        rows: The test texts, with their true `labels` and `predicted` classes. Empty in a search.
        validation: Cross-fitted probabilities for the texts of `validation_labels`. Empty for a baseline.
    """

    rows: NDArray[np.int64] = field(default_factory=_none)
    labels: NDArray[np.int64] = field(default_factory=_none)
    predicted: NDArray[np.int64] = field(default_factory=_none)
    validation: NDArray[Any] = field(default_factory=lambda: np.empty((0, 0), np.float32))
    validation_labels: NDArray[np.int64] = field(default_factory=_none)


class Record[H: Header](ABC):
    """Anyone may read it, and each call sees the journal's latest state. Only its driver may add to it.

    Subclasses lay the journal's lines out: a search's are Optuna's.
    """

    _header_kind: type[H]
    _predictions_kind: ClassVar[type[Predictions]] = Predictions
    _arrays_folder: ClassVar[str] = ""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        self.journal = Journal(folder)

    @property
    def begun(self) -> bool:
        """Whether the journal holds a header."""
        return self.stored_header() is not None

    @cached_property
    def header(self) -> H:
        """The header, or an error if there is none or it is from a later release."""
        stored = self.stored_header()
        if stored is None:
            raise InputError(f"{self.folder} has not begun yet. Run its command again.")
        check_format(stored, FORMAT, self.folder)
        return validated(self._header_kind, upgrade_header(stored), self.journal.path)

    def add(self, name: str, result: Result, predictions: Predictions) -> None:
        """Record one seed of the config `name`. Its predictions are on disk before the journal names it."""
        with atomic_path(self._arrays_path(name, result["seed"])) as scratch:
            np.savez_compressed(scratch, allow_pickle=False, **vars(predictions))
            checksum = path_digest(scratch)
        self._append(name, result | {"arrays": checksum})

    def predictions(self, name: str) -> list[Predictions]:
        """The predictions behind `results(name)`."""
        seeds = []
        for result in self.results(name):
            predictions = self._read(name, result)
            if predictions is None:
                path = self._arrays_path(name, result["seed"])
                raise InputError(f"{path} is missing or damaged. Repeat the command that wrote it.")
            seeds.append(predictions)
        return seeds

    @abstractmethod
    def begin(self, header: H) -> None:
        """Write the header."""

    @abstractmethod
    def results(self, name: str) -> list[Result]:
        """A config's results so far, by seed."""

    @abstractmethod
    def stored_header(self) -> Any:
        """The header as JSON values, in the format in which it was written, or None."""

    @abstractmethod
    def _append(self, name: str, result: Result) -> None: ...

    def _read(self, name: str, result: Result) -> Predictions | None:
        path = self._arrays_path(name, result["seed"])
        try:
            if result.get("arrays") not in (None, path_digest(path)):
                return None
            with path.open("rb") as file:
                arrays = np.load(file, allow_pickle=False)
                kind = self._predictions_kind
                return kind(**{each.name: arrays[each.name] for each in fields(kind)})
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile, zlib.error):
            return None

    def _arrays_path(self, name: str, seed: int) -> Path:
        return self.folder / self._arrays_folder / f"{digest(name)}-{seed}.npz"
