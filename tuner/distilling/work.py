"""The unit of work of a distillation: train one student, export it, and measure the exported file."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, softmax

from graphs.support.capacity import peak_bytes
from model.task import Split
from tuner.distilling.exporting import export
from tuner.distilling.measuring import fidelity
from tuner.distilling.settings import StudentSettings
from tuner.distilling.training import Lesson
from tuner.distilling.transfer_set import TransferSet
from tuner.runtime.queue import Job, Outcome
from tuner.runtime.worker import Shared
from tuner.serving.network import Network
from tuner.store.distillations import Exported

__all__ = ["train_student"]


def train_student(shared: Shared, job: Job, splits: Sequence[Split]) -> Iterator[Outcome]:
    """A `Shared.train`. The job's views are the `transfer` set and, unless it needs none, its `pretrained` encoder."""
    started = time.time()
    views = {name: shared.views[key] for name, key in job.views[0].items()}
    transfer: TransferSet = views["transfer"]
    lesson = Lesson(StudentSettings(**job.params), transfer, views.get("pretrained"), shared.device)
    lesson.train()
    model = export(lesson.student, lesson.samples())
    outputs = Network(model, lesson.tokenizer).run(transfer.held_out_texts)
    probabilities = expit(outputs.logits) if transfer.multi_label else softmax(outputs.logits, axis=1)
    taught = transfer.probabilities[transfer.held_out]
    scores = fidelity(probabilities, taught, transfer.multi_label, transfer.none_applies)
    if transfer.holds_out_labels and lesson.refit():
        model = export(lesson.student, lesson.samples())

    original = transfer.original[transfer.held_out]
    exported = Exported(
        model=np.frombuffer(model, np.uint8),
        tokenizer=np.frombuffer(lesson.tokenizer.to_str().encode(), np.uint8),
        logits=outputs.logits[original],
        novelty=outputs.novelty[original],
        known=outputs.known[original],
        teacher_novelty=np.empty(0) if transfer.novelty is None else lesson.wanted_novelty(),
    )
    result = {
        "seed": splits[0].seed,
        **scores,
        "held_out": int(original.sum()),
        "started": started,
        "seconds": time.time() - started,
        "peak_memory_mb": peak_bytes() / 2**20,
        "device": shared.device,
    }
    yield Outcome(result, exported)
