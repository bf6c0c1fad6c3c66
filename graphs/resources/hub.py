"""The Hugging Face hub and its cache: which commit a name stands for, and a folder with all of that commit.

Models are loaded from that folder, never by name. Given a name, the libraries take a file that they cannot get for
one that the model lacks, and so load another model without a word.
"""

import json
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

__all__ = ["cached_commit", "cached_snapshot", "download", "is_commit", "with_owner"]

_TIMEOUT_SECONDS = 10
_LONGEST_TIMEOUT_SECONDS = 86_400
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
# A model loads without any of these, but then gives other vectors.
_SETTINGS = ["modules.json", "*sentence_*config.json", "config_sentence_transformers.json", "*tokenizer*.json"]
_SMALL_FILES = ("*.json", "*.txt", "*.model", "*.codes", "*.jinja", "*.tiktoken", "*.py")
_OTHER_RUNTIMES = ("onnx/*", "openvino/*", "coreml/*")


def is_commit(revision: str) -> bool:
    """Whether a revision is a whole commit, rather than a branch or a tag, which can move."""
    return bool(re.fullmatch("[0-9a-f]{40}", revision))


def with_owner(name: str) -> str:
    """A name without an owner is usually one of sentence-transformers' own."""
    return name if "/" in name else f"sentence-transformers/{name}"


def cached_commit(name: str, revision: str) -> str | None:
    """The commit of the copy on this machine, if there is one."""
    from huggingface_hub import constants

    # The refs are read here, as importing the client would slow down a `fit` whose vectors are all cached.
    for repo in _repos(name):
        folder = Path(_cache() or constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")
        ref = folder / "refs" / (revision or "main")
        if ref.is_file() and _has_network(folder / "snapshots" / ref.read_text().strip()):
            return ref.read_text().strip()
    snapshot = cached_snapshot(name, revision, as_encoder=False)
    return snapshot.name if snapshot else None


def cached_snapshot(name: str, revision: str, *, as_encoder: bool) -> Path | None:
    """The model's folder in the hub's cache, if nothing is missing there. Makes no request."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, IncompleteSnapshotError, LocalEntryNotFoundError

    for repo in _repos(name):
        try:
            asked = {"revision": revision or None, "cache_dir": _cache(), "local_files_only": True}
            files = {"allow_patterns": _SETTINGS if as_encoder else [], "ignore_patterns": list(_OTHER_RUNTIMES)}
            snapshot = Path(snapshot_download(repo, **files, **asked))
        except (HFValidationError, IncompleteSnapshotError, LocalEntryNotFoundError):
            continue
        if _is_whole(repo, snapshot, as_encoder):
            return snapshot
    return None


def download(name: str, revision: str) -> Path:
    """Fetch whatever the cache lacks of the model, and return its folder."""
    from huggingface_hub import HfApi, constants, get_session
    from huggingface_hub.utils import disable_progress_bars

    # Left to itself, the client retries an unreachable hub, loudly, for minutes.
    get_session().head(constants.ENDPOINT, timeout=_TIMEOUT_SECONDS, follow_redirects=False)
    disable_progress_bars()
    # A timeout of years, which people set to mean none, overflows in the client's sockets.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_SECONDS)
    hub = HfApi()
    *likelier, last = _repos(name)
    repo = next((each for each in likelier if hub.repo_exists(each)), last)
    commit = hub.resolve_revision(repo, revision=revision or None, cache_dir=_cache()).resolved
    small, weights = _needed(hub.list_repo_files(repo, revision=commit))
    # The weights come last, so that a download which is cut short never looks like a whole model.
    for files in (small, weights):
        snapshot = hub.snapshot_download(repo, revision=commit, allow_patterns=files, cache_dir=_cache())
    return Path(snapshot)


def _repos(name: str) -> list[str]:
    return list(dict.fromkeys([with_owner(name), name]))  # old models such as bert-base-uncased have no owner


def _cache() -> str | None:
    return os.environ.get("SENTENCE_TRANSFORMERS_HOME")


def _needed(files: Sequence[str]) -> tuple[list[str], list[str]]:
    """A model's small files, and its weights in one format. Many hold the same weights in five."""
    files = [file for file in files if not _matches(file, _OTHER_RUNTIMES)]
    safe = [file for file in files if file.endswith(".safetensors")]
    served = {Path(file).parent for file in safe}
    pickled = [file for file in files if fnmatch(file, "*_model*.bin") and Path(file).parent not in served]
    return [file for file in files if _matches(file, _SMALL_FILES)], safe + pickled


def _matches(file: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)


def _is_whole(repo: str, snapshot: Path, as_encoder: bool) -> bool:
    """By the client's list of the commit's files. What another program fetched may lack that list, or some files."""
    from huggingface_hub import _CACHED_NO_EXIST, get_cached_repo_tree, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    place: dict[str, Any] = {"revision": snapshot.name, "cache_dir": _cache()}
    try:
        small, weights = _needed([file.path for file in get_cached_repo_tree(repo, **place)])
    except CachedRepoTreeNotFoundError:
        is_plain = try_to_load_from_cache(repo, "modules.json", **place) is _CACHED_NO_EXIST
    else:
        if all((snapshot / file).exists() for file in small + weights):
            return True
        is_plain = "modules.json" not in small
    if is_plain or not as_encoder:
        return _has_network(snapshot)
    return (snapshot / "modules.json").exists() and _has_modules(snapshot)


def _has_modules(snapshot: Path) -> bool:
    first, *others = json.loads((snapshot / "modules.json").read_bytes())
    configured = [snapshot / each["path"] for each in others if not each["type"].endswith("Normalize")]
    dense = [snapshot / each["path"] for each in others if each["type"].endswith("Dense")]
    needs_config = [snapshot / first["path"]] if first["type"].endswith("Transformer") else []
    return (
        _has_network(snapshot / first["path"])
        and all(_has(folder, ["config.json"]) for folder in needs_config + configured)
        and all(_has(folder, _WEIGHTS) for folder in dense)
    )


def _has_network(folder: Path) -> bool:
    return _has(folder, _WEIGHTS) and _has(folder, _VOCABULARIES)


def _has(folder: Path, patterns: Sequence[str]) -> bool:
    return any(path.exists() for pattern in patterns for path in folder.glob(pattern))  # a link can be broken
