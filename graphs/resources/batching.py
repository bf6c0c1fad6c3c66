"""Batch texts for a transformer so that little of its work is padding.

Texts of as many characters still differ in their tokens: batched by characters, short texts cost half as much again.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["batches_by_tokens", "in_text_order"]

Places = NDArray[np.intp]


def batches_by_tokens(encoder: Any, texts: Sequence[str], size: int) -> list[Places]:
    """The places of the texts in each batch. A batch has at most `size` texts, with about as many tokens each."""
    if len(texts) <= size:
        return [np.arange(len(texts))]
    lengths = [len(tokens) for tokens in encoder.tokenizer(list(texts))["input_ids"]]
    return np.array_split(np.argsort(lengths, kind="stable"), math.ceil(len(texts) / size))


def in_text_order(batches: Sequence[Places]) -> Places:
    """For each text, its row among the batches' results."""
    return np.concatenate(batches).argsort()
