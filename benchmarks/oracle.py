"""The papers' equations, written out plainly: dense matrices, the whole corpus in every step.

The tests hold `model/` to these losses and gradients, and the benchmarks time an epoch as the baseline:

    epoch = trainer(artifacts, settings, classes, split.train)
    loss = epoch()

No computation is shared with `model/`. Only the initial weights and the projection heads, whose form
the papers leave open, are copied from a fast network, under the same names. Memory is quadratic in the
number of texts: a few gigabytes for 7,400.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, normalize

from benchmarks.networks import build_network
from graphs.views.artifacts import WORD, Artifacts
from graphs.views.graph import GraphView
from model.families.mi_delight.parameters import MiDelightSettings
from model.families.shine.parameters import ShineSettings
from model.settings import GraphModelSettings, Settings
from model.task import Labelled

__all__ = ["MiDelight", "Shine", "oracle_of", "trainer"]

_ALPHA = 0.5  # the share that label propagation takes from neighbours


class Gcn(nn.Module):
    """One graph's text vectors, Z = unit(P H) with H = Ã ReLU(Ã X W₁) W₂ (both papers, Eqs. 1 and 2)."""

    def __init__(self, view: GraphView[Any], settings: GraphModelSettings, features: str, fast: Any) -> None:
        super().__init__()
        self.settings, self.features = settings, features
        looped = torch.tensor(view.adjacency.toarray(), dtype=torch.float32) + torch.eye(view.nodes)
        scale = looped.sum(dim=1) ** -0.5
        self.a = nn.Buffer(scale[:, None] * looped * scale[None, :])
        self.p = nn.Buffer(torch.tensor(view.pooling.toarray(), dtype=torch.float32))
        self.x = None if view.features is None else nn.Buffer(torch.tensor(view.features))
        if settings.word_gnn:
            self.first, self.second = deepcopy(fast.first), deepcopy(fast.second)

    def forward(self) -> Tensor:
        if not self.settings.word_gnn:
            return normalize(self.p if self.x is None else self.p @ self.x)
        # With one-hot features, X W₁ is W₁.
        h = self.a @ (self.x @ self.first if self.x is not None and self.features == "pretrained" else self.first)
        if self.settings.activation == "relu":
            h = h.relu()
        h = self.a @ (dropout(h, self.settings.dropout, self.training) @ self.second)
        if self.x is not None and self.features == "one_hot_and_pretrained":
            h = torch.cat([h, self.x], dim=1)
        return normalize(self.p @ h)


class Encoder(nn.Module):
    """Z = Z_w ‖ Z_p ‖ Z_e, for every text."""

    def __init__(self, artifacts: Artifacts, settings: GraphModelSettings, fast: Any) -> None:
        super().__init__()
        self.views = nn.ModuleDict(
            {
                name: Gcn(view, settings, settings.word_features if name == WORD else "pretrained", fast.views[name])
                for name, view in artifacts.graphs.items()
            }
        )

    def forward(self) -> Tensor:
        return torch.cat([view() for view in self.views.values()], dim=1)


class MiDelight(nn.Module):
    """MI-DELIGHT's Eqs. 3 to 8, on N texts followed by their N augmented copies."""

    def __init__(self, artifacts: Artifacts, settings: MiDelightSettings, fast: Any) -> None:
        super().__init__()
        self.settings, self.n = settings, artifacts.texts
        self.encoder = Encoder(artifacts, settings, fast.encoder)
        self.instance_head = deepcopy(fast.instance_head) if settings.heads == "parallel" else None
        self.cluster_head, self.class_head = deepcopy(fast.cluster_head), deepcopy(fast.class_head)

    def forward(self) -> tuple[Tensor, Tensor, Tensor]:
        """Z̃, Ũ and Q."""
        z = normalize(self.encoder())
        u = normalize(self.cluster_head(z))
        return z, u, self.class_head(z if self.settings.heads == "parallel" else u)

    def scores(self) -> Tensor:
        """Class scores of the original texts, before the softmax."""
        q: Tensor = self()[2]
        return q[: self.n]

    def loss(self, labelled: Labelled) -> Tensor:
        """Eq. 8. In Eq. 7, a training text's copy counts too."""
        settings, n = self.settings, self.n
        z, u, q = self()
        rows, labels = torch.tensor(labelled.rows), torch.tensor(labelled.labels)
        loss = (cross_entropy(q[rows], labels) + cross_entropy(q[n + rows], labels)) / 2
        if settings.icl_weight:
            instances = z if self.instance_head is None else normalize(self.instance_head(z))
            i = torch.arange(2 * n)
            icl = -_log_shares(instances, settings.temperature)[i, (i + n) % (2 * n)].mean()  # Eqs. 3 and 4
            loss = loss + settings.icl_weight * icl
        if settings.ccl_weight:
            tau = settings.ccl_temperature or settings.temperature
            ccl = _swapped(u[:n], _same_component(z[n:]), tau) + _swapped(u[n:], _same_component(z[:n]), tau)
            loss = loss + settings.ccl_weight * ccl.mean()  # Eq. 6
        return loss


