"""The artifact cache. Each stage is stored apart, under a digest of everything that shapes it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from filelock import FileLock

from graphs.support import atomic_path, cache_folder, digest, path_digest, say, write_text
from graphs.views.eviction import evict, mark_used

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["cached", "cached_table", "is_stored", "load_table", "save_table", "stage_key"]

# Raise this whenever a stage would compute something else from the same inputs.
CACHE_FORMAT = 1


def stage_key(stage: str, *inputs: Any) -> str:
    """Name a stage's result after its inputs."""
    return f"{stage}-{digest(CACHE_FORMAT, *inputs)}"


def cached[T](key: str, build: Callable[[], T], save: Callable[[T, Path], None], load: Callable[[Path], T]) -> T:
    """Load a stage, or build and store it. `save` and `load` get a path to which they add suffixes."""
    stem = _stem(key)
    stem.parent.mkdir(parents=True, exist_ok=True)
    checksums = stem.with_suffix(".json")
    # A second process waits for the first rather than building the same thing.
    with FileLock(stem.with_suffix(".lock")):
        try:
            if checksums.exists() and checksums.read_text() != _checksums(stem):
                raise ValueError("a file has changed")
            mark_used(checksums)
            return load(stem)
        except FileNotFoundError:
            pass
        except (BadZipFile, EOFError, KeyError, OSError, ValueError):
            say(f"The cached {key} is damaged; building it again.")
        save(build(), stem)
        write_text(checksums, _checksums(stem))
        evict(checksums)
        return load(stem)


def is_stored(key: str) -> bool:
    """Whether the cache seems to hold a stage."""
    return _stem(key).with_suffix(".json").exists()


def _stem(key: str) -> Path:
    return cache_folder() / f"artifacts-v{CACHE_FORMAT}" / key


def _checksums(stem: Path) -> str:
    """The formats' own checksums leave out their headers, where one wrong bit can empty a table."""
    files = (stem.with_suffix(suffix) for suffix in (".npz", ".parquet"))
    return json.dumps({path.suffix: path_digest(path) for path in files if path.exists()})


def cached_table(key: str, build: Callable[[], "pa.Table"]) -> "pa.Table":
    """A stage that is one table."""
    return cached(key, build, save_table, load_table)


def save_table(table: "pa.Table", stem: Path) -> None:
    """Write `stem`.parquet, with checksums."""
    import pyarrow.parquet as pq

    with atomic_path(stem.with_suffix(".parquet")) as scratch:
        pq.write_table(table, scratch, write_page_checksum=True)


def load_table(stem: Path) -> "pa.Table":
    """Read `stem`.parquet and verify its checksums."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(stem.with_suffix(".parquet"), page_checksum_verification=True) as file:
        return file.read()
