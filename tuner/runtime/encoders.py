"""Spread encoding over a cluster's GPUs or, if it has none, over its cores.

Workers download nothing and keep nothing: an encoder reaches them through the object store, and its vectors go back to
the driver's cache.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ray

from graphs.resources.encoding import ByLayer, Chunks, Encoding
from graphs.resources.pretrained import load_encoder, unload_encoders
from graphs.support import RunError, first_line, say
from graphs.support.clock import check_time
from graphs.support.process import allowing_gpu
from graphs.support.scratch import temporary_folder
from tuner.experiment.provenance import other_code, training_code
from tuner.runtime.session import restore_home
from tuner.runtime.slots import Compute, Slot, live_runs

__all__ = ["ClusterEncoders"]

_GPU_SHARE = 0.51  # over a half, so that each GPU gets one, and trials may have the rest
_MOST_DEATHS = 8  # of workers, with no chunk in between
_POLL_SECONDS = 0.5


class _Encoder:
    """What a worker runs."""

    def load(self, files: Mapping[str, bytes], slot: Slot, code: str) -> str:
        """Load an encoder from its files, and return this node's address."""
        import torch

        restore_home()
        node: str = ray.util.get_node_ip_address()
        if training_code() != code:
            raise RunError(other_code(node, code))
        torch.set_num_threads(max(1, int(slot.cpus)))
        with temporary_folder() as folder, allowing_gpu(bool(slot.gpus)):
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            self._encoder = load_encoder(str(folder))
        unload_encoders()  # so that the next one takes its place in memory
        return node

    def encode(self, encoding: Encoding, texts: Sequence[str]) -> ByLayer:
        return encoding.run(self._encoder, texts)


@dataclass
class _Worker:
    """An actor, and the `answer` that it owes: for a `chunk`, or else for loading its `encoder`."""

    actor: Any
    slot: Slot
    encoder: str = ""
    node: str = ""
    answer: Any = None
    chunk: int | None = None


class ClusterEncoders:
    """Encodes on the connected cluster. Its workers keep their slots until they are released."""

    def __init__(self, compute: Compute) -> None:
        self._compute = compute
        self._workers: list[_Worker] = []
        self._files: dict[str, Any] = {}
        self._deaths = 0

    def encode(self, encoding: Encoding, chunks: Sequence[Sequence[str]]) -> Chunks:
        """Each chunk with its vectors, as they arrive. A worker gets its next chunk when it is free."""
        left = dict(enumerate(chunks))
        shares: Counter[str] = Counter()
        while left:
            check_time()
            self._grow(len(left))
            for worker in self._workers:
                if worker.answer is None:
                    self._employ(worker, encoding, left)
            owed = {worker.answer: worker for worker in self._workers}
            for answer in ray.wait(list(owed), timeout=_POLL_SECONDS)[0]:
                worker = owed[answer]
                place = worker.chunk
                vectors = self._collect(worker)
                if vectors is not None and place in left:
                    shares[worker.node] += len(left[place])
                    yield left.pop(place), vectors
        say(f"Encoded by node: {', '.join(f'{count:,} on {node}' for node, count in sorted(shares.items()))}.")
        for worker in self._workers:
            worker.chunk = None  # a late answer must not be taken for one of the next call's

    def release(self) -> None:
        """End the workers, which frees their slots and their memory."""
        while self._workers:
            ray.kill(self._workers.pop().actor)

    def _slot(self) -> Slot:
        on_gpu = Slot(1, _GPU_SHARE)
        return on_gpu if self._compute.gpus_per_trial != 0 and live_runs(on_gpu) else Slot(1, 0)

    def _grow(self, chunks: int) -> None:
        """Nodes come and go. Without any, one worker that waits makes an autoscaler start one."""
        slot = self._slot()
        wanted = min(max(1, live_runs(slot)), self._compute.max_concurrent or chunks, chunks)
        kind = ray.remote(num_cpus=slot.cpus, num_gpus=slot.gpus, scheduling_strategy="SPREAD")(_Encoder)
        lacking = wanted - sum(worker.slot == slot for worker in self._workers)
        self._workers += [_Worker(kind.remote(), slot) for _ in range(lacking)]

    def _employ(self, worker: _Worker, encoding: Encoding, left: Mapping[int, Sequence[str]]) -> None:
        if worker.encoder != encoding.encoder:
            worker.encoder = encoding.encoder
            worker.answer = worker.actor.load.remote(self._shipped(encoding.encoder), worker.slot, training_code())
            return
        # In the end a chunk goes to several, so nothing waits for a slow node, or for Ray to miss a dead one.
        takers = Counter(each.chunk for each in self._workers)
        worker.chunk = min(left, key=takers.__getitem__)
        worker.answer = worker.actor.encode.remote(encoding, left[worker.chunk])

    def _collect(self, worker: _Worker) -> ByLayer | None:
        """Its vectors, if that is what it owed and it still lives."""
        try:
            answer = ray.get(worker.answer)
        except ray.exceptions.RayTaskError as error:
            raise RunError(
                f"A worker could not encode with {worker.encoder}: {first_line(error.cause)}\n"
                "Mend that on every node, or encode on the head first, with `shorttune prepare`."
            ) from error
        except ray.exceptions.RayError as error:
            self._lose(worker, error)
            return None
        worker.answer = worker.chunk = None
        if isinstance(answer, str):
            worker.node = answer
            return None
        self._deaths = 0
        return dict(answer)

    def _lose(self, worker: _Worker, error: Exception) -> None:
        self._workers.remove(worker)
        ray.kill(worker.actor)
        self._deaths += 1
        if self._deaths >= _MOST_DEATHS + len(self._workers):
            raise RunError(
                f"{self._deaths} workers in a row died while encoding: {first_line(error)}\n"
                "If they lack memory, lower --max-concurrent. What is encoded is kept."
            ) from error
        say("A worker was lost while encoding. Its texts go to another.")

    def _shipped(self, encoder: str) -> Any:
        """Its files, in the object store."""
        if encoder not in self._files:
            with temporary_folder() as folder:
                load_encoder(encoder).save(str(folder), create_model_card=False)
                paths = [path for path in folder.rglob("*") if path.is_file()]
                self._files[encoder] = ray.put({str(path.relative_to(folder)): path.read_bytes() for path in paths})
        return self._files[encoder]
