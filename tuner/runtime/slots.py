"""Decide what one run reserves, from the request and from what the cluster has or can grow to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphs.errors import InputError
from graphs.progress import say
from tuner.runtime.compute import Compute

__all__ = ["Slot", "choose_slot", "gpu_fraction", "node_shapes", "require_fit"]

_GIB = 2**30
_RUN_BYTES = 2.5 * _GIB  # a CUDA context and the tensors of a step
_ARTIFACT_COPIES = 4  # the views, their transposes and products, and SHINE's snapshot of all texts
_MOST_PER_GPU = 8
_WAIT_NOTICE_SECONDS = 20

Shape = Mapping[str, float]


@dataclass(frozen=True)
class Slot:
    """The resources of one run."""

    cpus: float
    gpus: float

    def __str__(self) -> str:
        return f"{self.cpus:g} CPU" + (f" and {self.gpus:g} GPU" if self.gpus else "")

    @property
    def resources(self) -> dict[str, float]:
        """In Ray's terms."""
        return {"CPU": self.cpus} | ({"GPU": self.gpus} if self.gpus else {})

    def count_in(self, shape: Shape) -> int:
        """How many fit on a node. Fractions of a GPU pack per device."""
        by_cpus = math.floor(shape.get("CPU", 0) / self.cpus + 1e-6)
        return min(by_cpus, int(shape.get("GPU", 0)) * math.floor(1 / self.gpus + 1e-6)) if self.gpus else by_cpus


def gpu_fraction(artifact_bytes: int, gpu_bytes: int) -> float:
    """The smallest share of a GPU that should hold one run."""
    runs = min(max(int(gpu_bytes / (_RUN_BYTES + _ARTIFACT_COPIES * artifact_bytes)), 1), _MOST_PER_GPU)
    return math.floor(1e4 / runs) / 1e4  # Ray counts in ten-thousandths


def require_fit(slot: Slot, shapes: Sequence[Shape]) -> None:
    """Refuse a slot that no node can ever hold: Ray would wait for ever. An empty shape is unknown."""
    if not any(not shape or slot.count_in(shape) for shape in shapes):
        nodes = sorted({f"{shape.get('CPU', 0):g} CPUs with {shape.get('GPU', 0):g} GPUs" for shape in shapes})
        raise InputError(
            f"No node can run a trial that needs {slot}; the nodes have {'; '.join(nodes)}. "
            "Lower or drop --cpus-per-trial and --gpus-per-trial."
        )


def choose_slot(compute: Compute, artifact_bytes: int) -> Slot:
    """The slot to use on the connected cluster. GPUs are used if it has any, or can start any."""
    shapes = node_shapes()
    cpus, gpus = compute.cpus_per_trial or 1, compute.gpus_per_trial
    if gpus is None and not any(shape.get("GPU") for shape in shapes):
        gpus = 0
    require_fit(Slot(cpus, 1 if gpus is None else gpus), shapes)
    if gpus != 0:
        memory = _gpu_memory()
        if memory is None:
            say("Ray lists a GPU, but torch cannot use CUDA there, so training runs on CPUs.")
        if gpus is None:
            gpus = gpu_fraction(artifact_bytes, memory) if memory else 0
    slot = Slot(cpus, gpus)
    say(f"Each run reserves {slot}.")
    return slot


def node_shapes() -> list[Shape]:
    """The resources of the live nodes, and of those that an autoscaler may add."""
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]] + _scalable_shapes()


def _scalable_shapes() -> list[Shape]:
    import ray
    import yaml

    if ray.util.get_node_ip_address() != "127.0.0.1" and (path := Path.home() / "ray_bootstrap_config.yaml").exists():
        config = yaml.safe_load(path.read_text())
        kinds: dict[str, Any] = config.get("available_node_types", {})
        return [kind.get("resources") or {} for kind in kinds.values() if kind.get("max_workers")]
    # KubeRay's autoscaler reports its groups to the head. Ray has no public call for them.
    reported = ray._private.state.state.get_cluster_config()
    return [dict(group.resources) for group in reported.node_group_configs if group.max_count] if reported else []


def _gpu_memory() -> int | None:
    """Ask a GPU node for its memory, which also makes an autoscaler start one."""
    import ray

    def probe() -> int | None:
        import torch

        return torch.cuda.get_device_properties(0).total_memory if torch.cuda.is_available() else None

    answer = ray.remote(num_cpus=0, num_gpus=0.01)(probe).remote()
    if not ray.cluster_resources().get("GPU"):
        say("Waiting for a GPU worker to start. --gpus-per-trial 0 would use CPUs instead.")
    while not ray.wait([answer], timeout=_WAIT_NOTICE_SECONDS)[0]:
        say("Still waiting for a GPU.")
    memory: int | None = ray.get(answer)
    return memory
