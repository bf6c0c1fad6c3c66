"""What a Ray worker runs, in a real actor, on a CPU and, where there is one, on CUDA."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import ray

from benchmarks.networks import network_families
from graphs.data.datasets import load_dataset
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from tests.support import QUICK, made_up_rows, write_csv
from tuner.experiment.protocol import Protocol, Splitter
from tuner.experiment.provenance import training_code
from tuner.runtime.queue import Job
from tuner.runtime.slots import Slot
from tuner.runtime.tune_driver import _Trainable
from tuner.runtime.worker import Shared

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
SLOTS = {"cpu": Slot(1, 0), "cuda": Slot(1, 0.25, 2**30)}


@pytest.fixture(scope="module")
def on(ray_cluster, tmp_path_factory):
    """`on(device)` is that device's actor, which can `train` a seed and `call` any function."""
    corpus = load_dataset(str(write_csv(tmp_path_factory.mktemp("data") / "news.csv", made_up_rows())))
    builder, splits, actors = ArtifactBuilder(corpus.texts), Splitter(corpus, Protocol()).search_splits(), {}

    @ray.remote(num_cpus=0)
    class Actor:
        worker = None

        def train(self, shared, job, slot):
            """As Tune reuses an actor. Here its views and its slot may change too."""
            if not self.worker:
                self.worker = object.__new__(_Trainable)
                self.worker.setup({"job": job}, shared, splits, slot, training_code())
            self.worker._shared, self.worker._slot = shared, slot
            self.worker.reset_config({"job": job})
            _, (outcome,) = self.worker.step()["outcome"]
            return outcome

        def call(self, function, *arguments):
            return function(*arguments)

    def actor(device):
        if device not in actors:
            actors[device] = Actor.options(num_gpus=SLOTS[device].gpus).remote()

        def call(function, *arguments):
            return ray.get(actors[device].call.remote(function, *arguments))

        def train(family, seed=0, slot=SLOTS[device], **params):
            augmentation = {"augmentation": "deletion"} if family == "mi-delight" else {}
            settings = make_settings(family, QUICK | augmentation | params)
            shared = Shared.of([builder.build(settings)], len(corpus.classes))
            shared = replace(shared, views={key: ray.put(view) for key, view in shared.views.items()})
            job = Job("one", family, settings.model_dump(), [builder.keys(settings)], range(seed, seed + 1))
            return ray.get(actors[device].train.remote(shared, job, slot))

        return SimpleNamespace(call=call, train=train)

    yield actor
    for handle in actors.values():
        ray.kill(handle)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", network_families())
def test_each_family_learns(on, device, family):
    outcome = on(device).train(family, max_steps=40)
    assert outcome.failure is None
    assert outcome.result["device"] == device
    assert outcome.result["accuracy"] > 0.6  # chance is a third


@pytest.mark.parametrize("device", DEVICES)
def test_graph_tensors_are_made_once_per_actor(on, device):
    def mark():
        """Each graph's device, and whether an earlier call has seen these very tensors."""
        from model.nn.view_tensors import _graphs

        found = []
        for on_devices in _graphs.values():
            for place, tensors in on_devices.items():
                found.append((place.type, hasattr(tensors, "seen")))
                tensors.seen = True
        return found

    actor = on(device)
    assert actor.train("shine").failure is None
    count = len(actor.call(mark))
    assert count
    assert actor.train("shine", seed=1, hidden_size=8).failure is None
    assert actor.call(mark) == [(device, True)] * count


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_run_out_of_memory_fails_alone(on):
    def leave(spare):
        import resource

        import psutil

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = psutil.Process().memory_info().data + spare if spare else hard
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))

    actor = on("cpu")
    before = actor.train("shine", fast_matmul=False).result
    actor.call(leave, 150 * 2**20)
    try:
        # oneDNN does not say that memory is why it fails.
        assert actor.train("shine", hidden_size=4096, fast_matmul=False).failure.startswith("out of memory (")
        after = actor.train("shine", fast_matmul=False).result  # the failed run's memory came back
    finally:
        actor.call(leave, None)
    assert (after["pid"], after["log_loss"]) == (before["pid"], before["log_loss"])


def test_a_path_that_starts_with_a_tilde_means_the_same_in_a_worker(on):
    assert on("cpu").train("propagate").failure is None
    assert on("cpu").call(os.path.expanduser, "~/encoder") == str(Path.home() / "encoder")


def test_any_exception_is_returned_with_its_type(on):
    outcome = on("cpu").train("propagate", learning_rate=1e30)
    assert outcome.failure == "DivergedError: the loss is not finite by step 10"
    assert outcome.result.keys() == {"node"}


@pytest.mark.cuda
def test_a_run_beyond_its_share_of_the_gpu_fails_alone(on):
    def memory():
        import torch

        torch.cuda.empty_cache()  # the cap is checked only when torch asks the device for more
        return torch.cuda.memory_reserved(), torch.cuda.get_device_properties(0).total_memory

    actor = on("cuda")
    before = actor.train("shine").result
    held, total = actor.call(memory)
    small = Slot(1, (held + 150 * 2**20) / total)
    failure = actor.train("shine", slot=small, hidden_size=4096).failure
    assert failure.startswith("out of memory in its share of a GPU")
    after = actor.train("shine", slot=small).result
    assert after["pid"] == before["pid"]
    assert after["peak_gpu_memory_mb"] * 2**20 <= small.gpus * total
    assert actor.train("shine", hidden_size=4096).failure is None  # so it was the cap, not the device
