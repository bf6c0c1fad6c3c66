"""Seeds in a pack. These run on a CPU, where packing does not pay but computes the same."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.networks import build_network, family_of
from model import packing, training
from model.nn import bags
from model.nn.draws import STEP, Draws, first_counter
from model.pack import Pack
from model.task import DivergedError, Labelled, Split, Task
from tests.model.support import CLASSES, every_variant, random_artifacts, small

VARIANTS = every_variant()
variants = pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
FAMILIES = {
    "mi-delight": small("mi-delight", text_view=True, contrast_batch=16, label_batch=8),
    "shine": small("shine", text_view=True, edge_threshold=2.0, refresh_every=3, label_batch=8),
    "propagate": small("propagate", word_graph=True, self_training=1.0, confidence=0.34, label_batch=8),
}
families = pytest.mark.parametrize("settings", FAMILIES.values(), ids=FAMILIES)
TEXTS = 200
# Companions can change the order of a seed's sums, and so the last bits of each step in float32.
ROUNDING = 100 * np.finfo(np.float32).eps


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def split(seed, train=12, validation=12):
    rows = np.random.default_rng(seed).permutation(np.arange(3, TEXTS))
    parts = (Labelled(part, part % CLASSES) for part in (np.append(rows[3:train], [0, 1, 2]), rows[-validation:]))
    return Split(seed, *parts, np.arange(validation) % 2 == 1)


def task_of(settings, **more):
    return Task(random_artifacts(settings, texts=TEXTS), CLASSES, **more)


def pack_of(settings, splits, task=None):
    return Pack(family_of(settings).network(settings), task or task_of(settings), settings, splits)


def assert_same(fit, expected, tolerance=ROUNDING):
    assert (fit.steps, fit.steps_run) == (expected.steps, expected.steps_run)
    assert fit.weights.keys() == expected.weights.keys()
    np.testing.assert_allclose(fit.cross_fitted, expected.cross_fitted, atol=tolerance)


@variants
def test_a_pack_of_ten_gives_each_seed_what_the_hosts_loop_gives_it_alone(settings, float64, monkeypatch):
    # The two draw other random numbers, so all that is random is off or, for self-training, the same.
    settings = settings.model_copy(update={"dropout": 0.0, "contrast_batch": 0, "edge_threshold": 2.0})
    settings, splits = settings.model_copy(update={"refresh_every": 3}), [split(seed) for seed in range(10)]
    monkeypatch.setattr(Draws, "integers", lambda _, high, size: torch.arange(size) % high)
    task, family = task_of(settings), family_of(settings)
    pack = pack_of(settings, splits, task)
    losses = torch.cat([pack.round(steps, pack.step) for steps in training.rounds(6, settings)])

    class Same:
        def integers(self, high, size):
            return np.arange(size) % high

    monkeypatch.setattr(np.random, "default_rng", lambda _: Same())
    for place in (0, 4, 9):
        own = replace(task, train=splits[place].train, seed=place)
        alone = family.validate(own, settings, splits[place].validation, splits[place].second_fold)
        assert_same(pack.checkpoints.fit(place, alone.weights, {}), alone, 1e-6)
        with training.seeded(own, settings):
            network = training.build(family.network(settings), own, settings)
            expected = torch.cat([loss for _, loss in training._trained(network, settings, own.train, 6, place)])
        torch.testing.assert_close(losses[:, place], expected, rtol=1e-6, atol=1e-8)


@families
def test_with_dropout_and_sampling_a_seed_does_not_depend_on_its_companions(settings, float64):
    settings = settings.model_copy(update={"max_steps": 36, "patience": 1, "learning_rate": 0.2})
    splits = [split(seed, 12 + seed, 20 - seed) for seed in range(10)]
    together = pack_of(settings, splits).train()
    assert len({fit.steps_run for fit in together}) > 1  # so some were carried along after they had stopped
    for places in ([3], [9, 0]):
        for place, fit in zip(places, pack_of(settings, [splits[at] for at in places]).train(), strict=True):
            assert_same(fit, together[place], 1e-5)
            assert fit.statistics == together[place].statistics


@families
def test_a_seed_that_diverges_harms_no_other(settings):
    splits = [split(seed) for seed in range(3)]
    expected, pack = pack_of(settings, splits).train(), pack_of(settings, splits)
    for tensor in pack.state.values():
        if tensor.requires_grad:
            tensor.detach()[1] = torch.nan
    first, diverged, last = pack.train()
    assert isinstance(diverged, DivergedError)
    assert str(diverged) == "the loss is not finite by step 3"
    assert_same(first, expected[0])
    assert_same(last, expected[2])


@families
def test_a_packed_seed_learns_weights_that_predict_without_the_pack(settings):
    settings, unseen = settings.model_copy(update={"max_steps": 45, "confidence": 0.8}), np.arange(3, TEXTS)
    task = task_of(settings)
    (fit,) = pack_of(settings, [split(0, 30, 30)], task).train()
    predicted = build_network(task.artifacts, settings, CLASSES, fit.weights).probabilities(unseen).argmax(axis=1)
    assert (predicted == unseen % CLASSES).mean() > 2 / 3  # twice chance


class Counting(TorchDispatchMode):
    operators = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operators += 1
        return operation(*args, **kwargs or {})


@variants
def test_a_step_of_ten_seeds_dispatches_about_as_many_operators_as_a_step_of_one(settings):
    counts = []
    for seeds in (1, 10):
        pack = pack_of(settings.model_copy(update={"label_batch": 8}), [split(seed) for seed in range(seeds)])
        pack.round(range(1), pack.step)
        with Counting() as counting:
            pack.step()
        counts.append(counting.operators)
    assert 20 < counts[1] <= 1.2 * counts[0]


@variants
def test_a_whole_round_runs_on_tensors_that_have_no_values(settings, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, _: module)  # it has nothing to move, and trips over fakes
    with FakeTensorMode(allow_non_fake_inputs=True):
        pack = pack_of(settings.model_copy(update={"label_batch": 8}), [split(0), split(1, 14, 9)])
        losses = pack.round(range(1), pack.step)
        assert losses.shape == (1, 2)
        with pytest.raises(RuntimeError, match="_local_scalar_dense"):
            losses.sum().item()


def test_packs_follow_the_memory_and_halve_when_it_runs_out(monkeypatch):
    settings, sizes, splits = FAMILIES["propagate"], [], [split(seed) for seed in range(10)]
    family, task, train = family_of(settings), task_of(settings), Pack.train
    one = packing.seed_bytes(family.network(settings), task, settings, splits[0])

    def within_two(pack):
        sizes.append(len(pack.checkpoints.running))
        if sizes[-1] > 2:
            raise torch.OutOfMemoryError("full")
        return train(pack)

    expected = pack_of(settings, splits).train()
    monkeypatch.setattr(Pack, "train", within_two)
    fits = list(family.validate_many(replace(task, memory=6 * one), settings, splits))
    assert sizes == [5, 3, 2, 2, 2, 2, 2]
    for fit, other in zip(fits, expected, strict=True):
        assert_same(fit, other)


def test_seeds_whose_steps_differ_in_shape_go_into_other_packs():
    settings, splits = small("mi-delight"), [split(0, 12), split(1, 13), split(2, 12)]
    fits = family_of(settings).validate_many(task_of(settings, memory=2**30), settings, splits)
    for fit, own in zip(fits, splits, strict=True):
        assert_same(fit, pack_of(settings, [own]).train()[0], 1e-2)


def test_texts_too_long_to_pad_train_one_by_one_and_say_so(monkeypatch):
    monkeypatch.setattr(bags, "_WIDEST", 2)
    settings = small("shine")
    (fit,), (plain,) = (
        family_of(settings).validate_many(task_of(settings, memory=memory), settings, [split(0)])
        for memory in (2**30, 0)
    )
    assert_same(fit, plain, 0)
    assert "one by one" in fit.notice
    assert plain.notice is None


def frozen(step):
    losses = step()
    return lambda: losses


def refusing(step):
    step()
    raise RuntimeError("operation not permitted when stream is capturing")


@families
@pytest.mark.parametrize(("record", "notice"), [(lambda step: step, None), (frozen, "differ"), (refusing, "permitted")])
def test_a_recorded_step_is_checked_and_the_check_leaves_no_trace(settings, record, notice):
    splits = [split(0), split(1)]
    for fit, plain in zip(pack_of(settings, splits).train(record), pack_of(settings, splits).train(), strict=True):
        assert_same(fit, plain, 0)
        assert notice in fit.notice if notice else fit.notice is None


@pytest.mark.cuda
@families
def test_on_cuda_the_step_is_a_graph_and_gives_what_a_cpu_does(settings):
    splits = [split(seed) for seed in range(4)]
    on_cuda = pack_of(settings, splits, task_of(settings, device="cuda")).train()
    for fit, expected in zip(on_cuda, pack_of(settings, splits).train(), strict=True):
        assert fit.notice is None
        assert_same(fit, expected, 0.02)


def test_draws_are_splitmix64_and_differ_between_seeds_steps_and_calls():
    # The first outputs of the reference generator from a state of zero.
    assert Draws(torch.tensor(1 - 2**32)).words(2).tolist() == [0xE220A8397B1DCDAF - 2**64, 0x6E789E6AA1B965F4]
    sources = [Draws(torch.tensor(first_counter(seed) + step * STEP)) for seed in (0, 1) for step in (0, 1)]
    words = torch.cat([draws.words(1000) for draws in sources for _ in range(2)])
    assert len(words.unique()) == len(words)
    chosen = sources[0].choice(50, 20, replace=False, below=torch.tensor(20))
    assert sorted(chosen.tolist()) == list(range(20))
