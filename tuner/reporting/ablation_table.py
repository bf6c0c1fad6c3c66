"""An ablation's summary as a table for a terminal, Markdown, LaTeX or a spreadsheet."""

import csv
import io
from pathlib import Path

from graphs.support import InputError
from model.metrics import TEST_METRICS
from model.registry import find_family
from tuner.reporting.final_table import METRIC_NAMES, NO_INTERVAL, SPLIT_SIZES, signed_interval
from tuner.reporting.terminal import show, table
from tuner.reporting.typesetting import typeset
from tuner.reporting.wording import Summary, score, spread

__all__ = ["is_number", "ordered_rows", "output_format", "render", "show_ablation"]

_FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv"}
_PLOTS = (".png", ".svg", ".pdf")


def show_ablation(summary: Summary) -> None:
    """Print the table for a terminal."""
    header, *rows = _cells(summary)
    show(_title(summary), "", table(header, rows), "", *_notes(summary))


def render(summary: Summary, form: str) -> str:
    """The table as `markdown`, `latex` or `csv`."""
    if form == "csv":
        return _csv(summary)
    return typeset(form, _title(summary), _cells(summary), _notes(summary))


def output_format(output: Path | None, form: str | None, plot: Path | None) -> str:
    """The format of `output`. Refuses now what could not be written after the training."""
    if plot and plot.suffix.lower() not in _PLOTS:
        raise InputError(f"--plot cannot be {plot}. End its name with one of {', '.join(_PLOTS)}.")
    form = form or (_FORMATS.get(output.suffix.lower(), "") if output else "")
    if output and form not in _FORMATS.values():
        raise InputError(f"The format of {output} is unknown. Add --format, or use one of {', '.join(_FORMATS)}.")
    return form


def is_number(value: object) -> bool:
    """Whether a swept value has a place on a number line."""
    return type(value) in (int, float)


def ordered_rows(summary: Summary) -> list[Summary]:
    """The variants, with a sweep's numbers in ascending order and its other values after them."""
    swept = summary["sweep"]
    numeric = [row for row in summary["variants"] if is_number(row["changes"].get(swept))]
    others = [row for row in summary["variants"] if row not in numeric]
    return sorted(numeric, key=lambda row: row["changes"][swept]) + others


def _cells(summary: Summary) -> list[list[str]]:
    """The header and the rows. Differences are shown for the metric that the config was tuned for."""
    rows = ordered_rows(summary)
    metric = summary["metric"]
    (other,) = set(TEST_METRICS) - {metric}
    differences = [row["difference"] and row["difference"][metric] for row in rows]
    mark = " (reference)" if summary["sweep"] else ""
    columns = {
        "variant": [row["name"] + (mark if row is summary["variants"][0] else "") for row in rows],
        METRIC_NAMES[metric]: [_spread(row[metric]) for row in rows],
        "difference [95% interval]": [signed_interval(each) if each else "" for each in differences],
        "Holm p": [f"{max(each['p_holm'], 0.001):.3f}" if each and each["ci95"] else "" for each in differences],
        METRIC_NAMES[other]: [_spread(row[other]) for row in rows],
    }
    if not _same_sizes(summary):
        columns |= {part: [f"{row['sizes'][part]:,}" for row in rows] for part in ("train", "test")}
    if any(row["published"] for row in rows):
        published = [score(row["published"][metric]) if row["published"] else "" for row in rows]
        columns[f"published {METRIC_NAMES[metric]}"] = published
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _spread(scores: Summary | None) -> str:
    return spread(scores["mean"], scores["std"]) if scores else "failed"


def _same_sizes(summary: Summary) -> bool:
    return all(row["sizes"] == summary["variants"][0]["sizes"] for row in summary["variants"])


def _title(summary: Summary) -> str:
    sizes = SPLIT_SIZES.format_map(summary["variants"][0]["sizes"])
    seeds = max(len(row["seeds"]) for row in summary["variants"])
    title = f"Test scores of {summary['model']} on {summary['dataset']} in percent, over {seeds} seeds"
    return f"{title} of {sizes}" if _same_sizes(summary) else title


def _notes(summary: Summary) -> list[str]:
    notes = [
        f"A difference is the row less the {'reference' if summary['sweep'] else 'full model'}. Its interval covers "
        "seeds and texts, and holds for that row alone; Holm's p allows for the number of rows."
    ]
    if any(row["published"] for row in summary["variants"]):
        source = find_family(summary["model"]).variants_source
        notes.append(f"The published column is {source}, from other splits and resources.")
    differences = [row["difference"][summary["metric"]] for row in summary["variants"] if row["difference"]]
    if not all(each["ci95"] for each in differences):
        notes.append(NO_INTERVAL)
    if summary["sweep"]:
        notes.append("These are test scores: to choose a value, search it.")
    return [*notes, *summary["notices"]]


def _csv(summary: Summary) -> str:
    """Every figure, as a fraction. A row's name never starts with a user's text, so it is never a formula."""
    records = []
    for row in ordered_rows(summary):
        record = {"variant": row["name"], "seeds": len(row["seeds"]), **row["sizes"]}
        for metric in TEST_METRICS:
            change = (row["difference"] or {}).get(metric, {})
            low, high = change.get("ci95") or (None, None)
            record |= {
                metric: (row[metric] or {}).get("mean"),
                f"{metric}_std": (row[metric] or {}).get("std"),
                f"{metric}_difference": change.get("mean"),
                f"{metric}_difference_low": low,
                f"{metric}_difference_high": high,
                f"{metric}_p": change.get("p"),
                f"{metric}_p_holm": change.get("p_holm"),
                f"{metric}_published": (row["published"] or {}).get(metric),
            }
        records.append(record)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([records[0], *(record.values() for record in records)])
    return text.getvalue()
