"""A view is one way of seeing a corpus. It never sees a label. docs/contributing.md shows how to write one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.sparse import csr_array, issparse

from graphs.algebra.vectors import Vectors
from graphs.resources.layers import Layer
from graphs.resources.pretrained import model_identity
from graphs.support import InputError, atomic_path, digest, path_digest, say, user_file
from graphs.views.cache import load_table, save_table, stage_key

__all__ = ["FILE", "NONE", "WORDNET", "Need", "NewTexts", "Parameters", "Reader", "Texts", "View"]

NONE, WORDNET = "none", "wordnet"  # values of parameters that otherwise name a file
FILE = "file"  # `Annotated[str, FILE]` marks a parameter that may name a file or a folder
Need = tuple[str, dict[str, Any]]  # an outside resource, and the change of parameters that does without it
_CSR_PARTS = ("data", "indices", "indptr", "shape")
_NOT_ARRAYS = ("params", "source", "key", "terms")


class Parameters(BaseModel):
    """Each field is a parameter: a number, string or boolean with a default.

    A config has one namespace for those of its family and of its views. Declare one that names a file as
    `Annotated[str, FILE]`: the file's content then counts in the cache's key, and the file travels to a cluster.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def file_parameters(cls) -> set[str]:
        """The names of those that are marked with `FILE`."""
        return {name for name, field in cls.model_fields.items() if FILE in field.metadata}

    def files(self) -> dict[str, str]:
        """Those of them that are set, as they were typed. A model's name on the hub is among them."""
        typed = self.model_dump(include=self.file_parameters())
        return {name: value for name, value in typed.items() if value not in (None, NONE, WORDNET)}


class Texts:
    """What views are built from. `class_names` has an empty string for a class without a name.

    Unless `whole`, an encoder drops each text's emoji, and all beyond its window. A record that began so goes on so.
    """

    def __init__(self, texts: Sequence[str], class_names: Sequence[str] = (), whole: bool = True) -> None:
        self.whole = whole
        self.texts = texts
        self.class_names = class_names
        self.digest = digest(texts)
        # Reading a large vector file or model folder once per config would be slow.
        self.model_identity = cache(model_identity)
        self.file_digest = cache(lambda typed, what: path_digest(user_file(typed, what)))


@dataclass(frozen=True)
class NewTexts:
    """Texts that came after a view was built, as it sees them. They look at the corpus, and change nothing in it.

    Attributes:
        known: Whether each holds anything that the view knows.
        vectors: Comparable with the view's `row_vectors`. [texts, d]
        pooling: In a graph, each text's weights on the nodes. [texts, nodes]
        neighbours: In a vector view, a function that finds each text's nearest rows of the corpus.
    """

    texts: Sequence[str]
    known: NDArray[np.bool_]
    vectors: Vectors
    pooling: Any = None
    neighbours: Any = None


Reader = Callable[[Sequence[str]], NewTexts]


