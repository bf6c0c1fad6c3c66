"""Decide what one run reserves, from the request and from what the cluster has or can grow to."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from graphs.support import InputError, say
from graphs.support.clock import check_time
from graphs.support.process import best_device
from graphs.support.yaml_files import read_yaml
from tuner.internals import autoscaler_groups
from tuner.runtime.session import is_private

__all__ = [
    "Compute",
    "Slot",
    "choose_slot",
    "gpu_fraction",
    "live_runs",
    "live_shapes",
    "node_shapes",
    "require_fit",
    "runs_to_request",
    "usable_memory",
]

_GIB = 2**30
_RUN_BYTES = 2.5 * _GIB  # a CUDA context and the tensors of a step
_ARTIFACT_COPIES = 4  # the views, their transposes and products, and a vector for each text
_MOST_PER_GPU = 8
_UNITS = 10_000  # Ray counts resources in ten-thousandths
_WAIT_NOTICE_SECONDS = 20

Shape = Mapping[str, float]


class Compute(BaseModel):
    """Where runs go and what each one reserves. None leaves the choice to shorttune.

    Attributes:
        address: A running Ray cluster; None starts a private one on this machine.
        gpus_per_trial: A share of one GPU; 0 keeps runs on CPUs.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    address: str | None = None
    cpus_per_trial: float | None = Field(default=None, gt=0)
    gpus_per_trial: float | None = Field(default=None, ge=0, le=1)
    max_concurrent: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Slot:
    """The resources of one run. `memory` is the bytes of its share of a GPU; without any, seeds are not packed."""

    cpus: float
    gpus: float
    memory: int = 0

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


def gpu_fraction(artifact_bytes: int, gpu_bytes: int, most: int = _MOST_PER_GPU) -> float:
    """The smallest share of a GPU that should hold one run, with at most `most` runs on the GPU."""
    runs = max(min(int(gpu_bytes / (_RUN_BYTES + _ARTIFACT_COPIES * artifact_bytes)), most, _MOST_PER_GPU), 1)
    return math.floor(_UNITS / runs) / _UNITS


def usable_memory(free: int, total: int, reserved: float) -> int:
    """A GPU's bytes, less what is held outside Ray. Runs that have `reserved` a share are counted by Ray already."""
    return min(total, free + int(reserved * total))


def require_fit(slot: Slot, shapes: Sequence[Shape]) -> None:
    """Refuse a slot that no node can ever hold: Ray would wait for ever. An empty shape is unknown."""
    if min(slot.resources.values()) < 1 / _UNITS:
        raise InputError(f"Ray cannot reserve {slot}. Raise --cpus-per-trial or --gpus-per-trial to {1 / _UNITS:g}.")
    if not any(not shape or slot.count_in(shape) for shape in shapes):
        nodes = sorted({f"{shape.get('CPU', 0):g} CPUs with {shape.get('GPU', 0):g} GPUs" for shape in shapes})
        raise InputError(
            f"No node can run a trial that needs {slot}; the nodes have {'; '.join(nodes)}. "
            "Lower or drop --cpus-per-trial and --gpus-per-trial."
        )


def choose_slot(compute: Compute, artifact_bytes: int) -> Slot:
    """The slot to use on the connected cluster. GPUs are used if it has any, or can start any."""
    shapes = node_shapes()
    cpus = compute.cpus_per_trial or 1
    gpus = compute.gpus_per_trial
    with_gpus = [shape for shape in shapes if shape.get("GPU")]
    if gpus is None and not with_gpus:
        gpus = 0
        if not all(shapes):
            say("Some workers have not joined yet. If they have GPUs, --gpus-per-trial waits for those and uses them.")
    require_fit(Slot(cpus, 1 if gpus is None else gpus), shapes)
    memory = 0 if gpus == 0 else _gpu_memory()
    if gpus != 0 and not memory:
        say("Ray lists a GPU, but torch cannot use CUDA there, so training runs on CPUs.")
    if gpus is None:
        # A share that the node's CPUs cannot fill would only lower each run's memory cap.
        most = max(math.ceil(Slot(cpus, 0).count_in(shape) / shape["GPU"]) for shape in with_gpus)
        gpus = gpu_fraction(artifact_bytes, memory, most) if memory else 0
    slot = Slot(cpus, gpus, int(gpus * memory))
    say(f"Each run reserves {slot}.")
    return slot


def node_shapes() -> list[Shape]:
    """The resources of each live node, and of each kind that an autoscaler may add. An empty shape is unknown."""
    return live_shapes() + [shape for shape, _ in _worker_groups()]


def live_runs(slot: Slot) -> int:
    """How many runs fit on the live nodes."""
    return sum(slot.count_in(shape) for shape in live_shapes())


def runs_to_request(slot: Slot) -> int:
    """As many runs as fit on the live nodes, and some that wait: only those make an autoscaler add nodes.

    A run that waits was suggested from older results, so the cluster is asked to double at most.
    """
    live = live_runs(slot)
    ceiling = sum(slot.count_in(shape) * count for shape, count in _worker_groups())
    return max(live + 1, min(2 * live, ceiling))


def live_shapes() -> list[Shape]:
    """The resources of each live node."""
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _worker_groups() -> list[tuple[Shape, int]]:
    """The kinds of node that an autoscaler may add, and the most that it runs of each."""
    if is_private():
        return []
    cluster_file = Path.home() / "ray_bootstrap_config.yaml"
    if cluster_file.exists():
        kinds = read_yaml(cluster_file).get("available_node_types", {}).values()
        groups = [(kind.get("resources") or {}, kind.get("max_workers", 0)) for kind in kinds]
    else:
        groups = autoscaler_groups()
    # On-premise workers have an empty shape, which is dropped once all of them have joined.
    all_joined = len(live_shapes()) > sum(count for _, count in groups)
    return [(shape, count) for shape, count in groups if count and (shape or not all_joined)]


def _gpu_memory() -> int:
    """Ask a GPU node for the memory that Ray's shares divide, or 0 without CUDA. That makes an autoscaler start one."""
    import ray

    def probe() -> tuple[int, int]:
        import torch

        return torch.cuda.mem_get_info() if best_device() == "cuda" else (0, 0)

    answer = ray.remote(num_cpus=0, num_gpus=0.01)(probe).remote()
    if not ray.cluster_resources().get("GPU"):
        say("Waiting for a GPU worker to start. --gpus-per-trial 0 would use CPUs instead.")
    said = time.monotonic()
    while not ray.wait([answer], timeout=1)[0]:
        check_time()
        if time.monotonic() - said > _WAIT_NOTICE_SECONDS:
            said = time.monotonic()
            say("Still waiting for a GPU.")
    free, total = ray.get(answer)
    reserved = 1 - ray.available_resources().get("GPU", 0) / ray.cluster_resources().get("GPU", 1)
    return usable_memory(free, total, reserved)
