"""Replay a training step as a CUDA graph, once it has been seen to do what the plain kernels do."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from graphs.support import first_line
from graphs.support.process import is_out_of_memory

__all__ = ["Step", "checked", "failed_captures", "record_cuda_graph"]

Step = Callable[[], Tensor]  # changes its state in place, and returns the losses
_CHECKED_STEPS = 3  # the later ones show whether the weights and the random numbers move on
_TOLERANCE = 2e-3  # some gradients are summed in an order that varies
failed_captures: list[str] = []  # why, in this process, which should then take no more work


def record_cuda_graph(step: Step) -> Step:
    """Record the step on the GPU, and return a function that replays it."""
    if failed_captures:
        raise RuntimeError(failed_captures[0])
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()  # libraries set a stream up on first use, which cannot be recorded
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    pool = torch.cuda.graph_pool_handle()
    try:
        # The outer context brings back the stream, which `graph` does only if the capture ends well.
        with torch.cuda.stream(side), torch.cuda.graph(graph, pool=pool, stream=side):
            losses = step()
    except RuntimeError as error:
        if not is_out_of_memory(error):
            failed_captures.append(first_line(error))
        _abandon(graph, pool)
        raise

    def replay() -> Tensor:
        graph.replay()
        return losses.clone()

    return replay


def _abandon(graph: Any, pool: Any) -> None:
    """Undo what a capture that broke off leaves behind, so that plain kernels can go on."""
    graph.reset()
    device = torch.cuda.current_device()
    with suppress(RuntimeError):  # the capture got as far as closing its pool
        torch._C._cuda_endAllocateToPool(device, pool)
        torch._C._cuda_releasePool(device, pool)
    # Random numbers are refused until some capture has ended.
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        torch.zeros(1, device="cuda")


def checked(step: Step, record: Callable[[Step], Step], state: Sequence[Tensor]) -> tuple[Step, str | None]:
    """The recorded step, or else the plain one and the reason. All `state` of the step is left as it was."""
    before = [tensor.detach().clone() for tensor in state]

    def restore() -> None:
        for tensor, saved in zip(state, before, strict=True):
            tensor.detach().copy_(saved)

    def losses_of(run: Step) -> Tensor:
        restore()
        return torch.stack([run() for _ in range(_CHECKED_STEPS)])

    try:
        expected = losses_of(step)
        replay = record(step)
        if torch.allclose(losses_of(replay), expected, _TOLERANCE, equal_nan=True):
            return replay, None
        return step, "its losses differ from those of plain kernels"
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        return step, first_line(error)
    finally:
        restore()