class View[P: Parameters](ABC):
    """It builds itself from a corpus, reads new texts, and saves and loads itself.

    What `build` learns goes into public attributes: NumPy arrays, sparse matrices, and the strings `terms`. Those are
    all that is cached, shared with workers and saved in a classifier, where `graphs.views.hiding` hides its words.
    To load a model once in each process, use a `functools.cached_property` whose name starts with an underscore.

    A family that lists the view's name in its `views` finds it in `task.artifacts.views`. Unless that family has a
    `predictor`, the view needs `with_rows` as well as `build` and `reader`.

        Attributes:
            parameters: The class of its `params`.
            revision: Part of its key. By default it follows the file of a plugin.
            derives_from: The name of another of the config's views, which it then has as `source`.
            training_only: Whether it has no `reader`, so that no classifier keeps it.
            knows_any_text: Whether it makes something of any text at all, so that its `known` says little.
            tells_novelty: Whether its vectors follow the topic. Others tell novel texts only where no view does.
    """

    name: ClassVar[str]
    parameters: ClassVar[type[Parameters]] = Parameters
    revision = ""
    derives_from: ClassVar[str | None] = None
    training_only = False
    knows_any_text = False
    tells_novelty = True
    source: Any = None

    def __init__(self, params: P) -> None:
        self.params = params
        self.key = ""
        self.terms: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_") and name != "source"}

    @abstractmethod
    def build(self, corpus: Texts) -> None:
        """Learn the view's arrays."""

    def reader(self, exact: bool = True) -> Reader:
        """What reads new texts, from any thread. Unless `exact`, neighbours in a large corpus may be approximate."""
        raise NotImplementedError(f"the view {self.name!r} needs a `reader`, or `training_only = True`")

    def cache_key(self, corpus: Texts) -> str | None:
        """A name for what `build` would make, or None if this corpus gives it nothing to build."""
        files = [corpus.file_digest(typed, name) for name, typed in self.params.files().items()]
        others = self.params.model_dump(exclude=set(self.params.files()))
        return stage_key(self.name, corpus.digest, others, files, self.revision, self.source and self.source.key)

    def needs(self) -> list[Need]:
        """The outside resources that building it takes."""
        return []

    def layers(self) -> list[tuple[str, str, Layer]]:
        """The inner layers that it reads, each with its encoder and prompt, so that other views' passes keep them."""
        return []

    def is_possible(self) -> bool:
        """Whether its resources allow it, which decides if `fit` and a search try it unasked."""
        return True

    def check_files(self) -> None:  # noqa: B027  An optional hook.
        """Refuse a bad file of the user's, before any slow work."""

    @classmethod
    def title(cls, params: Mapping[str, Any]) -> str:
        """What tables call it in a config with these parameters."""
        return cls.name

    def describe(self) -> dict[str, Any]:
        """What `prepare` shows of it."""
        return {"key": self.key, "megabytes": round(self.nbytes / 2**20, 1)}

    def row_vectors(self, rows: NDArray[np.int64]) -> Vectors:
        """A unit vector for each of these rows, for telling novel texts. Without any, they have no dimensions."""
        return np.empty((len(rows), 0), np.float32)

    def can_read(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """False for a text of which it would make only noise, such as one in a script that it has never seen."""
        return np.ones(len(texts), bool)

    def knows_language(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """False for a text in a language that it has not learnt. That is less sure, so it only makes a text novel."""
        return np.ones(len(texts), bool)

    def uncentred(self, vectors: Vectors) -> Vectors:
        """Its unit vectors as they were before any mean was taken off."""
        return vectors

    def for_classifier(self, texts: int) -> Self:
        """With no more than predicting needs."""
        return self

    def with_rows(self, new: NewTexts) -> Self:
        """A copy with a further row for each new text."""
        raise NotImplementedError(f"the view {self.name!r} needs `with_rows`, or its family needs a `predictor`")

    @property
    def nbytes(self) -> int:
        """The size of the arrays."""
        return sum(array.nbytes for array in self.arrays().values())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All arrays by name, with sparse matrices taken apart."""
        arrays: dict[str, NDArray[Any]] = {}
        for name, value in self.__getstate__().items():
            if issparse(value):
                arrays |= {f"{name}.{part}": np.asarray(getattr(value.tocsr(), part)) for part in _CSR_PARTS}
            elif isinstance(value, np.ndarray) and value.dtype != object:
                arrays[name] = value
            elif value is not None and name not in _NOT_ARRAYS:
                raise InputError(
                    f"The view {self.name!r} cannot save its {name}, a {type(value).__name__}. Keep what it learns in "
                    "NumPy arrays of numbers or strings, in sparse matrices, or in the list `terms`."
                )
        return arrays

    def save(self, stem: Path) -> None:
        """Write `stem`.parquet and `stem`.npz."""
        import pyarrow as pa

        arrays = self.arrays()
        save_table(pa.table({"term": pa.array(self.terms, pa.string())}, metadata={"key": self.key}), stem)
        with atomic_path(stem.with_suffix(".npz")) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)

    def load(self, stem: Path) -> Self:
        """A copy with what `save` wrote. Both formats carry checksums, so damage raises."""
        with stem.with_suffix(".npz").open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        for name in [name.removesuffix(".shape") for name in arrays if name.endswith(".shape")]:
            data, indices, indptr, shape = (arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
            arrays[name] = csr_array((data, indices.astype(np.int32), indptr.astype(np.int32)), tuple(shape))
        table = load_table(stem)
        return self.replaced(key=table.schema.metadata[b"key"].decode(), terms=table["term"].to_pylist(), **arrays)

    def export(self, folder: Path) -> dict[str, Any]:
        """Write it into a classifier's folder. Returns what `restore` needs to know, as JSON values."""
        self.save(folder / "views" / self.key)
        return {"path": f"views/{self.key}", "revision": self.revision}

    def bundle(self, folder: Path) -> None:  # noqa: B027  An optional hook.
        """Add the encoders that it needs from outside to a classifier's folder."""

    def restore(self, folder: Path, entry: Mapping[str, Any]) -> Self:
        """Read it from a classifier's folder, and make sure that what it needs from outside is there."""
        if entry["revision"] != self.revision:
            say(f"The view {self.name!r} has changed since this was saved, so its answers may too.")
        return self.load(folder / entry["path"])

    def replaced(self, **attributes: Any) -> Self:
        """A copy with these attributes, which shares all other arrays."""
        changed = copy(self)
        vars(changed).update(attributes)
        return changed
