"""The network of `propagate`."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphs.views.artifacts import TEXT, WORD, Artifacts, Unseen
from model.families.propagate.parameters import PropagateSettings
from model.nn.bags import AnyRows, Pooling, library_of
from model.nn.embedding import Texts, TextSource
from model.nn.layers import Dropout
from model.nn.network import Network, Random
from model.nn.sparse import Sparse, as_tensor
from model.task import Labelled

__all__ = ["Propagate"]

_UNLABELLED_BATCH = 512

# Labelled texts followed by unlabelled ones, and the labels of the first.
Batch = tuple[Texts, Tensor]


class Propagate(Network[Batch]):
    """softmax(text_weight · E W + P V + b), where the term with the words' TF-IDF P is optional.

    Self-training adds the cross-entropy of random texts, under dropout, against the network's own
    labels for them wherever it is at least `confidence` sure.
    """

    def __init__(self, artifacts: Artifacts, settings: PropagateSettings, classes: int, device: torch.device) -> None:
        super().__init__()
        self._settings, self._texts, self._device = settings, artifacts.texts, device
        self._source = TextSource(artifacts, settings, device)
        assert self._source.vectors is not None
        self.packs, self._vectors = self._source.pads_well, self._source.vectors
        self.weight = nn.Parameter(torch.zeros(self._vectors.shape[1], classes))
        self.bias = nn.Parameter(torch.zeros(classes))
        words = artifacts.graphs.get(WORD)
        self.word_weight = None if words is None else nn.Parameter(torch.zeros(words.nodes, classes))
        self.dropout = Dropout(settings.dropout)

    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        extra, batches = _UNLABELLED_BATCH if self._settings.self_training else 0, []
        for chosen in labelled:
            rows = library_of(chosen.rows).concat([chosen.rows, rng.integers(self._texts, size=extra)])
            batches.append((self._source.select(rows), as_tensor(chosen.labels, self._device)))
        return batches

    def loss(self, batch: Batch) -> Tensor:
        texts, labels = batch
        count = len(labels)
        vectors = self._vectors.index_select(0, texts.rows)
        scores = self._classify(self.dropout(vectors), texts.pooling)
        loss = self.label_loss(scores[:count], labels)
        if self._settings.self_training:
            with torch.no_grad():
                sureness, guesses = self._classify(vectors, texts.pooling)[count:].softmax(dim=1).max(dim=1)
            errors = functional.cross_entropy(scores[count:], guesses, reduction="none")
            loss = loss + self._settings.self_training * (errors * (sureness >= self._settings.confidence)).mean()
        return loss

    def scores(self, rows: AnyRows) -> Tensor:
        texts = self._source.select(rows)
        return self._classify(self._vectors.index_select(0, texts.rows), texts.pooling)

    def scorer(self) -> Callable[[Unseen], Tensor]:
        smooth = self._source.smoother()
        assert smooth is not None

        def score(unseen: Unseen) -> Tensor:
            pooling = {name: Sparse(seen.pooling, self._device) for name, seen in unseen.items() if name == WORD}
            return self._classify(smooth(unseen[TEXT]), pooling)

        return score

    def _classify(self, vectors: Tensor, pooling: Mapping[str, Pooling]) -> Tensor:
        scores = self._settings.text_weight * (vectors @ self.weight) + self.bias
        return scores if self.word_weight is None else scores + pooling[WORD] @ self.word_weight
