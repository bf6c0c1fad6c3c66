"""Choose a table's text and label columns, or say which flags would."""

import shlex
from collections.abc import Sequence

from graphs.data.reading.cells import as_written, is_blank, is_figure
from graphs.data.reading.columns import Role, listing
from graphs.data.reading.grids import Grid, Request, Row
from graphs.support import InputError

__all__ = ["find_roles"]


def find_roles(grid: Grid, sample: Sequence[Row], request: Request) -> tuple[int, int | None]:
    """The positions of the text column and of the label column, if there is one, given the first rows."""
    wanted, hints, columns = request.wanted, request.hints, grid.columns
    cells = [[as_written(row[at]) for row in sample if not is_blank(row[at])] for at in range(len(columns))]
    figures = {at for at, column in enumerate(cells) if column and all(map(is_figure, column))}
    named, *others = wanted.text.tiers(columns)
    # `comments` may be a count, but one request's `message` may well be a number.
    has_words = any(column for at, column in enumerate(cells) if at not in figures)
    counts = {at for at in figures if has_words and (len(cells[at]) > 2 or columns[at].lower().endswith("s"))}
    usual = ([at for at in tier if at not in counts] for tier in others)
    texts = named or next(filter(None, usual), [])
    if not texts and not hints.header and len(columns) == 1 and (hints.or_usual or not hints.text_column):
        texts = [0]
    labels = wanted.label.matches(columns)
    must_label = hints.needs_labels or hints.label_column or (hints.may_label and len(labels) > 1)
    needed = [(wanted.text, texts), *([(wanted.label, labels)] if must_label else [])]
    for role, found in needed:
        if len(found) != 1:
            raise InputError(
                f"{request.source} {_problem(role, found, columns, request)}. Its columns are {listing(columns)}. "
                + _remedy(role, grid, request, _guess(cells, figures, texts, labels, bool(must_label)), bool(found))
            )
    if labels == texts and len(needed) == 2:
        raise InputError(
            f"The column {columns[texts[0]]!r} of {request.source} cannot hold both texts and labels. "
            "Name two columns with --text-column and --label-column."
        )
    return texts[0], labels[0] if len(labels) == 1 and labels != texts else None


def _problem(role: Role, found: list[int], columns: list[str], request: Request) -> str:
    if found:
        return f"has more than one possible {role.name} column: {listing([columns[at] for at in found])}"
    if role.given is not None and not role.or_usual:
        return f"has no column {role.given!r}"
    if counts := role.matches(columns):
        return f"has numbers or dates, not texts, in its column {columns[counts[0]]!r}"
    if not request.hints.header:
        return f"has no header to tell its {role.name} column by"
    return f"has no column with a usual name for the {role.name}, such as {role.name!r}"


def _guess(
    cells: list[list[str]], figures: set[int], texts: list[int], labels: list[int], needs_labels: bool
) -> dict[str, int]:
    """For the message alone: texts are the longest cells, and labels repeat most."""
    places = range(len(cells))
    text = max(texts or places, key=lambda at: (at not in figures, sum(map(len, cells[at]))))
    rest = [at for at in labels or places if at != text and needs_labels]
    label = sorted(rest, key=lambda at: (len(set(cells[at])) < 2, len(set(cells[at]))))[:1]
    return {"text": text} | dict.fromkeys(["label"] if label else [], *label)


def _remedy(role: Role, grid: Grid, request: Request, guess: dict[str, int], is_tie: bool) -> str:
    def flags(names: Sequence[str]) -> str:
        return " ".join(f"--{name}-column {shlex.quote(names[at])}" for name, at in guess.items())

    if role.name not in guess:
        return "Add a column of labels."
    choose = f"Choose one with --{role.name}-column"
    unknown = not any(any(each.tiers(grid.columns)[:3]) for each in (request.wanted.text, request.wanted.label))
    if is_tie or not (grid.has_header and unknown):
        return f"{choose}, as in: {flags(grid.columns)}"
    numbered = flags([str(at + 1) for at in range(len(grid.columns))])
    return (
        f"If that row is data, give: --no-header {numbered}\nIf it is a header: {choose}, as in: {flags(grid.columns)}"
    )
