import math

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.networks import Run, refit, train
from model import training
from model.nn.network import Network
from model.task import Labelled, Task
from model.training import DivergedError
from tests.model.support import CLASSES, random_artifacts, small, split_of, trained_probabilities

FAMILIES = ["mi-delight", "shine", "propagate"]


class Scripted(Network):
    """After step t, it gives class 0 the probabilities `script[t - 1]`: one for each half of validation."""

    def __init__(self, script):
        super().__init__()
        self.script, self.seen = script, []
        self.weight = nn.Parameter(torch.zeros(1))
        self.step = nn.Buffer(torch.tensor(0))

    def batches(self, labelled, rng):
        return list(labelled)

    def loss(self, batch):
        assert self.training
        self.seen.append(batch)
        self.step += 1
        return self.weight.sum()

    def scores(self, rows):
        assert not self.training
        right = torch.tensor(self.script[self.step - 1], dtype=torch.float64)[rows % 2]
        return torch.stack([right, 1 - right], dim=1).log()

    def statistics(self):
        return {"step": float(self.step)}


@pytest.fixture
def scripted():
    """Run the real loop on a scripted network, where class 0 is always right."""

    def run(script, **params):
        pairs = [entry if isinstance(entry, tuple) else (entry, entry) for entry in script]
        network = Scripted(pairs)
        settings = small("propagate", **{"max_steps": len(script), "validate_every": 1, "patience": 99} | params)
        validation = Labelled(np.arange(4), np.zeros(4, np.int64))
        task = Task(None, 2, Labelled(np.arange(10, 20), np.arange(10) % 2))
        fit = training.train(lambda *_: network, task, settings, validation, validation.rows % 2 == 1)
        network.load_state_dict({name: torch.tensor(array) for name, array in fit.weights.items()})
        return Run(fit, network)

    return run


def test_training_stops_when_patience_runs_out_and_restores_the_best_checkpoint(scripted):
    run = scripted([0.5, 0.4, 0.8, 0.6, 0.7, 0.99], patience=2)
    assert (run.fit.steps, run.fit.steps_run, run.fit.statistics) == (3, 5, {"step": 3})
    assert run.network.probabilities(np.arange(2))[:, 0] == pytest.approx([0.8, 0.8])


def test_patience_counts_validations_not_steps(scripted):
    run = scripted([0.1, 0.9] + [0.5] * 10, patience=2, validate_every=2)
    assert (run.fit.steps, run.fit.steps_run) == (2, 6)


def test_a_tiny_gain_moves_the_checkpoint_but_does_not_prolong_training(scripted):
    run = scripted([0.8, 0.80001, 0.80002, 0.99], patience=2)
    assert (run.fit.steps, run.fit.steps_run) == (3, 3)


def test_the_last_steps_are_validated_too(scripted):
    run = scripted([0.1, 0.2, 0.3, 0.4, 0.5], validate_every=3)
    assert (run.fit.steps, run.fit.steps_run, len(run.network.seen)) == (5, 5, 5)


def test_each_half_is_scored_at_the_checkpoint_that_the_other_prefers(scripted):
    run = scripted([(0.9, 0.2), (0.7, 0.7), (0.3, 0.95)])
    assert run.fit.cross_fitted[:, 0] == pytest.approx([0.3, 0.2, 0.3, 0.2])
    assert run.fit.steps == 2


@pytest.mark.parametrize(("label_batch", "size"), [(4, 4), (0, 10), (50, 10)])
def test_a_step_sees_a_sample_of_the_training_labels(scripted, label_batch, size):
    seen = scripted([0.5] * 30, label_batch=label_batch).network.seen
    assert {len(set(batch.rows)) for batch in seen} == {size}
    assert {pair for batch in seen for pair in zip(batch.rows, batch.labels, strict=True)} == {
        (row, row % 2) for row in range(10, 20)
    }


def test_predictions_that_are_not_finite_raise(scripted):
    with pytest.raises(DivergedError, match="predictions are not finite after step 2"):
        scripted([0.5, math.nan])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_loss_that_is_not_finite_raises(family):
    settings = small(family, text_view=True)
    artifacts = random_artifacts(settings)
    artifacts.text.vectors[5] = np.nan
    with pytest.raises(DivergedError, match="loss is not finite"):
        train(artifacts, settings, CLASSES, split_of())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_seed_alone_decides_the_result(family):
    settings = small(family, fast_matmul=True, label_batch=8)
    artifacts = random_artifacts(settings)
    first = trained_probabilities(artifacts, settings, split_of(1))
    torch.manual_seed(123)
    other = trained_probabilities(artifacts, settings, split_of(2))
    np.testing.assert_array_equal(trained_probabilities(artifacts, settings, split_of(1)), first)
    assert not np.allclose(other, first)


def test_torchs_global_state_is_left_as_it_was():
    settings = small("shine", fast_matmul=True)
    state, precision = torch.get_rng_state(), torch.backends.mkldnn.matmul.fp32_precision
    trained_probabilities(random_artifacts(settings), settings)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.backends.mkldnn.matmul.fp32_precision == precision


@pytest.mark.parametrize("family", FAMILIES)
def test_it_learns_and_a_refit_to_the_best_step_is_the_checkpoint(family):
    settings = small(family, max_steps=45, dropout=0.2)
    artifacts, unseen = random_artifacts(settings, texts=90), np.arange(24, 90)
    run = train(artifacts, settings, CLASSES, split_of())
    probabilities = run.network.probabilities(unseen)
    assert (probabilities.argmax(axis=1) == unseen % CLASSES).mean() > 0.75
    again = refit(artifacts, settings, CLASSES, split_of().train, steps=run.fit.steps, seed=0)
    np.testing.assert_allclose(again.probabilities(unseen), probabilities, atol=1e-6)
