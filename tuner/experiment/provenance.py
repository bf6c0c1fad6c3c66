"""What code produced a result."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from graphs.support import digest, path_digest
from tuner.version import __version__

__all__ = ["other_code", "training_code", "versions"]

_ROOT = Path(__file__).resolve().parents[2]
_TRAINING_FILES = (
    "model/**/*.py",
    "graphs/views/*.py",
    "graphs/algebra/neighbours.py",
    "graphs/resources/encoding.py",
    "graphs/resources/layers.py",
    "graphs/resources/preparing.py",
    "tuner/distilling/*.py",
    "tuner/runtime/worker.py",
)
_LIBRARIES = ("torch", "numpy", "scipy", "ray", "optuna", "mlflow", "nltk", "sentence-transformers")


@cache
def training_code() -> str:
    """A digest of the source that runs on a worker. No stored name may depend on it: any edit changes it."""
    return digest([path_digest(path) for pattern in _TRAINING_FILES for path in sorted(_ROOT.glob(pattern))])


def other_code(node: str, drivers: str) -> str:
    """What a worker says if its `training_code` is not the driver's."""
    return (
        f"The worker on {node} runs other shorttune code ({training_code()}) than the driver ({drivers}). "
        "Install the same version on every node; `ray up` again does that."
    )


def versions() -> dict[str, str]:
    """The versions of shorttune, its training code, Python and the main libraries."""
    own = {"shorttune": __version__, "code": training_code(), "python": platform.python_version()}
    return own | {library: version(library) for library in _LIBRARIES}
