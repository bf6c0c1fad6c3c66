"""Keep an output from replacing what cannot be made again."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from graphs.support import InputError, check_output
from graphs.support.outputs import check_unedited
from tuner.classifying.manifest import is_part

__all__ = ["guard_outputs"]

JOURNAL = "journal.jsonl"  # not imported, as predicting loads nothing of the journal
_CONFIG = re.compile(rb"format: \d+\r?\ndataset:")


def guard_outputs(
    paths: Iterable[Path | None], inputs: Iterable[Path], workdir: Path = Path("runs"), *, configs: bool = False
) -> None:
    """Refuse paths that cannot be written, or hold an input, a record, an edit or, unless they take `configs`, one."""
    outputs = [path for path in paths if path]
    inputs = list(inputs)
    for place, path in enumerate(outputs):
        if path.resolve() in map(Path.resolve, outputs[:place]):
            raise InputError(f"Cannot write two outputs to {path}. Give each its own path.")
        check_output(path, inputs)
        if path.is_file() and (what := _kept_in(path.resolve(), workdir, configs)):
            raise InputError(f"Cannot write {path}: it is {what}, which would be lost. Choose another path.")
        check_unedited(path)


def _kept_in(path: Path, workdir: Path, configs: bool) -> str | None:
    is_nested = path.parent.name in ("configs", "predictions") and (path.parent.parent / JOURNAL).exists()
    is_arrays = path.suffix == ".npz" and path.with_name(JOURNAL).exists()
    with path.open("rb") as file:
        start = file.read(200)
    if is_nested or is_arrays or (path.name == JOURNAL and re.match(rb'\{"(op_code|format)"', start)):
        return "part of the record of a search, a final or an ablation"
    if path.name == "mlflow.db" or "mlflow-artifacts" in path.parts:
        return "part of MLflow's record"
    if any(map(is_part, [path, *path.parents[:-1]])):
        return "part of a saved classifier"
    if not configs and _CONFIG.match(start):
        return "a config"
    return next((f"an input of {name}" for name, source in _recorded_inputs(workdir) if path.samefile(source)), None)


def _recorded_inputs(workdir: Path) -> Iterator[tuple[Path, Path]]:
    """Each record of the workdir with each file that it cannot be resumed without."""
    if not any(workdir.glob(f"*/**/{JOURNAL}")):
        return
    from tuner.store.evaluations import Evaluation
    from tuner.store.searches import Search

    for journal in workdir.glob(f"*/{JOURNAL}"):
        with suppress(InputError):  # one damaged record must not stop work on the others
            yield from ((journal.parent, source) for source in Search(journal.parent).inputs())
    for journal in workdir.glob(f"*/*/*/{JOURNAL}"):
        with suppress(InputError):
            yield from ((journal.parent, source) for source in Evaluation(journal.parent).header.config.dataset.files())
