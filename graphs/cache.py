"""The artifact cache. Each stage is stored apart, under a digest of everything that shapes it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from zipfile import BadZipFile

from filelock import FileLock

from graphs.locations import cache_folder
from graphs.progress import say
from graphs.storage import atomic_path, digest

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["cached", "cached_table", "read_table", "stage_key", "write_table"]

# Raise this whenever a stage would compute something else from the same inputs.
CACHE_FORMAT = 1

T = TypeVar("T")


def stage_key(stage: str, *inputs: Any) -> str:
    """Name a stage's result after its inputs."""
    return f"{stage}-{digest(CACHE_FORMAT, *inputs)}"


def cached(key: str, build: Callable[[], T], save: Callable[[T, Path], None], load: Callable[[Path], T]) -> T:
    """Load a stage, or build and store it. `save` and `load` get a path to which they add suffixes."""
    stem = cache_folder() / f"artifacts-v{CACHE_FORMAT}" / key
    stem.parent.mkdir(parents=True, exist_ok=True)
    # A second process waits for the first rather than building the same thing.
    with FileLock(stem.with_suffix(".lock")):
        try:
            return load(stem)
        except FileNotFoundError:
            pass
        except (BadZipFile, EOFError, KeyError, OSError, ValueError) as error:
            say(f"The cached {key} is damaged ({type(error).__name__}); building it again.")
        save(build(), stem)
        return load(stem)


def cached_table(key: str, build: Callable[[], "pa.Table"]) -> "pa.Table":
    """A stage that is one table."""
    return cached(key, build, write_table, read_table)


def write_table(table: "pa.Table", stem: Path) -> None:
    """Write `stem`.parquet, with checksums."""
    import pyarrow.parquet as pq

    with atomic_path(stem.with_suffix(".parquet")) as scratch:
        pq.write_table(table, scratch, write_page_checksum=True)


def read_table(stem: Path) -> "pa.Table":
    """Read `stem`.parquet and verify its checksums."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(stem.with_suffix(".parquet"), page_checksum_verification=True) as file:
        return file.read()
