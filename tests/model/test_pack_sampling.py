"""Packs with all that is random switched on, and packs whose memory runs out inside one of CUDA's libraries."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from model import packing, training
from model.nn.bags import Bags
from model.nn.draws import STEP, Draws, first_counter
from model.nn.layers import Dropout
from model.pack import Pack
from model.task import Labelled
from tests.model.test_pack import FAMILIES, families, family_of, float64, pack_of, split, task_of  # noqa: F401

STEPS = 4
SPLITS = [split(seed) for seed in range(3)]


class PacksNumbers:
    """Hands the host's loop the random numbers that a seed draws in a pack."""

    def __init__(self, seed):
        self.counter = torch.tensor(first_counter(seed) - STEP)
        self.next_step()

    def next_step(self):
        self.counter = self.counter + STEP
        self.draws = Draws(self.counter)

    def integers(self, high, size):
        return self.draws.integers(high, size).numpy()

    def choice(self, high, size, replace=True):
        return self.draws.choice(high, size, replace).numpy()


def packed(settings, dropout):
    settings = settings.model_copy(update={"dropout": dropout, "validate_every": 1, "refresh_every": 1})
    task = task_of(settings)
    pack = pack_of(settings, SPLITS, task)
    return settings, task, torch.cat([pack.round(steps, pack.step) for steps in training.rounds(STEPS, settings)])


@families
@pytest.mark.usefixtures("float64")
def test_with_sampled_labels_and_contrast_a_pack_gives_each_seed_the_losses_of_the_hosts_loop(settings):
    settings, task, losses = packed(settings, dropout=0.0)
    for place, own in enumerate(SPLITS):
        numbers = PacksNumbers(own.seed)
        expected = []
        with training.seeded(replace(task, seed=own.seed), settings), pytest.MonkeyPatch.context() as patch:
            network = training.build(family_of(settings).network(settings), replace(task, train=own.train), settings)
            patch.setattr(np.random, "default_rng", lambda _, numbers=numbers: numbers)
            for _, loss in training._trained(network, settings, own.train, STEPS, own.seed):
                expected.append(loss)
                numbers.next_step()
        torch.testing.assert_close(losses[:, place], torch.cat(expected), rtol=1e-6, atol=1e-8)


@families
@pytest.mark.usefixtures("float64")
def test_with_dropout_too_a_pack_gives_each_seed_the_losses_of_a_plain_network(settings, monkeypatch):
    # The host's loop pads nothing, so the same numbers would drop other values there. Here the rows are tensors.
    without_dropout = packed(settings, dropout=0.0)[2]
    settings, task, losses = packed(settings, dropout=0.3)
    assert (losses != without_dropout)[-1].all()
    monkeypatch.setattr(
        Bags, "weighted_product", lambda bags, values, dense: (values[..., None] * dense[bags.columns]).sum(1)
    )
    for place, own in enumerate(SPLITS):
        numbers = PacksNumbers(own.seed)
        with training.seeded(replace(task, seed=own.seed), settings):
            network = training.build(family_of(settings).network(settings), replace(task, train=own.train), settings)
        optimiser = training.adam(network.parameters(), settings)
        for step in range(STEPS):
            network.refresh(torch.tensor(own.pool.rows), step)
            for layer in network.modules():
                if isinstance(layer, Dropout):
                    layer.draws = numbers.draws
            chosen = own.train.take(numbers.choice(len(own.train), settings.label_batch, replace=False))
            (batch,) = network.batches([Labelled(*map(torch.tensor, (chosen.rows, chosen.labels)))], numbers.draws)
            optimiser.zero_grad()
            loss = network.train().loss(batch)
            loss.backward()
            optimiser.step()
            numbers.next_step()
            torch.testing.assert_close(losses[step, place], loss.detach(), rtol=1e-6, atol=1e-8)


def test_a_failed_allocation_of_cublas_halves_a_pack_and_another_error_does_not(monkeypatch):
    settings = FAMILIES["propagate"]
    splits = [split(seed) for seed in range(4)]
    arguments = family_of(settings).network(settings), task_of(settings, memory=2**40), settings, splits
    status = "CUBLAS_STATUS_ALLOC_FAILED"
    sizes = []

    def within_two(pack):
        sizes.append(len(pack.checkpoints.running))
        if sizes[-1] > 2:
            raise RuntimeError(f"CUDA error: {status} when calling `cublasCreate(handle)`")
        return ["fit"] * sizes[-1]

    monkeypatch.setattr(Pack, "train", within_two)
    assert packing.train_in_packs(*arguments) == ["fit"] * 4
    assert sizes == [4, 2, 2]
    status = "CUBLAS_STATUS_NOT_SUPPORTED"
    with pytest.raises(RuntimeError, match=status):
        packing.train_in_packs(*arguments)
