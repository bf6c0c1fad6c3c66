"""Pretrained models from Hugging Face or a folder: the sentence encoder and the masked language model.

A model on the hub is named NAME or NAME@REVISION.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

from graphs.support import MissingResourceError, find_user_file, first_line, path_digest
from graphs.support.process import best_device

__all__ = ["is_on_this_machine", "load_encoder", "load_masked_model", "model_identity"]

_HUB_TIMEOUT_SECONDS = 10
_TRUST = "TUNER_TRUST_REMOTE_CODE"


def model_identity(name: str) -> str:
    """What a model adds to a cache key: a folder's content, or a hub model's name."""
    folder = find_user_file(name)
    return path_digest(folder) if folder else _hub_name(name)


def is_on_this_machine(name: str) -> bool:
    """Whether a model can be loaded without a download."""
    if find_user_file(name):
        return True
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = name.partition("@")
    names = {name, _hub_name(name)}  # old models such as bert-base-uncased have no owner
    files = ("modules.json", "config.json")
    try:
        paths = [try_to_load_from_cache(each, file, revision=revision or None) for each in names for file in files]
    except ValueError:  # not a hub name at all
        return False
    return any(isinstance(path, str) for path in paths)


def load_encoder(name: str) -> Any:
    """A sentence-transformers model, on the GPU if one may be used."""
    return _encoder_on(name, best_device())


@lru_cache(maxsize=4)  # a blend predicts with several
def _encoder_on(name: str, device: str) -> Any:
    with _loading(name, "encoder", "--encoder none does without one"):
        from sentence_transformers import SentenceTransformer

        return _load(partial(SentenceTransformer, device=device), name).float()  # it may be stored in half precision


def load_masked_model(name: str) -> tuple[Any, Any]:
    """A masked language model's tokenizer and network, on the GPU if one may be used."""
    with _loading(name, "masked language model", "other augmentations do without one"):
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        tokenizer = _load(AutoTokenizer.from_pretrained, name)
        model = _load(AutoModelForMaskedLM.from_pretrained, name)
    return tokenizer, model.to(best_device()).float().eval()


def _hub_name(name: str) -> str:
    return name if "/" in name else f"sentence-transformers/{name}"


@contextmanager
def _loading(name: str, what: str, alternative: str) -> Iterator[None]:
    """Turn any failure into one message. An unreachable hub is found out before the slow imports."""
    try:
        if not is_on_this_machine(name):
            from huggingface_hub import constants, get_session

            # Left to itself, the hub's client retries each of the model's files, loudly, for minutes.
            get_session().head(constants.ENDPOINT, timeout=_HUB_TIMEOUT_SECONDS, follow_redirects=False)
        yield
    except Exception as error:  # the hub's client raises many unrelated types
        if "trust_remote_code" in str(error):
            raise MissingResourceError(
                f"The {what} {name!r} can only be loaded by running code that comes with it. If you trust its "
                f"authors, set {_TRUST}=1 wherever it is used. Otherwise choose another."
            ) from None
        raise MissingResourceError(
            f"The {what} {name!r} could not be loaded: {first_line(error)}\nCheck its name and the connection, or give "
            f"a folder that holds it; {alternative}, and --offline leaves out whatever is missing."
        ) from error


def _load(loader: Callable[..., Any], name: str) -> Any:
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    folder = find_user_file(name)
    source, _, revision = (str(folder), "", "") if folder else name.partition("@")
    loader = partial(loader, revision=revision or None, trust_remote_code=os.environ.get(_TRUST) == "1")
    if is_on_this_machine(name):
        with suppress(OSError):  # an interrupted download, which is resumed below
            return loader(source, local_files_only=True)
    return loader(source)
