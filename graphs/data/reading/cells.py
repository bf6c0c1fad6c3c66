"""From a cell of any format to a clean text or label."""

import ast
import json
import re
import unicodedata
import warnings
from contextlib import suppress

__all__ = [
    "SQL_NULL",
    "as_written",
    "clean_label",
    "clean_text",
    "is_blank",
    "is_figure",
    "is_null",
    "mend_surrogates",
    "parse_literal",
]

SQL_NULL = r"\N"  # how MySQL, PostgreSQL and Hive export a null
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")
_FIGURE = re.compile(r"[\W_]*\d[\W\dTZ_]*|true|false", re.IGNORECASE)
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def as_written(cell: object) -> str:
    """A cell as a CSV file would hold it. Only a true null or NaN is empty; the string "NaN" is not."""
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):  # NumPy's numbers and arrays
        cell = cell.tolist()
    if is_null(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def is_null(cell: object) -> bool:
    """Whether a cell is None, NaN, or pandas' NA, which refuses to be compared."""
    return cell is None or type(cell).__name__ == "NAType" or (not getattr(cell, "ndim", 0) and bool(cell != cell))


def is_blank(cell: object) -> bool:
    """Whether a cell shows nothing, or a database's null."""
    return as_written(cell).strip() in ("", SQL_NULL)


def is_figure(cell: object) -> bool:
    """Whether a cell is a number, an amount, a date or a truth value."""
    return bool(_FIGURE.fullmatch(as_written(cell).strip()))


def parse_literal(cell: object) -> object:
    """The list or object that a cell spells in JSON or, as pandas saves it, in Python. Any other cell as it is."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{"))):
        return cell
    for parse in (json.loads, ast.literal_eval):
        # Python warns of escapes that it does not know.
        with suppress(*_NOT_A_LITERAL), warnings.catch_warnings(action="ignore"):
            return parse(cell.strip())
    return cell


def mend_surrogates(text: str) -> str:
    """Replace halves of emoji, which JSON can hold and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def clean_text(cell: object) -> str:
    """A text stripped, in NFC, with plain spaces and newlines."""
    text = as_written(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", mend_surrogates(text).replace("\ufeff", "").replace("\xa0", " "))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def clean_label(cell: object) -> str:
    """A label or column name without padding or invisible marks, and `1.0` as `1`; `007` stays."""
    label = " ".join(clean_text(_INVISIBLE.sub("", as_written(cell))).split())
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label
