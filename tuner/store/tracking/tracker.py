"""Bring MLflow into line with a journal. Doing it twice, or after being killed halfway, is harmless."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from graphs.support import InputError, digest, say
from tuner.store.distillations import Distillation
from tuner.store.evaluations import Evaluation
from tuner.store.journal import JOURNAL, Journal
from tuner.store.record import Record
from tuner.store.searches import Search
from tuner.store.tracking.client import experiment_name, open_client, quietly
from tuner.store.tracking.runs import Run, distillation_runs, evaluation_runs, search_runs
from tuner.store.workspace import Workspace

__all__ = ["Tracker"]

_KEY = "shorttune.key"
_RECORD = "shorttune.record"
_CONTENT = "shorttune.content"


class _DeletedError(InputError):
    """Restoring an experiment would bring back other people's runs too, so that is left to its owner."""


class Tracker:
    """Writes the records of one workspace to its MLflow."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._served = workspace.mlflow_is_served
        self._known: dict[str, dict[str, tuple[str, str | None]]] = {}  # record -> key -> run id and content digest

    @cached_property
    def client(self) -> Any:
        """The `MlflowClient`."""
        with self._lock():
            return open_client(self._workspace)

    @quietly()
    def sync(self, folder: Path, running: bool) -> str | None:
        """Update the runs of the record in `folder`. Returns its top run's id, or None if it has not begun."""
        kinds: Any = {Evaluation: evaluation_runs, Distillation: distillation_runs, Search: search_runs}
        record = next((record for kind in kinds if (record := kind(folder)).begun), None)
        if record is None:
            return None
        parent, children = kinds[type(record)](record, running)
        experiment = experiment_name(self._workspace, record.header.corpus)
        _ = self.client  # opening it takes the lock too
        with self._lock():
            try:
                return self._write_all(self._experiment(experiment), parent, children)
            except BaseException:
                self._known.pop(parent.key, None)  # a run may exist whose creation was not confirmed
                raise

    def sync_all(self) -> None:
        """Update MLflow from every journal in the workdir that no driver is looking after."""
        workdir = self._workspace.workdir
        # Searches come first, so that finals can link to them.
        for path in [*sorted(workdir.glob(f"*/{JOURNAL}")), *sorted(workdir.glob(f"*/*/*/{JOURNAL}"))]:
            if not Journal(path.parent).has_driver():
                try:
                    self.sync(path.parent, running=False)
                except _DeletedError as error:
                    say(f"Left out {path.parent}: {error}")

    @quietly()
    def attach(self, record: Record[Any], name: str, text: str) -> str:
        """Attach a file to a record's top run, and return that run's id."""
        # A driver remembers which runs it has made, so a second writer would cause doubles.
        if not record.journal.has_driver():
            self.sync(record.folder, running=False)
        experiment = self.client.get_experiment_by_name(experiment_name(self._workspace, record.header.corpus))
        for run in self._find(experiment.experiment_id, _KEY, record.header.id) if experiment else ():
            self.client.log_text(run.info.run_id, text, name)
            return str(run.info.run_id)
        raise LookupError("it has no run for this record yet")

    def _write_all(self, experiment: str, parent: Run, children: Sequence[Run]) -> str:
        if parent.key not in self._known:
            known = self._known[parent.key] = {}
            for run in self._find(experiment, _RECORD, parent.key):
                known[run.data.tags[_KEY]] = run.info.run_id, run.data.tags.get(_CONTENT)
        links = {}
        if "search_id" in parent.tags:
            for search in self._find(experiment, _KEY, parent.tags["search_id"]):
                links["search_run_id"] = search.info.run_id
        parent_id = self._write(experiment, parent.key, parent, links)
        for child in children:
            self._write(experiment, parent.key, child, {"mlflow.parentRunId": parent_id})
        return parent_id

    def _write(self, experiment: str, record: str, run: Run, links: dict[str, str]) -> str:
        from mlflow.entities import Metric, Param, RunTag

        known = self._known[record]
        content = digest(vars(run), links)
        if run.key not in known:
            tags = {_KEY: run.key, _RECORD: record} | links
            created = self.client.create_run(experiment, int(1000 * run.started), tags, run.name)
            known[run.key] = created.info.run_id, None
        run_id, written = known[run.key]
        if written == content:
            return run_id
        # A metric that is logged again with the same timestamp is merged, not repeated.
        moment = int(1000 * run.ended)
        metrics = [
            Metric(name, value, moment if not isinstance(values, Sequence) else int(1000 * run.started), step)
            for name, values in run.metrics.items()
            for step, value in enumerate(values if isinstance(values, Sequence) else [values])
        ]
        params = [Param(name, str(value)) for name, value in run.params.items()]
        run_tags = [RunTag(name, str(value)) for name, value in {**run.tags, **links}.items()]
        self.client.log_batch(run_id, metrics, params, run_tags)
        if run.status == "RUNNING":
            self.client.update_run(run_id, status=run.status)
        else:
            self.client.set_terminated(run_id, run.status, moment)
        self.client.set_tag(run_id, _CONTENT, content)  # last: it says that all of the above arrived
        known[run.key] = run_id, content
        return run_id

    def _experiment(self, name: str) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            files = None if self._served else self._workspace.mlflow_files
            kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on runs, not on traces
            return str(self.client.create_experiment(name, artifact_location=files, tags=kind))
        if experiment.lifecycle_stage == "deleted":
            raise _DeletedError(f"The experiment {name!r} was deleted. Restore it, or name another with --experiment")
        return str(experiment.experiment_id)

    def _find(self, experiment: str, tag: str, value: str) -> Iterator[Any]:
        token = None
        while True:
            page = self.client.search_runs([experiment], f"tags.`{tag}` = '{value}'", page_token=token)
            yield from page
            token = page.token
            if not token:
                return

    def _lock(self) -> AbstractContextManager[Any]:
        return nullcontext() if self._served else FileLock(self._workspace.workdir / "mlflow.lock")
