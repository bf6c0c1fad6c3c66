"""What the training loop needs from a family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from graphs.views.artifacts import Unseen
from model.nn.bags import AnyRows
from model.nn.draws import Draws
from model.task import Labelled, Rows

__all__ = ["Network", "Random"]

Random = np.random.Generator | Draws


class Network[Batch](nn.Module, ABC):
    """A family's network. Its constructor takes `(artifacts, settings, classes, device)`.

    Only parameters and buffers are saved. To label new texts it is made again, on views with a further row for each,
    so their shapes must not depend on the number of rows.

    Work on the host belongs in `batches`, which is called once for all the steps between two
    validations. `loss` is the step, and must not wait for the device.

    Attributes:
        packs: Whether several seeds can train as one. Then `batches`, `loss` and `scores` also run under `torch.vmap`,
            with rows and labels in tensors and with `Draws`, and no shape in them may depend on a tensor's values.
    """

    packs = False
    head_starts: Tensor  # of each class, in training; `model.training.build` sets them

    @abstractmethod
    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        """Put the inputs of one step for each entry of `labelled` on the device."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The training loss."""

    def label_loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The cross-entropy with a head start for common classes, which a rare one learns to make up for.

        This is the logit adjustment of Menon et al. (2021). On even classes it changes nothing.
        """
        return nn.functional.cross_entropy(scores + self.head_starts, labels)

    @abstractmethod
    def scores(self, rows: AnyRows) -> Tensor:
        """Class scores before the softmax. [rows, classes]"""

    def refresh(self, rows: Tensor, steps: int) -> None:
        """In a pack, before each round: bring one seed's buffers up to date, in place, for its labelled `rows`."""

    def scorer(self) -> Callable[[Unseen], Tensor] | None:
        """With fixed weights on a CPU: `scores` of new texts, with all work on the corpus done beforehand."""
        return None

    def statistics(self) -> dict[str, float]:
        """Figures about the network that are worth recording with each seed."""
        return {}

    @torch.no_grad()
    def probabilities(self, rows: Rows) -> NDArray[np.float64]:
        """Class probabilities, without dropout. [rows, classes]"""
        self.eval()
        return self.scores(rows).double().softmax(dim=1).cpu().numpy()
