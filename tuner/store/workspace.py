"""Where records are kept."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from graphs.support import InputError
from graphs.support.access import denied, limit_access, restrict
from graphs.support.scratch import sweep
from tuner.store.backup import Backup
from tuner.store.journal import JOURNAL, Journal

__all__ = ["Workspace", "check_name", "name_for", "sqlite_uri"]

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_RESERVED = re.compile(r"^mlflow[.-]", re.IGNORECASE)


def check_name(name: str) -> str:
    """Refuse a name that could not be a folder, or would need quoting in a shell."""
    if not _NAME.fullmatch(name) or _RESERVED.match(name):
        raise InputError(
            f"--name cannot be {name!r}. Use up to 100 letters, digits and '_.+-', starting with a letter or "
            "digit. Names that start with 'mlflow.' or 'mlflow-' are kept for MLflow's files."
        )
    return name


def name_for(dataset: str) -> str:
    """The default name of a dataset's search."""
    return _RESERVED.sub("mlflow_", re.sub(r"[^\w.+-]+", "-", dataset).strip(".+-"))[:100] or "dataset"


def sqlite_uri(path: Path) -> str:
    """A database file as SQLAlchemy names it."""
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


@dataclass(frozen=True)
class Workspace:
    """The workdir, and the places that follow its journals.

    Attributes:
        tracking_uri: MLflow's address; by default MLFLOW_TRACKING_URI, or a database in the workdir.
        storage: A folder or URI that keeps a copy of each journal.
        experiment: The name of MLflow's experiment; by default MLFLOW_EXPERIMENT_NAME, or the dataset's.
    """

    workdir: Path = Path("runs")
    tracking_uri: str | None = None
    storage: str | None = None
    experiment: str | None = None

    @property
    def mlflow_database(self) -> Path:
        """Where MLflow's record goes unless a URI is given."""
        return self.workdir.resolve() / "mlflow.db"

    @property
    def mlflow_uri(self) -> str:
        """Where MLflow's record goes."""
        chosen = self.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
        if chosen and not re.match(r"(https?|sqlite|postgresql|mysql|mssql)(\+\w+)?://|databricks", chosen):
            remedy = "Use http(s)://HOST:PORT or sqlite:///FILE."
            raise InputError(f"The tracking URI {chosen!r} is not a server or a database. {remedy}")
        return chosen or sqlite_uri(self.mlflow_database)

    @property
    def mlflow_is_served(self) -> bool:
        """Whether MLflow is someone's server, rather than a database that is opened here."""
        return self.mlflow_uri.startswith(("http", "databricks"))

    @property
    def mlflow_files(self) -> str:
        """Where a local MLflow keeps files. Left to itself, it would make `mlruns` in the current folder."""
        return (self.workdir.resolve() / "mlflow-artifacts").as_uri()

    def whole_address(self, location: str) -> str:
        """Expand an MLflow artifact location into a URL that works without a tracking URI."""
        proxied = re.fullmatch(r"mlflow-artifacts:/+(.*)", location)
        return f"{self.mlflow_uri.rstrip('/')}/api/2.0/mlflow-artifacts/artifacts/{proxied[1]}" if proxied else location

    def searches(self) -> list[str]:
        """The names of the searches in the workdir."""
        return sorted(path.parent.name for path in self.workdir.glob(f"*/{JOURNAL}"))

    def limit_access(self, names: Iterable[str], targets: Iterable[Path | None]) -> None:
        """Make new files no more readable than the records under these names."""
        journals = [journal for name in names for journal in (self.workdir / name).rglob(JOURNAL)]
        limit_access(journals, [self.workdir, *targets])

    @contextmanager
    def open(self, record: str) -> Iterator[Path]:
        """Become the only driver of the record at this path in the workdir, restoring it from `storage`."""
        journal = Journal(self.workdir / record)
        with journal.writing():
            for path in journal.folder, journal.path, self.mlflow_database:  # they may be older than the data's mode
                restrict(path, denied())
            sweep(self.workdir)
            sweep(journal.folder)
            if self.storage:
                Backup(self.storage, record, journal.folder).restore()
            yield journal.folder
