"""Train a student on its teacher's answers (Hinton et al., 2015)."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from torch import Tensor, nn
from torch.nn import functional

from graphs.resources.encoding import reduced_precision
from graphs.support.clock import check_time
from model.calibration import calibrated
from model.task import DivergedError, Rows
from tuner.distilling.batches import Batches
from tuner.distilling.bodies import Body, Layers, Ngrams, Words
from tuner.distilling.network import StudentNetwork
from tuner.distilling.pretrained import Pretrained, byte_tokenizer
from tuner.distilling.settings import StudentSettings
from tuner.distilling.transfer_set import TransferSet

__all__ = ["Lesson"]

_BATCH = 32
_SHARPNESS = 0.5  # the temperature of the targets: a student should spend itself on the likeliest classes
_HEAD_RATE = 0.003
_WARM_UP = 0.1
_HEAD_PENALTY = 0.001
_HEAD_STEPS = 60
_SAMPLE = 256


class Lesson:
    """One student's training. Call `train`, and then `refit` if it is to learn the held-out texts too."""

    def __init__(
        self, settings: StudentSettings, transfer: TransferSet, pretrained: Pretrained | None, device: str
    ) -> None:
        torch.manual_seed(0)
        self.tokenizer = pretrained.tokenizer if pretrained else byte_tokenizer()
        self.batches = Batches(self.tokenizer, transfer.texts, device)
        self.student = StudentNetwork(_body(settings, pretrained), transfer.probabilities.shape[1]).to(device)
        self._settings = settings
        self._transfer = transfer
        self._device = device
        self._probabilities = self._tensor(transfer.probabilities)
        self._targets = self._tensor(calibrated(transfer.probabilities, _SHARPNESS, transfer.multi_label))
        self._features = torch.empty(0)

    def train(self) -> None:
        """Held-out texts give only its temperature and the scale of its novelty."""
        transfer = self._transfer
        rows = np.flatnonzero(~transfer.held_out)
        if self._settings.epochs:
            self._tune(rows)
        self._features = self._read(np.arange(len(transfer.texts)))
        if not self._features.isfinite().all():
            raise DivergedError("its features stopped being finite")
        if not self._settings.epochs:
            self._features = self.student.standardise(self._features)
            self._fit_head(rows)
        self.student.locate_classes(self._features[rows.tolist()], self._probabilities[rows.tolist()])
        real = np.flatnonzero(transfer.held_out & transfer.original)
        self.student.scale_novelty(self._features[real.tolist()], self.wanted_novelty())
        self.student.temperature = self._temperature(np.flatnonzero(transfer.held_out))

    def refit(self) -> bool:
        """Let a frozen student's head learn from every text. A tuned one would have to begin again, and does not."""
        if not self._settings.epochs:
            self._fit_head(np.arange(len(self._features)))
        return not self._settings.epochs

    def samples(self) -> list[tuple[Tensor, Tensor]]:
        """Token ids and masks of some training texts, in batches."""
        rows = np.flatnonzero(~self._transfer.held_out)[:_SAMPLE]
        return [self.batches.inputs(batch) for batch in self.batches.by_length(rows, _BATCH)]

    def wanted_novelty(self) -> NDArray[np.float64]:
        """For the real held-out texts: the teacher's, which knows of any strangers among them.

        Where it has learnt their labels they would all seem familiar, so their novelty is spread evenly instead.
        """
        transfer = self._transfer
        real = transfer.held_out & transfer.original
        if transfer.novelty is None or transfer.holds_out_labels:
            return np.linspace(0, 1, int(real.sum()) + 2)[1:-1]
        return transfer.novelty[real]

    def _tune(self, rows: Rows) -> None:
        settings, student = self._settings, self.student
        rng = np.random.default_rng(0)
        student.standardise(self._read(rng.permutation(rows)[:_SAMPLE]))
        vectors = self._tensor(self._transfer.vectors)
        to_vectors = nn.Linear(student.body.width, max(vectors.shape[1], 1), device=self._device)
        optimisers = _optimisers(student.body, [student.head, to_vectors], settings.learning_rate)
        steps = [batch for _ in range(settings.epochs) for batch in self.batches.shuffled(rows, _BATCH, rng)]
        schedules = [torch.optim.lr_scheduler.LambdaLR(each, lambda at: _rate(at / len(steps))) for each in optimisers]
        student.train()
        for batch in steps:
            check_time()
            with reduced_precision():
                features = student.features(*self.batches.inputs(batch)).float()
            loss = self._loss(student.head(features), self._targets[batch])
            if settings.vector_weight and vectors.numel():
                loss -= (
                    settings.vector_weight * functional.cosine_similarity(to_vectors(features), vectors[batch]).mean()
                )
            loss.backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()

    @torch.no_grad()
    def _read(self, rows: Rows) -> Tensor:
        """The features of these rows, in their order."""
        self.student.eval()
        features = torch.empty(len(self._transfer.texts), self.student.body.width, device=self._device)
        for batch in self.batches.by_length(rows, _BATCH):
            check_time()
            features[batch] = self.student.features(*self.batches.inputs(batch))
        return features[rows]

    def _fit_head(self, rows: Rows) -> None:
        """A logistic regression on soft targets."""
        head = self.student.head
        features, targets = self._features[rows], self._targets[rows]
        nn.init.zeros_(head.weight)
        optimiser = torch.optim.LBFGS(head.parameters(), max_iter=_HEAD_STEPS, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            value = self._loss(head(features), targets) + _HEAD_PENALTY * head.weight.square().sum()
            value.backward()
            return value

        optimiser.step(loss)

    @torch.no_grad()
    def _temperature(self, held_out: Rows) -> float:
        """The teacher is calibrated, so its probabilities say how often each of the student's answers is right."""
        logits = self.student.head(self._features[held_out])
        probabilities = self._probabilities[held_out]
        best = minimize_scalar(lambda log: float(self._loss(logits / np.exp(log), probabilities)), bounds=(-3, 3))
        return float(np.exp(best.x))

    def _loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        if self._transfer.multi_label:
            return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)
        return functional.cross_entropy(logits, targets)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def _body(settings: StudentSettings, pretrained: Pretrained | None) -> Body:
    if pretrained is None:
        return Ngrams(settings.width or 0)
    if settings.kind == "words":
        return Words(pretrained.transformer, settings.width or 0)
    return Layers(pretrained.transformer, settings.layers or 0, tuned=bool(settings.epochs))


def _optimisers(body: Body, heads: list[nn.Module], rate: float) -> list[torch.optim.Optimizer]:
    learning = [each for each in body.parameters() if each.requires_grad]
    of_heads = torch.optim.AdamW(nn.ModuleList(heads).parameters(), _HEAD_RATE, fused=True)
    if isinstance(body, Ngrams):  # a step touches few of its rows
        return [of_heads, torch.optim.SparseAdam(learning, rate)]
    return [of_heads, torch.optim.AdamW(learning, rate, fused=True)]


def _rate(progress: float) -> float:
    """Up in a straight line, and down in another."""
    return min((progress + 0.01) / _WARM_UP, (1 - progress) / (1 - _WARM_UP), 1)
