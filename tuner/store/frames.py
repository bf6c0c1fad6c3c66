"""A DataFrame that is searched on is kept in the workdir, where the search's configs find it after any move."""

from pathlib import Path
from typing import Any

from graphs.data.reading.corpora import corpus_from_frame
from graphs.data.writing import write_table
from graphs.support import InputError
from tuner.experiment.config import Dataset
from tuner.store.journal import Journal

__all__ = ["keep_frame"]


def keep_frame(frame: Any, folder: Path, dataset: Dataset) -> Path:
    """Write it for the search in `folder` and return the file, or refuse it if that search began with other data."""
    if not hasattr(frame, "itertuples"):
        raise InputError(f"The dataset should be a path or a pandas DataFrame, not a {type(frame).__name__}.")
    corpus = corpus_from_frame(frame, folder.name, dataset.hints)
    path = folder / "configs" / f"{folder.name}.parquet"
    dataset = dataset.model_copy(update={"source": str(path), "unlabelled": []})
    if not Journal(folder).read():
        cells = frame.astype(object).where(frame.notna(), None)
        write_table(path, [str(column) for column in frame.columns], cells.itertuples(index=False, name=None))
    elif not path.exists() or dataset.load().fingerprint != corpus.fingerprint:
        raise InputError(f"The search {folder.name!r} began with other data than this DataFrame. Give another name.")
    return path
