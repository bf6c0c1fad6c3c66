"""The commands that use a saved classifier."""

from pathlib import Path
from typing import Any

from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import open_table
from graphs.data.writing import check_table_format, with_added
from graphs.support import InputError, say, user_file
from graphs.support.access import access_scope, limit_access
from graphs.support.process import allowing_gpu
from tuner.classifying.answering import check_answers, column_names
from tuner.classifying.checking import check_classifier
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import file_marks, read_manifest
from tuner.classifying.predicting import remembered, write_labelled
from tuner.options import Evaluate, Predict, StrPath, Tables, file_or_stream
from tuner.store.outputs import guard_outputs


@access_scope()
def predict(classifier: StrPath, **options: Any) -> dict[str, Any]:
    """Label a file. Everything is checked before the classifier is loaded."""
    given = Predict(classifier=classifier, **options)
    source = file_or_stream(given.input)
    output = file_or_stream(given.output)
    manifest = read_manifest(Path(classifier).expanduser())
    check_answers(given, manifest)
    with allowing_gpu(given.gpu), open_table(source, remembered(Hints(**given.given(Tables)), manifest)) as table:
        if output:
            if output.is_file() and set(file_marks(output)) & set(manifest.origin.get("files", ())):
                raise InputError(f"Cannot write {output}: the classifier learnt from it. Choose another path.")
            guard_outputs([output], [source] if source else [])
            limit_access([source or Path("/dev/stdin")], [output])
            check_table_format(output, with_added(table.columns, column_names(given)))
        rows = ((row, table.text(row)) for row in table.rows)
        counts = write_labelled(load_classifier(classifier), table.columns, rows, given, output)
    for notice in (*table.notices, table.account(counts["rows"])):
        say(notice)
    if output or counts["refused"]:
        refused = f", {counts['refused']:,} without a label" if counts["refused"] else ""
        say(f"Wrote {counts['rows']:,} rows to {output or 'stdout'}{refused}.")
    return counts | {"output": str(output or "-")}


def evaluate(classifier: StrPath, **options: Any) -> dict[str, Any]:
    """Score a saved classifier on the labelled rows of a file or a DataFrame."""
    given = Evaluate(classifier=classifier, **options)
    if "input" not in options:
        raise InputError("There is nothing to score. Give --input FILE, with texts and labels.")
    source = user_file(given.input, "input file") if isinstance(given.input, str) else given.input
    with allowing_gpu(given.gpu):
        return check_classifier(Path(classifier).expanduser(), source, Hints(**given.given(Tables)))
