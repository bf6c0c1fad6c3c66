"""What the measurements run in, each made anew in a scratch folder."""

import csv
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.peers.environments import release_source

__all__ = ["VARIABLES", "fit_release", "install_node", "install_python", "megabytes", "node_labels"]

# Without PYTHONPATH, so that nothing of this checkout is in sight. Without compiled files, Python would start slowly.
VARIABLES = {
    name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
} | {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
_HERE = Path(__file__).parent


def install_python(requirements: Path, folder: Path) -> Path:
    """A virtual environment, as a user would make it. Returns its Python."""
    _run(sys.executable, "-m", "venv", folder)
    python = folder / "bin" / "python"
    _run(python, "-m", "pip", "install", "--quiet", "--requirement", requirements)
    return python


def install_node(folder: Path) -> None:
    """onnxruntime's install script would only fetch its CUDA libraries."""
    folder.mkdir()
    for name in ("package.json", "predict.mjs"):
        shutil.copy(_HERE / name, folder)
    _run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)


def node_labels(node: Path, student: Path, texts: Sequence[str]) -> list[Any]:
    """From the folder of `install_node`."""
    return list(json.loads(_run("node", "predict.mjs", student, cwd=node, stdin=json.dumps(texts).encode())))


def fit_release(rows: Sequence[tuple[str, str]], folder: Path) -> None:
    """Unpack the release's code into `folder`, and have its `fit` save `classifier` there."""
    shutil.copytree(release_source(), folder)
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    _run(sys.executable, "-m", "tuner.fit", "--dataset", "rows.csv", "--save", "classifier", cwd=folder)


def megabytes(folder: Path) -> float:
    """What it takes on disk. A link counts as itself."""
    return round(sum(512 * path.lstat().st_blocks for path in folder.rglob("*")) / 1e6, 1)


def _run(*words: object, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    command = list(map(str, words))
    return subprocess.run(command, cwd=cwd, input=stdin, env=VARIABLES, stdout=subprocess.PIPE, check=True).stdout
