"""Run a student's ONNX graph on texts."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

__all__ = ["Network", "Outputs", "default_threads", "open_session"]

_OUTPUTS = ["logits", "novelty"]
_TOKENS_PER_THREAD = 512  # in one call, so that a transformer's activations stay in the cache
_BARE_TOKENS_PER_THREAD = 4096  # a model with no special tokens is so light that each call's overhead counts
_TEXTS_AT_ONCE = 4096  # bounds the memory that their tokens take

Floats = NDArray[np.float32]


class Outputs(NamedTuple):
    """A row for each text.

    Attributes:
        logits: Calibrated. [texts, classes]
        novelty: From 0 to 1.
        known: Whether the text has a token of its own that is in the vocabulary.
    """

    logits: Floats
    novelty: Floats
    known: NDArray[np.bool_]


class Network:
    """A graph and its tokenizer, which truncates to the graph's window and does not pad. It is thread-safe."""

    def __init__(self, model: bytes | Path, tokenizer: Tokenizer, threads: int | None = None) -> None:
        self._threads = threads or default_threads()
        self._session = open_session(model, self._threads)
        self._tokenizer = tokenizer
        self._unknown = _unknown_id(tokenizer)
        self._frame = len(tokenizer.encode(""))  # the tokens that every text gets
        self._tokens_per_call = self._threads * (_TOKENS_PER_THREAD if self._frame else _BARE_TOKENS_PER_THREAD)
        self._classes = self._call([tokenizer.encode("a").ids or [0]])[0].shape[1]

    def run(self, texts: Sequence[str]) -> Outputs:
        """A text longer than the window is read in several, whose outputs are averaged by their numbers of tokens."""
        if len(texts) <= _TEXTS_AT_ONCE:
            return self._run_part(texts)
        parts = [self._run_part(texts[at : at + _TEXTS_AT_ONCE]) for at in range(0, len(texts), _TEXTS_AT_ONCE)]
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))

    def _run_part(self, texts: Sequence[str]) -> Outputs:
        windows: list[list[int]] = []
        starts = []
        for encoding in self._encode(texts):
            starts.append(len(windows))
            windows.append(encoding.ids)
            for rest in encoding.overflowing:
                windows.append(rest.ids)
        logits, novelty = self._run_windows(windows)
        known = np.array([len(ids) - ids.count(self._unknown) > self._frame for ids in windows], bool)
        if len(windows) == len(texts):
            return Outputs(logits, novelty, known)
        weights = np.array([max(len(ids) - self._frame, 1) for ids in windows], np.float64)
        outputs = np.column_stack([logits, novelty])
        means = np.add.reduceat(outputs * weights[:, None], starts) / np.add.reduceat(weights, starts)[:, None]
        rounded = means.astype(np.float32)
        return Outputs(rounded[:, :-1], rounded[:, -1], np.logical_or.reduceat(known, starts))

    def _encode(self, texts: Sequence[str]) -> Iterator[Encoding]:
        encode = self._tokenizer.encode_batch_fast
        if self._threads > 1:
            return iter(encode(list(texts)))
        return (encode([text])[0] for text in texts)  # a longer list would be spread over all cores

    def _run_windows(self, windows: list[list[int]]) -> tuple[Floats, Floats]:
        """Only windows of equal length share a call, so that none is padded."""
        if len(windows) == 1 and windows[0]:
            return self._call(windows)
        by_length = defaultdict(list)
        for row, ids in enumerate(windows):
            by_length[len(ids)].append(row)
        by_length.pop(0, None)  # a graph cannot average over no tokens
        logits = np.zeros((len(windows), self._classes), np.float32)
        novelty = np.ones(len(windows), np.float32)
        for length, rows in by_length.items():
            size = max(self._tokens_per_call // length, 1)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                logits[batch], novelty[batch] = self._call([windows[row] for row in batch])
        return logits, novelty

    def _call(self, windows: list[list[int]]) -> tuple[Floats, Floats]:
        ids = np.array(windows, np.int64)
        logits, novelty = self._session.run(_OUTPUTS, {"input_ids": ids, "attention_mask": np.ones_like(ids)})
        return logits, novelty


def default_threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return int(asked)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _container_cores() or cores)


def _container_cores() -> int | None:
    """A container that is given two cores' worth of time still sees all of the host's."""
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(int(quota) // int(period), 1)
    except (OSError, ValueError):  # no such file, or a quota of "max"
        return None


def open_session(model: bytes | Path, threads: int) -> onnxruntime.InferenceSession:
    """On the CPU, with this many threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch that it meets
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads leave the cores to others
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _unknown_id(tokenizer: Tokenizer) -> int:
    """-1 if every text can be spelt. A Unigram model does not name its unknown token."""
    name = getattr(tokenizer.model, "unk_token", "<unk>")
    unknown = tokenizer.token_to_id(name) if name else None
    return -1 if unknown is None else int(unknown)
