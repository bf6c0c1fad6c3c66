"""What MLflow hands a model, and what it wants back. pandas comes with MLflow."""

from typing import Any

import numpy as np

__all__ = ["answer_frame", "options_in_use", "texts_or_frame"]


def texts_or_frame(model_input: Any) -> Any:
    """A DataFrame, if the input has named columns in any form. Otherwise its list, array or Series."""
    import pandas as pd

    texts = _plain(model_input)
    if isinstance(texts, dict):
        return pd.DataFrame([texts] if all(map(pd.api.types.is_scalar, texts.values())) else texts)
    if isinstance(texts, list) and texts and isinstance(texts[0], dict):
        return pd.DataFrame(texts)
    return texts


def options_in_use(params: dict[str, Any] | None) -> dict[str, Any]:
    """A signature has no null, so a parameter that is not in use is 0."""
    return {name: value for name, value in (params or {}).items() if value}


def answer_frame(columns: dict[str, list[Any]], texts: Any) -> Any:
    """The answers as a DataFrame, with the index of the texts."""
    import pandas as pd

    index = texts.index if isinstance(texts, pd.DataFrame | pd.Series) else None
    labels = pd.Series(columns["predicted_label"], index, object)  # or pandas would turn None into NaN
    return pd.DataFrame(columns | {"predicted_label": labels}, index)


def _plain(value: Any) -> Any:
    """Lists and strings, where MLflow's server has made arrays of the request's JSON."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic) and value.ndim < 2:
        value = value.tolist()
    return list(map(_plain, value)) if isinstance(value, list) else value
