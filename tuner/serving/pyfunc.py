"""A student as an MLflow model that needs no shorttune."""

from typing import Any

import pandas as pd

from .frames import answer_frame, options_in_use, texts_or_frame
from .student import RefusalError, Student
from .texts import join_fields

__all__: list[str] = []


class _Model:
    def __init__(self, folder: str) -> None:
        self._student = Student.load(folder)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """The columns that `shorttune predict` adds, as a DataFrame."""
        options = options_in_use(params)
        if options.pop("explain", False):
            raise RefusalError("This model brings too little to explain. Use `shorttune predict --explain`.")
        if isinstance(model_input, str):
            raise RefusalError("Give a list of texts, not one text: predict([text]).")
        given = texts_or_frame(model_input)
        rows = self._text_columns(pd.DataFrame(given, dtype=object)).itertuples(index=False) if len(given) else []
        texts = [join_fields(map(_field, row)) for row in rows]
        return answer_frame(self._student.answer(texts, **options), given)

    def _text_columns(self, frame: Any) -> Any:
        if len(frame.columns) == 1:
            return frame
        names = self._student.config.text_columns or ["text"]
        if not set(names) <= set(frame.columns):
            raise RefusalError(f"Give a flat list of texts, a table of one column, or one with the columns {names}.")
        return frame[names]


def _field(cell: Any) -> str | None:
    if not pd.api.types.is_scalar(cell):
        raise RefusalError(f"{str(cell)[:40]} is not one text. Give a flat list of texts.")
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if pd.isna(cell) else str(cell)


def _load_pyfunc(data_path: str) -> _Model:
    """MLflow calls this by name."""
    return _Model(data_path)
