"""A config: everything needed to train one model on one dataset again, as YAML."""

import operator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from graphs.data.corpus import Corpus
from graphs.data.datasets import is_built_in, load_dataset
from graphs.data.reading.hints import Hints
from graphs.support import InputError, check_format, find_user_file, validated
from graphs.support.yaml_files import dump_yaml, read_yaml
from graphs.views.options import NONE, WORDNET
from tuner.experiment.members import BLEND, Member, members_of
from tuner.experiment.protocol import Protocol
from tuner.version import FORMAT

__all__ = ["FILE_PARAMETERS", "READING", "Config", "Dataset", "Origin"]

FILE_PARAMETERS = ("encoder", "word_vectors", "entities", "context_model")  # these may name a file or folder
READING = ("text_column", "label_column", "header", "sheet", "encoding", "unlabelled_values")


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Dataset(_Stored):
    """How to load a corpus, with paths as the user typed them, and the fingerprint that it must have."""

    source: str
    text_column: str | None = None
    label_column: str | None = None
    unlabelled: list[str] = Field(default_factory=list)
    fingerprint: str | None = None
    class_names: dict[str, str] = Field(default_factory=dict, exclude_if=operator.not_)
    header: bool = Field(default=True, exclude_if=bool)
    sheet: str | None = Field(default=None, exclude_if=operator.not_)
    encoding: str | None = Field(default=None, exclude_if=operator.not_)
    unlabelled_values: list[str] = Field(default_factory=list, exclude_if=operator.not_)

    @property
    def hints(self) -> Hints:
        """How its files are read."""
        return Hints(**{name: getattr(self, name) for name in READING})

    def load(self, *, offline: bool = False) -> Corpus:
        """Read the corpus, and refuse it if it has changed."""
        corpus = load_dataset(self.source, self.hints, unlabelled=self.unlabelled, offline=offline)
        if self.fingerprint not in (None, corpus.fingerprint):
            raise InputError(
                f"{self.source} is not the data that this config was tuned on (fingerprint {corpus.fingerprint}, "
                f"not {self.fingerprint}), so its test texts may have been tuning texts. Restore it, search "
                "again, or name it with --dataset to use it all the same."
            )
        return corpus

    def files(self) -> list[Path]:
        """The user's files behind the corpus."""
        typed = self.unlabelled if is_built_in(self.source) else [self.source, *self.unlabelled]
        return [path for path in map(find_user_file, filter(None, typed)) if path]


class Origin(_Stored):
    """The trial that a config comes from.

    Attributes:
        default: The parameters in which the search's default config differs from this one.
        validation: Its scores on the search seeds, which are optimistic because they chose it.
    """

    search: str
    search_id: str
    trial: int
    default: dict[str, Any]
    validation: dict[str, Any]
    artifacts: str
    versions: dict[str, str]


class Config(_Stored):
    """A dataset, a protocol, a family or a blend, and all of its parameters."""

    format: int = FORMAT
    dataset: Dataset
    protocol: Protocol = Field(default_factory=Protocol)
    model: str
    params: dict[str, Any] = Field(default_factory=dict)
    origin: Origin | None = None

    @classmethod
    def read(cls, path: Path) -> "Config":
        """Read and check a config. Files that are not where it says are looked for beside it."""
        stored = read_yaml(path)
        check_format(stored, FORMAT, path)
        config = validated(cls, stored, path)
        try:
            config.members()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

        def near(typed: str) -> str:
            beside = (path.parent / typed, path.parent / Path(typed).name)
            return typed if find_user_file(typed) else next((str(at) for at in beside if at.exists()), typed)

        source = config.dataset.source
        moved = {"source": source if is_built_in(source) else near(source)}
        dataset = config.dataset.model_copy(update=moved | {"unlabelled": list(map(near, config.dataset.unlabelled))})
        blend = config.model == BLEND
        for params in [part.get("params", {}) for part in config.params["members"]] if blend else [config.params]:
            params |= {
                name: near(params[name]) for name in FILE_PARAMETERS if params.get(name) not in (None, NONE, WORDNET)
            }
        return config.model_copy(update={"dataset": dataset})

    def members(self) -> list[Member]:
        """What it trains, checked."""
        return members_of(self.model, self.params)

    def to_yaml(self) -> str:
        """The text that `read` reads."""
        return dump_yaml(self.model_dump(mode="json"))
