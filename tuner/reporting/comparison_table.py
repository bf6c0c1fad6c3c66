"""The answer of `compare` as a table: a row for each method, and a column for each dataset."""

import io

from graphs.data.writing import write_csv
from model.metrics import TEST_METRICS
from tuner.reporting.final_table import METRIC_NAMES, NO_INTERVAL, signed_interval, verdict_of
from tuner.reporting.terminal import show, table
from tuner.reporting.typesetting import Bold, typeset
from tuner.reporting.wording import Summary, score, spread

__all__ = ["render_comparison", "show_comparison"]

_NOTES = {
    "test": "± is the deviation over seeds. † ties with the best of its column: the 95% interval of their paired "
    "difference, over seeds and texts, holds 0.",
    "published": "The papers used other splits and resources, so their figures are not tested against ours.",
    "validation": "Validation scores chose the configs, so they are optimistic. `final` gives test scores.",
}


def show_comparison(summary: Summary) -> None:
    """Print the table for a terminal, and each difference from the best."""
    header, *rows = ([f"* {cell}" if isinstance(cell, Bold) else cell for cell in row] for row in _cells(summary))
    show(_title(summary), "", table(header, rows))
    behind = []
    for row in summary["rows"]:
        if lead := row[summary["metric"]].get("difference"):
            behind.append((row["dataset"], row["method"], signed_interval(lead), verdict_of(lead)))
    if behind:
        show("", table(("dataset", "method", "against the best (*)", ""), behind))
    show("", *_notes(summary))


def render_comparison(summary: Summary, form: str) -> str:
    """The table as `markdown`, `latex` or `csv`."""
    if form == "csv":
        return _csv(summary)
    return typeset(form, _title(summary), _cells(summary), _notes(summary))


def _title(summary: Summary) -> str:
    tested = all(row["scores"] != "validation" for row in summary["rows"])
    return f"{'Test' if tested else 'Mean'} {METRIC_NAMES[summary['metric']]} in percent"


def _notes(summary: Summary) -> list[str]:
    kinds = {row["scores"] for row in summary["rows"]}
    notes = [note for kind, note in _NOTES.items() if kind in kinds]
    if any(row["scores"] == "test" and not row[summary["metric"]]["ci95"] for row in summary["rows"]):
        notes.append(NO_INTERVAL)
    return [*notes, *summary["notices"]]


def _cells(summary: Summary) -> list[list[str]]:
    cells = {(row["method"], row["dataset"]): _cell(row[summary["metric"]]) for row in summary["rows"]}
    datasets = list(dict.fromkeys(dataset for _, dataset in cells))
    methods = dict.fromkeys(row["method"] for row in sorted(summary["rows"], key=lambda r: r["scores"] == "published"))
    return [["method", *datasets], *([each, *(cells.get((each, on), "") for on in datasets)] for each in methods)]


def _cell(scores: Summary) -> str:
    text = spread(scores["mean"], scores["std"]) if "std" in scores else score(scores["mean"])
    is_tie = scores.get("standing") == "tie" and bool(scores["difference"]["ci95"])
    return Bold(text) if scores.get("standing") == "best" else text + " †" * is_tie


def _csv(summary: Summary) -> str:
    """Every figure, as a fraction."""
    records = []
    for row in summary["rows"]:
        record = {key: row[key] for key in ("dataset", "method", "scores", "record")}
        for metric in TEST_METRICS:
            own = row[metric]
            lead = own.get("difference") or {}
            cells = [own["mean"], own.get("std"), *(own.get("ci95") or (None, None)), own.get("standing")]
            cells += [lead.get("mean"), *(lead.get("ci95") or (None, None))]
            parts = ("", "_std", "_low", "_high", "_standing", "_difference", "_difference_low", "_difference_high")
            record |= {metric + part: cell for part, cell in zip(parts, cells, strict=True)}
        records.append(record)
    text = io.StringIO()
    write_csv(text, list(records[0]), (list(record.values()) for record in records))
    return text.getvalue()
