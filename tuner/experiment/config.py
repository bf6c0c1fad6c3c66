"""A config: everything needed to train one model on one dataset again, as YAML."""

from pathlib import Path
from typing import Any

from pydantic import Field

from graphs.data.datasets import is_built_in
from graphs.support import InputError, check_format, find_user_file, validated
from graphs.support.yaml_files import dump_yaml, read_yaml
from model.members import Model
from tuner.experiment.dataset import Dataset, Stored
from tuner.experiment.protocol import Protocol
from tuner.migrations import upgrade_config
from tuner.version import FORMAT

__all__ = ["Config", "Origin"]


class Origin(Stored):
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


class Config(Stored):
    """A dataset, a protocol, a family or a blend, and all of its parameters.

    An exported one lists every parameter, so that a later change of defaults does not touch it. One that is written
    by hand needs only `format`, `dataset: {source: ...}` and `model`.
    """

    format: int = FORMAT
    dataset: Dataset
    protocol: Protocol = Field(default_factory=Protocol)
    model: str
    params: dict[str, Any] = {}
    origin: Origin | None = None

    @classmethod
    def read(cls, path: Path) -> "Config":
        """Read and check a config. Files that are not where it says are looked for beside it."""
        stored = read_yaml(path)
        check_format(stored, FORMAT, path)
        config = validated(cls, upgrade_config(stored), path)
        try:
            model = config.to_model()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

        def near(typed: str) -> str:
            beside = (path.parent / typed, path.parent / Path(typed).name)
            return typed if find_user_file(typed) else next((str(at) for at in beside if at.exists()), typed)

        data = config.dataset
        moved = {"unlabelled": list(map(near, data.unlabelled)), "labels": list(map(near, data.labels))}
        dataset = data if is_built_in(data.source) else data.model_copy(update={"source": near(data.source), **moved})
        return config.model_copy(update={"dataset": dataset, "params": model.with_files(near).params})

    def to_model(self) -> Model:
        """What it trains, checked."""
        return Model.parse(self.model, self.params)

    def to_yaml(self) -> str:
        """The text that `read` reads."""
        return dump_yaml(self.model_dump(mode="json"))
