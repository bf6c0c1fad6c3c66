"""A DataFrame that is searched on is kept in the workdir, where the search's configs find it after any move."""

from pathlib import Path
from typing import Any

from graphs.data.writing import write_table
from graphs.support import InputError
from graphs.support.access import PRIVATE, deny
from tuner.experiment.dataset import Dataset
from tuner.store.journal import Journal

__all__ = ["keep_frame"]


def keep_frame(frame: Any, folder: Path, dataset: Dataset) -> Dataset:
    """Write it for the search in `folder`, or refuse it if that search began with other data."""
    corpus = dataset.load(frame)
    path = folder / "configs" / f"{folder.name}.parquet"
    kept = dataset.model_copy(update={"source": str(path)})
    deny(PRIVATE)  # nothing tells who may read its texts
    if not Journal(folder).read():
        cells = frame.astype(object).where(frame.notna(), None)
        write_table(path, [str(column) for column in frame.columns], cells.itertuples(index=False, name=None))
    elif not path.exists() or kept.load().fingerprint != corpus.fingerprint:
        raise InputError(f"The search {folder.name!r} began with other data than this DataFrame. Give another name.")
    return kept
