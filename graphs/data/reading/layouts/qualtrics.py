"""Qualtrics puts the questions' wording under the header and, except in a workbook, a row of import ids."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import Offered, plain_name
from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.layouts.repeats import may_hold_texts

__all__ = ["read"]

_IMPORT_ID = re.compile(r'\s*\{\s*"ImportId"\s*:\s*"([^"]*)"', re.IGNORECASE)
_QUESTION = re.compile(r"Q(ID)?\d[\w.#]*", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"QID\d+_TEXT", re.IGNORECASE)
_ABOUT_THE_RESPONSE = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|responseid|recipient.*|externalreference"
    r"|location.*|distributionchannel|userlanguage|q_.*"
)


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """The responses, with the survey's own columns as those that may hold texts and labels."""
    names = [plain_name(column).replace(" ", "") for column in grid.columns]
    filled = list(islice((at for at, row in enumerate(head) if not all(map(is_blank, row))), 3))
    last = next((at for at in filled if any(map(_import_id, head[at]))), None)
    if last is None and "responseid" in names and len(filled) > 1:
        wording, first_id = (as_written(head[at][names.index("responseid")]).strip() for at in filled[:2])
        last = filled[0] if first_id.startswith("R_") and wording and not wording.startswith("R_") else None
    if last is None:
        return None
    own = [at for at, name in enumerate(names) if name and not _ABOUT_THE_RESPONSE.fullmatch(name)]
    open_questions = [at for at in own if _OPEN_QUESTION.fullmatch(_import_id(head[last][at]))]
    texts = open_questions or may_hold_texts(grid, head[last + 1 :], own, request)
    # Where the labelling may not have begun, an answer to another question is not taken for a label.
    labels = [
        at
        for at in own
        if request.hints.needs_labels or not _QUESTION.fullmatch(_import_id(head[last][at]) or names[at])
    ]
    responses = replace(grid, rows=islice(grid.rows, last + 1, None), offered=Offered(texts, labels))
    return responses.known_as("Qualtrics' export")


def _import_id(cell: object) -> str:
    match = _IMPORT_ID.match(as_written(cell))
    return match[1] if match else ""
