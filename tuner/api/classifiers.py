"""The commands that use a saved classifier."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import open_table
from graphs.data.writing import check_table_format, with_added
from graphs.support import InputError, say, user_file
from graphs.support.access import PRIVATE, access_scope, deny, limit_access
from graphs.support.process import allowing_gpu
from tuner.classifying.answering import check_answers, column_names
from tuner.classifying.checking import check_classifier
from tuner.classifying.classifier import Classifier
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import Manifest, file_marks, read_manifest
from tuner.classifying.predicting import Answerer, remembered, write_labelled
from tuner.classifying.spreading import LocalWorkers
from tuner.options import Evaluate, Predict, StrPath, Tables, file_or_stream
from tuner.store.outputs import guard_outputs


@access_scope()
def predict(classifier: StrPath, **options: Any) -> dict[str, Any]:
    """Label a file. Everything is checked before the classifier is loaded."""
    given = Predict(classifier=classifier, **options)
    source = file_or_stream(given.input)
    output = file_or_stream(given.output)
    folder = Path(classifier).expanduser()
    manifest = read_manifest(folder)
    check_answers(given, manifest)
    with allowing_gpu(given.gpu), open_table(source, remembered(Hints(**given.given(Tables)), manifest)) as table:
        if output:
            _guard(output, source or Path("/dev/stdin"), [manifest])
            check_table_format(output, with_added(table.columns, column_names(given)))
        rows = ((row, table.text(row)) for row in table.rows)
        with _answering(folder, given) as (loaded, answerer):
            counts = write_labelled(loaded, table.columns, rows, given, output, answerer)
    for notice in (*table.notices, table.account(counts["rows"])):
        say(notice)
    if output or counts["refused"]:
        refused = f", {counts['refused']:,} without a label" if counts["refused"] else ""
        say(f"Wrote {counts['rows']:,} rows to {output or 'stdout'}{refused}.")
    return counts | {"output": str(output or "-")}


@access_scope()
def evaluate(classifier: StrPath, **options: Any) -> dict[str, Any]:
    """Score a saved classifier on the labelled rows of a file or a DataFrame, and compare it with another.

    The answer has `rows`, `accuracy`, `macro_f1`, `classes`, `confusions`, `coverage` (at several values of
    --min-confidence), `in_training` and `output`, and with several labels to a text `micro_f1`.

    `against` adds that classifier's scores under `against`, the `difference` of each score with its `verdict`, the
    `flipped` texts, each class's `change`, and `worse`, which is what makes the command fail under --fail-if-worse.
    """
    given = Evaluate(classifier=classifier, **options)
    if "input" not in options:
        raise InputError("There is nothing to score. Give --input FILE, with texts and labels.")
    if given.fail_if_worse and not given.against:
        raise InputError("--fail-if-worse needs a classifier to compare with. Add --against DIR.")
    output = file_or_stream(given.output)
    if given.output and not output:
        raise InputError("-o needs a file, since the scores go to stdout.")
    source = user_file(given.input, "input file") if isinstance(given.input, str) else given.input
    folder = Path(classifier).expanduser()
    against = Path(given.against).expanduser() if given.against else None
    if output:
        manifests = [read_manifest(each) for each in (folder, against) if each]
        _guard(output, source if isinstance(source, Path) else None, manifests)
    with allowing_gpu(given.gpu):
        return check_classifier(folder, source, Hints(**given.given(Tables)), against, output)


@contextmanager
def _answering(folder: Path, given: Predict) -> Iterator[tuple[Classifier, Answerer]]:
    """The classifier, and what answers with it: this machine's cores, or the cluster of --address."""
    if given.address in (None, "local"):  # Ray's own word for no cluster
        started = time.perf_counter()
        classifier = load_classifier(folder)
        yield classifier, LocalWorkers(classifier, folder, time.perf_counter() - started, given, given.gpu)
        return
    from tuner.runtime.cluster_answers import ClusterAnswers
    from tuner.runtime.session import ray_session

    # A GPU of this machine is for the cluster's workers.
    with ray_session(given.address, "drop --address to label on this machine"), allowing_gpu(False):
        classifier = load_classifier(folder)
        yield classifier, ClusterAnswers(classifier, folder, given, given.gpu)


def _guard(output: Path, source: Path | None, manifests: list[Manifest]) -> None:
    """Keep the output from replacing anything of worth, and from being more readable than its `source`."""
    learnt = {mark for manifest in manifests for mark in manifest.origin.get("files", ())}
    if output.is_file() and set(file_marks(output)) & learnt:
        raise InputError(f"Cannot write {output}: the classifier learnt from it. Choose another path.")
    guard_outputs([output], [source] if source and source.exists() else [])
    if source:
        limit_access([source], [output])
    else:
        deny(PRIVATE)  # nothing tells who may read a DataFrame's texts
