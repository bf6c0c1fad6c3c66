"""Label Studio's exports: nested tasks in JSON, and a row for each annotation in JSON-MIN, CSV and TSV."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from graphs.data.reading.cells import as_written, is_blank, parse_literal
from graphs.data.reading.columns import Offered, plain_name
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.data.reading.layouts.repeats import may_hold_texts

__all__ = ["read_choices", "read_flat", "read_tasks"]

_ANNOTATION_ID = "annotation_id"
_BOOKKEEPING = {"id", _ANNOTATION_ID, "annotator", "created_at", "updated_at", "lead_time", "agreement", "history"}
_CONTROLS = ("choices", "taxonomy")

Task = dict[str, Any]


def read_tasks(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """Flatten the tasks as Label Studio itself would. A model's `predictions` are not a person's labels."""
    if "data" not in grid.columns or request.wanted.text.is_plain_in(grid.columns):
        return None
    if not any(isinstance(row[grid.columns.index("data")], dict) for row in head):
        return None
    tasks = [dict(zip(grid.columns, row, strict=True)) for row in grid.rows]
    controls = list(dict.fromkeys(name for task in tasks for answer in _answers(task) for name in answer))
    keys = list(dict.fromkeys(key for task in tasks for key in _data(task)))
    columns = [f"_data_{key}" if key in ("id", *controls) else key for key in keys]

    def rows() -> Iterator[Row]:
        for task in tasks:
            own = [task.get("id"), *map(_data(task).get, keys)]
            answers: list[list[Any]] = [[answer.get(name, []) for name in controls] for answer in _answers(task)]
            for answer in answers[: None if request.hints.wants_labels else 1] or [[None] * len(controls)]:
                yield [*own, *answer]

    data = range(1, 1 + len(keys))
    labels = range(data.stop, data.stop + len(controls))
    offered = Offered(data, labels or None)
    return Grid(["id", *columns, *controls], rows(), "Label Studio's tasks", offered=offered)


def read_flat(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """Tell the project's own columns from those that Label Studio adds."""
    names = _names(grid)
    if not {"id", _ANNOTATION_ID, "annotator", "lead_time"} <= set(names):
        return None
    own = [at for at, name in enumerate(names) if name and name not in _BOOKKEEPING]
    tasks = list({as_written(row[names.index("id")]): row for row in head}.values())  # each annotator repeats a text
    controls = [at for at in own if any(_chosen(parse_literal(row[at])) is not None for row in head)]
    texts = may_hold_texts(grid, tasks, [at for at in own if at not in controls], request)
    return replace(grid, offered=Offered(texts, controls or own)).known_as("Label Studio's export")


def read_choices(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """One choice stands as it is, and several as {"choices": [...]}. An annotation may also have none."""
    at = grid.label_column(head, request)
    if at is None or all(_chosen(parse_literal(row[at])) is None for row in head):
        return None
    names = _names(grid)
    annotation = names.index(_ANNOTATION_ID) if _ANNOTATION_ID in names else None

    def labels(row: Row) -> object:
        if is_blank(row[at]):
            return None if annotation is None or is_blank(row[annotation]) else []
        chosen = _chosen(parse_literal(row[at]))
        return row[at] if chosen is None else chosen

    return replace(grid, labels=LabelReader([at], labels))


def _names(grid: Grid) -> list[str]:
    return [plain_name(column).replace(" ", "_") for column in grid.columns]


def _data(task: Task) -> dict[str, Any]:
    return task["data"] if isinstance(task["data"], dict) else {}


def _answers(task: Task) -> list[dict[str, list[Any]]]:
    """What each annotator chose in each control, once if they agree. A ground truth overrules the others."""
    annotations = _objects(task.get("annotations") or task.get("completions"))
    annotations = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    answers: list[dict[str, list[Any]]] = []
    for annotation in [each for each in annotations if each.get("ground_truth")] or annotations:
        answer: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            chosen = _chosen(result.get("value"))
            if chosen is not None and "start" not in result["value"]:  # else it is about a span of the text
                answer.setdefault(str(result.get("from_name", "label")), []).extend(chosen)
        if answer not in answers:
            answers.append(answer)
    return answers


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _chosen(value: object) -> list[Any] | None:
    """The labels of a control's value, or None if it is no such value. A path in a taxonomy is one label."""
    if isinstance(value, list) and len(value) == 1:  # the flat exports wrap a taxonomy in a list
        value = value[0]
    chosen = next((value[key] for key in _CONTROLS if key in value), None) if isinstance(value, dict) else None
    if not isinstance(chosen, list):
        return None
    return [" > ".join(map(str, each)) if isinstance(each, list) else each for each in chosen]
