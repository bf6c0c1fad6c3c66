import pytest
import torch

from model.nn.layers import Dropout, unit


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.7, 0.99])
def test_dropout_drops_its_rate_everywhere_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(100_001, 8))
    # One column for each byte of a random word: a sign bit that is never set would show here.
    assert (dropped == 0).double().mean(dim=0).tolist() == pytest.approx([rate] * 8, abs=0.008)
    assert dropped.mean().item() == pytest.approx(1, abs=0.04)


def test_dropout_follows_the_seed_and_passes_its_mask_back():
    values, layer = torch.ones(13, 7, requires_grad=True), Dropout(0.5)
    torch.manual_seed(0)
    first, second = layer(values), layer(values)
    torch.manual_seed(0)
    assert torch.equal(layer(values), first)
    assert not torch.equal(first, second)
    assert torch.equal(torch.autograd.grad(first.sum(), values)[0], first)


@pytest.mark.parametrize("layer", [Dropout(0.0), Dropout(0.5).eval()])
def test_dropout_is_off_at_rate_zero_and_in_evaluation(layer):
    values = torch.arange(1.0, 41)
    assert torch.equal(layer(values), values)


def test_unit_leaves_a_zero_row_zero_with_a_finite_gradient():
    vectors = torch.tensor([[3.0, 4.0], [0.0, 0.0]], requires_grad=True)
    torch.testing.assert_close(unit(vectors), torch.tensor([[0.6, 0.8], [0.0, 0.0]]))
    assert torch.autograd.grad(unit(vectors).sum(), vectors)[0].isfinite().all()
