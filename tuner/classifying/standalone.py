"""The files with which a student's folder runs where shorttune is not installed."""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from tokenizers import Tokenizer

from tuner import serving

__all__ = ["LIBRARIES", "PACKAGE", "copy_package", "pinned", "write_server", "write_tokenizer_config"]

PACKAGE = "shorttune_serving"  # what `tuner.serving` is called in a folder
LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
_SERVER_LIBRARIES = ("starlette", "uvicorn")
_SOURCE = Path(serving.__file__).parent
_SERVER = "serve.py"
_PAD_TOKENS = ("[PAD]", "<pad>")
_DOCKERFILE = """\
FROM python:{python}-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
# The files of a classifier that was made from private data are readable by their owner alone.
COPY --chown=nobody classifier.json config.json model.onnx serve.py tokenizer.json ./
COPY --chown=nobody {package} {package}
USER nobody
EXPOSE 8000
CMD ["python", "serve.py", "--host", "0.0.0.0", "--port", "8000"]
"""


def write_server(folder: Path) -> None:
    """serve.py with the package that it imports, its requirements and a Dockerfile."""
    copy_package(folder)
    # A script belongs to no package, so it cannot import relatively.
    script = (_SOURCE / _SERVER).read_text(encoding="utf-8").replace("\nfrom .", f"\nfrom {PACKAGE}.")
    (folder / _SERVER).write_text(script, encoding="utf-8")
    (folder / "requirements.txt").write_text("\n".join(pinned(*LIBRARIES, *_SERVER_LIBRARIES)) + "\n")
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    (folder / "Dockerfile").write_text(_DOCKERFILE.format(python=python, package=PACKAGE))


def copy_package(folder: Path) -> Path:
    """Put `tuner.serving` into a folder, under its name there."""
    package = folder / PACKAGE
    package.mkdir()
    for module in _SOURCE.glob("*.py"):
        if module.name != _SERVER:
            shutil.copyfile(module, package / module.name)
    return package


def write_tokenizer_config(folder: Path, tokenizer: Tokenizer) -> None:
    """It tells Hugging Face's libraries to take tokenizer.json as it is, and which inputs the graph has."""
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
    for token in tokenizer.get_added_tokens_decoder().values():
        if token.content in _PAD_TOKENS:
            config["pad_token"] = token.content
    if tokenizer.truncation:
        config["model_max_length"] = tokenizer.truncation["max_length"]
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


def pinned(*libraries: str) -> list[str]:
    """Requirements for the versions that are installed, without a build's local suffix such as +cpu."""
    return [f"{name}=={version(name).partition('+')[0]}" for name in libraries]
