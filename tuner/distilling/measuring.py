"""How faithful and how quick an exported student is."""

import platform
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from graphs.support import digest
from model.metrics import Probabilities, decide
from tuner.serving.network import Network
from tuner.store.distillations import Exported

__all__ = ["fidelity", "speed", "this_machine"]

_SINGLE_TEXTS = 40
_BATCH_TEXTS = 256


def fidelity(student: Probabilities, teacher: Probabilities, multi_label: bool, none_applies: bool) -> dict[str, float]:
    """From the probabilities of both for the same texts.

    `agreement` is the share of texts with the same answer. It understates quality, as the two differ most where the
    teacher is unsure. So `expected_loss` takes the teacher's calibrated probabilities for the truth, and says how much
    lower the student's F1 then is: over all answers, or by class if that is worse, since a rare class must not be lost.
    """
    marks = [_marks(each, multi_label, none_applies) for each in (student, teacher)]
    losses = _expected_f1(marks[1], teacher) - _expected_f1(marks[0], teacher)
    return {"agreement": float((marks[0] == marks[1]).all(axis=1).mean()), "expected_loss": float(losses.max())}


def speed(exported: Exported, texts: Sequence[str]) -> dict[str, Any]:
    """On one thread, from a text to its logits. It counts the thread's own time, so a busy machine matters little."""
    network = Network(exported.model.tobytes(), Tokenizer.from_buffer(exported.tokenizer.tobytes()), threads=1)
    network.run(texts[:2])
    single = [_seconds(partial(network.run, [text])) for text in texts[:_SINGLE_TEXTS]]
    batch = texts[:_BATCH_TEXTS]
    return {
        "ms": 1000 * statistics.median(single),
        "texts_per_second": len(batch) / _seconds(partial(network.run, batch)),
        "megabytes": len(exported.model) / 1e6,
        "machine": this_machine(),
    }


def this_machine() -> str:
    """A digest by which times from elsewhere can be told."""
    return digest(platform.node(), platform.machine())


def _marks(probabilities: Probabilities, multi_label: bool, none_applies: bool) -> NDArray[np.bool_]:
    decided = decide(probabilities, multi_label, none_applies)
    return np.asarray(decided if multi_label else decided[:, None] == np.arange(probabilities.shape[1]))


def _expected_f1(marks: NDArray[np.bool_], truth: Probabilities) -> NDArray[np.float64]:
    """Micro and macro. With one label to a text, the first is the accuracy."""
    hits = 2 * (marks * truth).sum(axis=0)
    sizes = marks.sum(axis=0) + truth.sum(axis=0) + 1e-9
    return np.array([hits.sum() / sizes.sum(), (hits / sizes).mean()])


def _seconds(work: Callable[[], object]) -> float:
    began = time.thread_time()
    work()
    return max(time.thread_time() - began, 1e-6)
