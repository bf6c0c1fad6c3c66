"""The network of MI-DELIGHT."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from graphs.views.artifacts import Artifacts, Unseen
from model.families.mi_delight.parameters import MiDelightSettings
from model.nn.bags import AnyRows, library_of
from model.nn.embedding import TextEmbedding, Texts
from model.nn.layers import projection_head, unit
from model.nn.losses import cluster_loss, instance_loss
from model.nn.network import Network, Random
from model.nn.sparse import as_tensor
from model.task import Labelled

__all__ = ["MiDelight"]

# Texts; the places and labels of the labelled ones and their copies; and where the contrasted ones begin.
Batch = tuple[Texts, Tensor, Tensor, int]


class MiDelight(Network[Batch]):
    """L = CE + η·ICL + ζ·CCL (Eq. 8).

    Hierarchical heads: ICL acts on Z, CCL on U = Φ(Z), which is half as wide, and Ψ(U) gives the
    classes. Parallel heads: each of the three has its own projection of Z.
    """

    def __init__(self, artifacts: Artifacts, settings: MiDelightSettings, classes: int, device: torch.device) -> None:
        super().__init__()
        self._settings, self._texts, self._device = settings, artifacts.texts, device
        self._parallel = settings.heads == "parallel"
        self.encoder = TextEmbedding(artifacts, settings, device)
        self.packs, size = self.encoder.source.pads_well, self.encoder.size
        half = max(size // 2, 1)
        self.instance_head = projection_head(size, half, half) if self._parallel else nn.Identity()
        self.cluster_head = projection_head(size, half, half)
        self.class_head = projection_head(size if self._parallel else half, half, classes)

    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        batches = []
        for chosen in labelled:
            xp, pairs = library_of(chosen.rows), self._contrasted(chosen.rows, rng)
            own, rows = (xp.concat([part, part + self._texts]) for part in (chosen.rows, pairs))
            # The whole corpus holds the labelled texts already, and a head's batch norm must not count them twice.
            places, start = own, 0
            if len(pairs) < self._texts:
                rows, places, start = xp.concat([own, rows]), xp.arange(len(own), device=own.device), len(own)
            targets = as_tensor(places, self._device), as_tensor(xp.concat([chosen.labels] * 2), self._device)
            batches.append((self.encoder.source.select(rows), *targets, start))
        return batches

    def loss(self, batch: Batch) -> Tensor:
        texts, places, labels, start = batch
        settings = self._settings
        vectors = unit(self.encoder(texts))
        projected = unit(self.cluster_head(vectors))
        scores = self.class_head(vectors if self._parallel else projected)
        loss = self.label_loss(scores.index_select(0, places), labels)
        contrasted = vectors[start:]
        if settings.icl_weight:
            instances = unit(self.instance_head(contrasted)) if self._parallel else contrasted
            loss = loss + settings.icl_weight * instance_loss(instances, settings.temperature)
        if settings.ccl_weight:
            temperature = settings.ccl_temperature or settings.temperature
            loss = loss + settings.ccl_weight * cluster_loss(contrasted, projected[start:], temperature)
        return loss

    def scores(self, rows: AnyRows) -> Tensor:
        return self._classify(self.encoder(self.encoder.source.select(rows)))

    def scorer(self) -> Callable[[Unseen], Tensor]:
        embed = self.encoder.embedder()
        return lambda unseen: self._classify(embed(unseen))

    def _classify(self, embedded: Tensor) -> Tensor:
        vectors = unit(embedded)
        scores: Tensor = self.class_head(vectors if self._parallel else unit(self.cluster_head(vectors)))
        return scores

    def _contrasted(self, like: AnyRows, rng: Random) -> AnyRows:
        if self._settings.contrast_batch and not (self._settings.icl_weight or self._settings.ccl_weight):
            return like[:0]
        if 0 < self._settings.contrast_batch < self._texts:
            return rng.choice(self._texts, self._settings.contrast_batch, replace=False)
        everything: AnyRows = library_of(like).arange(self._texts, device=like.device)
        return everything
