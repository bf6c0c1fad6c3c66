"""Text whose suffix names no format: one text per line, unless it plainly is something else."""

import csv
import json
import re
from collections.abc import Iterator
from typing import TextIO

from graphs.data.reading.delimited import find_layout, read_delimited
from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.json_rows import read_json
from graphs.data.reading.rasa import MARKDOWN_INTENT, read_rasa_markdown

__all__ = ["read_text"]

_JSON_OBJECTS = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_DOCCANO_QUOTED = re.compile(r'"(?:__label__| )(?:[^"]|"")*"')  # it writes each line as a cell of CSV
_DOCCANO_COMMENTS = re.compile(r" __comment__.*")


def read_text(text: TextIO, request: Request) -> Grid:
    """Read JSON, fastText's or Rasa's format, a table or a list of texts."""
    start = text.read(4096)
    if request.hints.header and _is_json(start, text):
        return read_json(text, request)
    if _is_fasttext(start, text, request):
        return Grid(["text", "label"], _fasttext_rows(text, request), "fastText's format")
    if MARKDOWN_INTENT.search(start):
        return read_rasa_markdown(text)
    if request.needs_columns or _has_header(text, request):
        return read_delimited(text, request)
    text.seek(0)
    return Grid(["text"], ([line.rstrip("\r\n")] for line in text), "one text per line")


def _is_json(start: str, text: TextIO) -> bool:
    if not re.match(r'\s*\[\s*"', start):
        return bool(_JSON_OBJECTS.match(start))
    try:  # a text may start with a bracket too
        return bool(json.loads(start + text.read(), strict=False))
    except (ValueError, RecursionError):
        return False


def _has_header(text: TextIO, request: Request) -> bool:
    """Taking a text such as "Question, can I pay later" for a header would lose it."""
    separator, _, header, sample, _ = find_layout(text, request)
    names = sample[header.position]
    rows = [row for row in sample if any(row)]
    exact, plain, *others = request.wanted.text.tiers(names)
    if not (request.hints.header and any([exact, plain, *others])):
        return False
    is_lower_case = rows[0] is names and any(names[at].islower() for at in exact + plain)  # a text seldom is
    most_words = 2 if is_lower_case else 1
    is_named = (exact or is_lower_case) and all(len(name.split()) <= most_words for name in names[1:])
    is_prose = len(names) == 1 or (separator != "\t" and any(name.startswith(" ") for name in names[1:]))
    if is_prose and not (is_named and (len(names) == 1 or len(names[0].split()) <= most_words)):
        return False
    return header.named == 2 or (rows[0] is names and all(len(row) == len(names) for row in rows))


def _is_fasttext(start: str, text: TextIO, request: Request) -> bool:
    """Its first lines may have no label."""
    if _FASTTEXT_LABEL.search(start.strip().partition("\n")[0]):
        return True
    text.seek(0)
    has_labels = any(_FASTTEXT_LABEL.search(line.removeprefix('"')) for line in text if "__label__" in line)
    return has_labels and not _has_header(text, request)


def _fasttext_rows(text: TextIO, request: Request) -> Iterator[Row]:
    text.seek(0)
    for line in text:
        if request.hints.layouts:
            is_quoted = _DOCCANO_QUOTED.fullmatch(line.rstrip())
            line = _DOCCANO_COMMENTS.sub("", next(csv.reader([line.rstrip()]))[0] if is_quoted else line)
        labels = _FASTTEXT_LABEL.findall(line)
        yield _FASTTEXT_LABEL.sub("", line).strip(), labels if len(labels) > 1 else "".join(labels)
