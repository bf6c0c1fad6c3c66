"""Keep a user's own `model.py` or `graphs/` from standing in for this distribution's packages."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

__all__ = ["import_siblings"]


def import_siblings() -> None:
    """Import the packages that lie beside `tuner`, whatever comes first on `sys.path`."""
    root = Path(__file__).resolve().parent.parent
    for name in ("graphs", "model"):
        if name in sys.modules:
            origin = getattr(sys.modules[name], "__file__", None)
            if origin is None or Path(origin).resolve().parent != root / name:
                raise ImportError(
                    f"shorttune needs its own {name!r} package, but {origin or 'another one'} is already "
                    "imported under that name. Rename yours, or use the shorttune command."
                )
        elif (spec := PathFinder.find_spec(name, [str(root)])) and spec.loader:
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
