"""Parquet files, with the class names that Hugging Face's `datasets` keeps in them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from graphs.data.reading.grids import Grid, Request, Row, refusing
from graphs.support.streams import check_size

__all__ = ["read_parquet"]

_BATCH_ROWS = 4096


def read_parquet(stream: BinaryIO, request: Request) -> Grid:
    """Stream the rows of a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    errors = (pa.ArrowException, OSError, ValueError)
    with refusing(errors, request.source, "Parquet file"):
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    check_size(size, request.max_bytes, request.source)

    def rows() -> Iterator[Row]:
        with refusing(errors, request.source, "Parquet file"):
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from zip(*map(_cells, batch.columns), strict=True)

    features = described.get("info", {}).get("features") or {}
    columns = file.schema_arrow.names
    names = [_class_names(features.get(column)) for column in columns]
    return Grid(columns, rows(), class_names=dict(enumerate(names)))


def _cells(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # a date that Python's calendar lacks is shown as Arrow prints it
        if len(column) == 1:
            return [column.to_string().strip("[]\n ")]
        return _cells(column[: len(column) // 2]) + _cells(column[len(column) // 2 :])


def _class_names(feature: Any) -> Sequence[str]:
    if isinstance(feature, list):  # several labels to a text
        return _class_names(feature[0]) if feature else ()
    if not isinstance(feature, dict):
        return ()
    if feature.get("_type") == "ClassLabel":
        return feature.get("names") or ()
    return _class_names(feature.get("feature"))
