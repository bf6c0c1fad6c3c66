"""What MLflow needs to know of a classifier, written without importing MLflow."""

import json
import platform
from typing import Any

from graphs.support.yaml_files import dump_yaml

__all__ = ["LOADER", "mlmodel", "signature"]

LOADER = "tuner.classifying.pyfunc"
_PARAMETERS = {"top": "long", "abstain": "double", "min_confidence": "double", "explain": "boolean"}


def signature() -> dict[str, str | None]:
    """As MLflow stores one. A parameter of 0 is not in use.

    It leaves the input open: given a schema, MLflow would refuse a plain list, or a text column of another name.
    """
    parts: dict[str, list[dict[str, Any]]] = {
        "outputs": [
            {"type": "string", "name": "predicted_label", "required": True},
            {"type": "double", "name": "confidence", "required": True},
        ],
        "params": [
            {"name": name, "type": kind, "default": False if kind == "boolean" else 0, "shape": None}
            for name, kind in _PARAMETERS.items()
        ],
    }
    return {"inputs": None, **{name: json.dumps(part) for name, part in parts.items()}}


def mlmodel() -> str:
    """The file that makes a classifier's own folder a model, wherever shorttune is installed."""
    flavor = {"loader_module": LOADER, "data": ".", "python_version": platform.python_version()}
    return dump_yaml({"flavors": {"python_function": flavor}, "signature": signature()})