def _log_shares(vectors: Tensor, tau: float) -> Tensor:
    """log(exp(v_i · v_j / τ) / Σ_{k ≠ i} exp(v_i · v_k / τ)) for every i and j ≠ i."""
    return ((vectors / tau) @ vectors.T).fill_diagonal_(-torch.inf).log_softmax(dim=1)


@torch.no_grad()
def _same_component(z: Tensor) -> Tensor:
    """Y without its diagonal: whether j ≠ i lie in one component of the graph of nearest neighbours (Eq. 5)."""
    n = len(z)
    near = (z @ z.T).fill_diagonal_(-torch.inf).argmax(dim=1).numpy()
    _, component = connected_components(coo_array((np.ones(n), (np.arange(n), near)), (n, n)), directed=False)
    return torch.from_numpy(component[:, None] == component[None, :]).fill_diagonal_(False)


def _swapped(u: Tensor, y: Tensor, tau: float) -> Tensor:
    """L_i^swap of Eq. 6 for each i, with the positives averaged instead of summed."""
    return -torch.where(y, _log_shares(u, tau), 0).sum(dim=1) / y.sum(dim=1)


class Shine(nn.Module):
    """SHINE's Eqs. 3 to 6."""

    first: Tensor
    second: Tensor

    def __init__(self, artifacts: Artifacts, settings: ShineSettings, fast: Any) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(artifacts, settings, fast.encoder)
        self.first, self.second = deepcopy(fast.first), deepcopy(fast.second)

    def document_graph(self, x: Tensor) -> Tensor:
        """A_s of Eq. 4, with self-loops kept, δ_s scaled to the number of graphs, and rows that sum to 1."""
        dots = x @ x.T
        kept = (dots >= self.settings.edge_threshold * len(self.encoder.views) / 3).fill_diagonal_(True)
        a = dots * kept
        sums = a.sum(dim=1, keepdim=True)
        return a / torch.where(sums > 0, sums, 1)  # a text with no node has a row of zeros

    def scores(self) -> Tensor:
        """Eq. 5 before the softmax, for every text."""
        x: Tensor = self.encoder()
        layer, own = self.settings.document_layer, x @ self.first
        if layer == "none":
            return dropout(own.relu(), self.settings.dropout, self.training) @ self.second
        a = self.document_graph(x)
        if layer == "label_propagation":
            spread = own
            for _ in range(2):  # Zhou et al.'s F <- α A F + (1 - α) Y, as deep as the GCN
                spread = _ALPHA * (a @ spread) + (1 - _ALPHA) * own
            return spread
        return a @ (dropout((a @ own).relu(), self.settings.dropout, self.training) @ self.second)

    def loss(self, labelled: Labelled) -> Tensor:
        """Eq. 6, as a mean."""
        return cross_entropy(self.scores()[torch.tensor(labelled.rows)], torch.tensor(labelled.labels))


def oracle_of(fast: nn.Module, artifacts: Artifacts, settings: Settings) -> MiDelight | Shine:
    """The literal model, on the CPU, starting from copies of the weights of `fast`."""
    if settings.text_view:
        raise ValueError("The papers have no text view. Set text_view to false.")
    if isinstance(settings, MiDelightSettings):
        return MiDelight(artifacts, settings, fast)
    if isinstance(settings, ShineSettings) and settings.document_layer != "single_gnn":
        return Shine(artifacts, settings, fast)
    raise ValueError("The papers give equations for mi-delight, and for shine without single_gnn.")


def trainer(artifacts: Artifacts, settings: Settings, classes: int, labelled: Labelled) -> Callable[[], float]:
    """Set up a fresh oracle. Each call of the result runs one epoch (forward, backward, Adam) and gives its loss."""
    oracle = oracle_of(build_network(artifacts, settings, classes), artifacts, settings)
    own = oracle.settings
    optimiser = torch.optim.Adam(oracle.parameters(), own.learning_rate, weight_decay=own.weight_decay)

    def epoch() -> float:
        optimiser.zero_grad()
        loss = oracle.loss(labelled)
        loss.backward()
        optimiser.step()
        return loss.item()

    return epoch
