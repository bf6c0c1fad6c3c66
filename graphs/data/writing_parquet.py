"""Writing Parquet in constant memory. A column's type must fit its last row too, so the rows wait on disk."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, TextIO

from graphs.data.reading.cells import as_written, mend_surrogates
from graphs.data.reading.grids import Row
from graphs.support import InputError

__all__ = ["write_parquet"]

_GROUP_ROWS = 16_384

Group = list[Sequence[Any]]  # the cells of each column


def write_parquet(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Each column gets the type that holds all its cells. Without one, as for numbers among words, it is text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with tempfile.TemporaryFile(dir=Path(file.name).parent) as spool:  # it has no name, so nobody else can write it
        types = [pa.null()] * len(columns)
        waiting = iter(rows)
        while batch := list(islice(waiting, _GROUP_ROWS)):
            group: Group = list(zip(*batch, strict=True))
            types = [_widened(kind, cells) for kind, cells in zip(types, group, strict=True)]
            pickle.dump(group, spool)
        for group in _groups(spool):  # a float, for one, does not hold every integer
            types = [kind if _holds(kind, cells) else None for kind, cells in zip(types, group, strict=True)]
        schema = pa.schema(zip(columns, [_array(kind, ()).type for kind in types], strict=True))
        try:
            with pq.ParquetWriter(file.buffer, schema) as writer:
                for group in _groups(spool):
                    writer.write_table(pa.table(list(map(_array, types, group)), schema=schema))
        except pa.ArrowException as error:
            raise InputError(f"Parquet cannot hold these columns ({error}). Write JSON Lines.") from None


def _groups(spool: IO[bytes]) -> Iterator[Group]:
    end = spool.seek(0, os.SEEK_END)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _widened(kind: Any, cells: Sequence[Any]) -> Any:
    """The type that also holds these cells. None stands for a mixed column, which is written as text."""
    import pyarrow as pa

    if kind is None:
        return None
    try:
        schemas = [pa.schema([("cells", each)]) for each in (kind, pa.array(cells).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def _holds(kind: Any, cells: Sequence[Any]) -> bool:
    import pyarrow as pa

    try:
        pa.array(cells, kind)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return False
    return True


def _array(kind: Any, cells: Sequence[Any]) -> Any:
    import pyarrow as pa

    if kind is None:
        return pa.array([None if cell is None else mend_surrogates(as_written(cell)) for cell in cells], pa.string())
    return pa.array(cells, kind)
