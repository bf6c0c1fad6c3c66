"""The code that contenders other than today's shorttune run on. Each is set up when it is first needed."""

import subprocess
import sys
from pathlib import Path

__all__ = ["ROOT", "peers_python", "release_source"]

ROOT = Path(__file__).parents[2]
_RELEASE = "470c648"  # the last commit of format 3


def peers_python() -> Path:
    """That of an environment made from requirements.txt."""
    folder = Path("runs", "peers").absolute()
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        requirements = Path(__file__).with_name("requirements.txt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", requirements], check=True)
        (folder / "installed").touch()
    return python


def release_source() -> Path:
    """The earlier release's packages, from the repository's history."""
    folder = Path("runs", "release").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder
