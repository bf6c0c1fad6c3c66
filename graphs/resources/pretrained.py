"""Pretrained models from Hugging Face or a folder: the sentence encoder and the masked language model.

A model on the hub is named NAME or NAME@REVISION. Unless that is a commit, it stands for the commit that is on this
machine or, if none is, for the hub's latest.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from graphs.resources import hub
from graphs.support import MissingResourceError, find_user_file, first_line, path_digest
from graphs.support.process import best_device

__all__ = [
    "is_on_this_machine",
    "keeping_commits",
    "load_encoder",
    "load_masked_model",
    "model_commit",
    "model_identity",
    "model_name",
    "unload_encoders",
]

_TRUST = "TUNER_TRUST_REMOTE_CODE"
_ENCODER = ("encoder", "--encoder none does without one")
_MASKED = ("masked language model", "other augmentations do without one")
# On a GPU, transformers would otherwise fetch compiled code from the hub, and run it.
_NO_KERNELS = {"use_kernels": False}
_kept_commits: ContextVar[Mapping[str, str]] = ContextVar("kept_commits")
_folders: dict[str, tuple[dict[str, int], str]] = {}  # when their files last changed, and their digest


def model_name(name: str) -> str:
    """What a model adds to a record's name, the same on every machine: a folder's content, or a hub model's name."""
    folder = find_user_file(name)
    if not folder:
        return hub.with_owner(name)
    stamps = {str(path): path.stat().st_ctime_ns for path in (folder, *folder.rglob("*")) if path.exists()}
    if name in _folders and _folders[name][0] != stamps:  # trained again, while this process may hold the old one
        del _folders[name]
        _encoder_on.cache_clear()
    if name not in _folders:
        _folders[name] = stamps, path_digest(folder)
    return _folders[name][1]


def model_identity(name: str) -> str:
    """What a model adds to a cache key: a folder's content, or a hub model's name and commit."""
    return model_name(_at_commit(name, model_commit(name)))


def model_commit(name: str) -> str:
    """The commit that a name stands for, which may take a download. Empty for a folder."""
    repo, _, revision = name.partition("@")
    if find_user_file(name) or Path(name).is_absolute():
        return ""
    if hub.is_commit(revision):
        return revision
    with _loading(name, *_ENCODER):
        kept = _kept_commits.get({}).get(name)
        return kept or hub.cached_commit(repo, revision) or hub.download(repo, revision).name


@contextmanager
def keeping_commits(commits: Mapping[str, str], *, offline: bool) -> Iterator[None]:
    """For a while, let these names stand for these commits, whatever has come since."""
    for name, commit in commits.items() if offline else ():
        if not is_on_this_machine(_at_commit(name, commit), as_encoder=False):
            raise MissingResourceError(
                f"This began with {_at_commit(name, commit)}, which is not on this machine. Run without --offline, "
                "or begin anew with another --name."
            )
    token = _kept_commits.set(commits)
    try:
        yield
    finally:
        _kept_commits.reset(token)


def is_on_this_machine(name: str, *, as_encoder: bool = True) -> bool:
    """Whether a model can be loaded without a download. An encoder takes more files than a masked language model."""
    repo, _, revision = _at_commit(name, _kept_commits.get({}).get(name, "")).partition("@")
    return bool(find_user_file(name) or hub.cached_snapshot(repo, revision, as_encoder=as_encoder))


def load_encoder(name: str) -> Any:
    """A sentence-transformers model, on the GPU if one may be used."""
    return _encoder_on(_at_commit(name, model_commit(name)), best_device())


def unload_encoders() -> None:
    """Let go of those that are loaded."""
    _encoder_on.cache_clear()


@lru_cache(maxsize=6)  # a blend of the large space may predict with so many
def _encoder_on(name: str, device: str) -> Any:
    with _loading(name, *_ENCODER):
        folder = _folder(name, as_encoder=True)  # an unreachable hub is found out before the slow import
        from sentence_transformers import SentenceTransformer

        options = _NO_KERNELS | {"dtype": "float32"}  # it may be stored in half precision
        encoder = _load(partial(SentenceTransformer, device=device, model_kwargs=options), folder)
        _check_vocabulary(getattr(encoder, "tokenizer", None))
        return encoder.float()  # the modules after its transformer too


def load_masked_model(name: str) -> tuple[Any, Any]:
    """A masked language model's tokenizer and network, on the GPU if one may be used."""
    with _loading(name, *_MASKED):
        folder = _folder(_at_commit(name, _kept_commits.get({}).get(name, "")), as_encoder=False)
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        tokenizer = _load(AutoTokenizer.from_pretrained, folder)
        _check_vocabulary(tokenizer)
        model = _load(partial(AutoModelForMaskedLM.from_pretrained, **_NO_KERNELS), folder)
    return tokenizer, model.to(best_device()).float().eval()


@contextmanager
def _loading(name: str, what: str, alternative: str) -> Iterator[None]:
    """Turn any failure into one message."""
    try:
        yield
    except Exception as error:  # the hub's client raises many unrelated types
        if "trust_remote_code" in str(error):
            raise MissingResourceError(
                f"The {what} {name!r} can only be loaded by running code that comes with it. If you trust its "
                f"authors, set {_TRUST}=1 wherever it is used. Otherwise choose another."
            ) from error
        raise MissingResourceError(
            f"The {what} {name!r} could not be loaded: {first_line(error)}\nCheck its name and the connection, or give "
            f"a folder that holds it; {alternative}, and --offline leaves out whatever is missing."
        ) from error


def _at_commit(name: str, commit: str) -> str:
    """The name of that very commit, if one is given."""
    return f"{name.partition('@')[0]}@{commit}" if commit else name


def _folder(name: str, as_encoder: bool) -> Path:
    if folder := find_user_file(name):
        return folder
    if Path(name).is_absolute():
        raise FileNotFoundError("there is no such folder.")
    repo, _, revision = name.partition("@")
    return hub.cached_snapshot(repo, revision, as_encoder=as_encoder) or hub.download(repo, revision)


def _load(loader: Callable[..., Any], folder: Path) -> Any:
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    is_trusted = os.environ.get(_TRUST) == "1"
    try:
        return loader(str(folder), trust_remote_code=is_trusted, local_files_only=True)
    except OSError:
        # An adapter's base model, and some models' code, lie in another repository.
        if not (is_trusted or (folder / "adapter_config.json").exists()):
            raise
    return loader(str(folder), trust_remote_code=is_trusted)


def _check_vocabulary(tokenizer: Any) -> None:
    """Without its files, transformers makes a tokenizer to which every word is unknown."""
    if hasattr(tokenizer, "all_special_ids") and len(tokenizer) <= len(tokenizer.all_special_ids):
        raise FileNotFoundError("its tokenizer's files are missing.")
