"""Searching from a notebook. docs/predicting.md has examples."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from graphs.errors import InputError
from graphs.reading import corpus_from_frame, write_table
from graphs.resources import ENGLISH_RESOURCES
from tuner.classifying.delivery import Delivery
from tuner.config import Config, Dataset
from tuner.errors import validated
from tuner.evaluating.final import execute_final, plan_final
from tuner.evaluating.plan import FINAL_SEEDS
from tuner.journal import Journal
from tuner.protocol import Protocol
from tuner.runtime.compute import Compute
from tuner.searching.plan import plan_search
from tuner.searching.run import execute_search
from tuner.searching.space import load_space
from tuner.workspace import Workspace, check_name

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["SearchResult", "run_search"]

StrPath = str | os.PathLike[str]
_FRAME_NAME = "dataframe"


class SearchResult:
    """A search that has ended. `run_search` makes one.

    Attributes:
        summary: The JSON of `shorttune search`.
        winner: The family of the best config.
        config: That config's file, for `shorttune final --config`.
    """

    def __init__(self, summary: dict[str, Any], workspace: Workspace, compute: Compute, offline: bool) -> None:
        self.summary = summary
        self.winner: str = summary["winner"]
        self.config = Path(summary["best"][self.winner]["config"])
        self._workspace, self._compute, self._offline = workspace, compute, offline

    def __repr__(self) -> str:
        score = self.summary["best"][self.winner]["validation"]["mean"]
        return f"<SearchResult {self.winner}, validation {self.summary['metric']} {score:.3f}, {self.config}>"

    def final(self, *, save: StrPath | None = None, seeds: int = FINAL_SEEDS) -> dict[str, Any]:
        """`shorttune final` on the winner. Returns its JSON, and saves a classifier if `save` names a folder."""
        plan = plan_final(Config.read(self.config), seeds=seeds, offline=self._offline)
        delivery = Delivery(plan, self._workspace, save=None if save is None else Path(save).expanduser())
        summary = execute_final(plan, self._workspace, self._compute).summary()
        assert summary is not None
        delivery.deliver(self._compute)
        return summary


def run_search(
    dataset: "StrPath | DataFrame",
    *,
    name: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    models: Sequence[str] = (),
    space: StrPath = "default",
    params: Mapping[str, Any] | None = None,
    english_resources: bool = True,
    trials: int | None = None,
    time_budget: float | None = None,
    seeds: int = 10,
    metric: Literal["accuracy", "macro_f1", "log_loss"] = "accuracy",
    offline: bool = False,
    workdir: StrPath = "runs",
    address: str | None = None,
) -> SearchResult:
    """`shorttune search` on a file, a built-in dataset or a DataFrame. Called again, it resumes or extends.

    Arguments mean what the flags of the same names do. `params` fixes parameters, such as `encoder`, as
    --set does, and `time_budget` is in seconds. Bad input raises a ValueError.
    """
    families = [models] if isinstance(models, str) else models
    spaces = load_space(os.fspath(space), [family.lower() for family in families], params)
    if not english_resources:
        spaces = [replace(each, left_out=ENGLISH_RESOURCES) for each in spaces]
    protocol = validated(Protocol, {"seeds": seeds, "metric": metric})
    if time_budget is not None and not time_budget > 0:
        raise InputError(f"time_budget cannot be {time_budget!r}: it should be a positive number of seconds.")
    workspace, compute = Workspace(Path(workdir).expanduser()), Compute(address=address)
    _ = workspace.mlflow_uri  # refuses a bad one now
    if isinstance(dataset, str | os.PathLike):
        source = Dataset(source=os.fspath(dataset), text_column=text_column, label_column=label_column)
    else:
        name = check_name(name or _FRAME_NAME)
        source = _keep_frame(dataset, workspace.workdir / name, text_column, label_column)
    corpus = source.load(offline=offline)
    plan = plan_search(source, corpus, spaces, protocol, name=name, trials=trials, seconds=time_budget, offline=offline)
    search = execute_search(plan, workspace, compute)
    search.leaders()  # raises if no trial is complete
    return SearchResult(search.summary(), workspace, compute, offline)


def _keep_frame(frame: Any, folder: Path, text_column: str | None, label_column: str | None) -> Dataset:
    """Store the table beside the search's configs, where they find it even after the workdir has moved."""
    if not hasattr(frame, "itertuples"):
        raise InputError(f"The dataset should be a path or a pandas DataFrame, not a {type(frame).__name__}.")
    corpus = corpus_from_frame(frame, name=folder.name, text_column=text_column, label_column=label_column)
    path = folder / "configs" / f"{folder.name}.parquet"
    dataset = Dataset(source=str(path), text_column=text_column, label_column=label_column)
    if not Journal(folder).read():
        cells = frame.astype(object).where(frame.notna(), None)
        write_table(path, [str(column) for column in frame.columns], cells.itertuples(index=False, name=None))
    elif not path.exists() or dataset.load().fingerprint != corpus.fingerprint:
        raise InputError(f"The search {folder.name!r} began with other data than this DataFrame. Give another name.")
    return dataset
