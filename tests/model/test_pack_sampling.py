"""Packs with all that is random switched on, and packs whose memory runs out inside one of CUDA's libraries."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from model import packing, training
from model.nn.draws import STEP, Draws, first_counter
from model.pack import Pack
from tests.model.test_pack import FAMILIES, families, family_of, float64, pack_of, split, task_of  # noqa: F401

STEPS = 4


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


@families
@pytest.mark.usefixtures("float64")
def test_with_dropout_and_sampling_a_pack_gives_each_seed_the_losses_of_the_hosts_loop(settings):
    settings = settings.model_copy(update={"dropout": 0.3, "validate_every": 1, "refresh_every": 1})
    splits = [split(seed) for seed in range(3)]
    task = task_of(settings)
    pack = pack_of(settings, splits, task)
    losses = torch.cat([pack.round(steps, pack.step) for steps in training.rounds(STEPS, settings)])
    for place, own in enumerate(splits):
        numbers = PacksNumbers(own.seed)
        expected = []
        with training.seeded(replace(task, seed=own.seed), settings), pytest.MonkeyPatch.context() as patch:
            network = training.build(family_of(settings).network(settings), task, settings)
            patch.setattr(np.random, "default_rng", lambda _, numbers=numbers: numbers)
            patch.setattr(torch.Tensor, "random_", lambda words, *_, numbers=numbers: numbers.draws.words(len(words)))
            for _, loss in training._trained(network, settings, own.train, STEPS, own.seed):
                expected.append(loss)
                numbers.next_step()
        torch.testing.assert_close(losses[:, place], torch.cat(expected), rtol=1e-6, atol=1e-8)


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
