"""Parquet files, with the class names that Hugging Face's `datasets` keeps in them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from graphs.data.reading.grids import Grid, Request, Row, refusing
from graphs.data.reading.labels import SPLIT_NAMES
from graphs.support import InputError
from graphs.support.streams import check_size

__all__ = ["parquet_parts", "read_parquet", "read_partitioned"]

_BATCH_ROWS = 4096


def read_parquet(stream: BinaryIO, request: Request) -> Grid:
    """Stream the rows of a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with refusing((pa.ArrowException, OSError, ValueError), request.source, "Parquet file"):
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    check_size(size, request.max_bytes, request.source)
    return _grid(file.schema_arrow, file.iter_batches(_BATCH_ROWS, use_threads=False), request)


def parquet_parts(folder: Path) -> list[Path]:
    """The files of a folder that is one table, as Spark and pandas partition it. Any other folder has none."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name[0] not in "._")
    parts = [path for path in files if path.suffix.lower() == ".parquet"]
    return parts if 2 * len(parts) >= len(files) else []


def read_partitioned(folder: Path, parts: list[Path], request: Request) -> Grid:
    """Stream the rows of all parts. A subfolder such as `label=billing` gives a column."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    below = [path.relative_to(folder) for path in parts]
    if len({re.split(r"[-_.]", path.parts[0])[0].lower() for path in below} & set(SPLIT_NAMES)) > 1:
        raise InputError(f"{folder} holds several splits, which would be mixed. Name one, such as {parts[-1]}.")
    check_size(sum(path.stat().st_size for path in parts), request.max_bytes, folder)
    keys = dict.fromkeys(name.partition("=")[0] for path in below for name in path.parts[:-1] if "=" in name)
    as_text = ds.partitioning(pa.schema([(key, pa.string()) for key in keys]), flavor="hive")  # or 007 would be 7
    with refusing((pa.ArrowException, OSError, ValueError), request.source, "folder of Parquet files"):
        dataset = ds.dataset(list(map(str, parts)), partitioning=as_text, partition_base_dir=str(folder))
    return _grid(dataset.schema, dataset.to_batches(batch_size=_BATCH_ROWS, use_threads=False), request)


def _grid(schema: Any, batches: Iterator[Any], request: Request) -> Grid:
    import pyarrow as pa

    errors = (pa.ArrowException, OSError, ValueError)

    def rows() -> Iterator[Row]:
        with refusing(errors, request.source, "Parquet file"):
            for batch in batches:
                yield from zip(*map(_cells, batch.columns), strict=True)

    with refusing(errors, request.source, "Parquet file"):
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    names = [_class_names(features.get(column)) for column in schema.names]
    return Grid(schema.names, rows(), class_names=dict(enumerate(names)))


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
