"""Replay a training step as a CUDA graph, once it has been seen to do what the plain kernels do."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from graphs.support import first_line

__all__ = ["Step", "checked", "record_cuda_graph"]

Step = Callable[[], Tensor]  # changes its state in place, and returns the losses
_CHECKED_STEPS = 3  # the later ones show whether the weights and the random numbers move on
_TOLERANCE = 2e-3  # some gradients are summed in an order that varies


def record_cuda_graph(step: Step) -> Step:
    """Record the step on the GPU, and return a function that replays it."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()  # libraries set a stream up on first use, which cannot be recorded
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        losses = step()

    def replay() -> Tensor:
        graph.replay()
        return losses.clone()

    return replay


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
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        return step, first_line(error)
    finally:
        restore()
