"""With the approximations off, the fast models are the papers' equations."""

import hypothesis
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.networks import refit
from benchmarks.oracle import oracle_of, trainer
from model.nn.view_tensors import GraphTensors
from tests.model.support import CLASSES, fresh_network, gradients, loss_of, random_artifacts, small, split_of

EXACT = {"label_batch": 0, "fast_matmul": False, "dropout": 0.0}
WHOLE = {"mi-delight": {"contrast_batch": 0}, "shine": {"document_neighbours": 0, "refresh_every": 1}}
TOLERANCE = 1e-4

seeds = st.integers(0, 10_000)
sizes = st.integers(13, 40)
graphs = st.sampled_from([{}, {}, {"word_graph": False}, {"pos_graph": False}, {"entity_graph": False}])
forms = pytest.mark.parametrize(
    "form",
    [
        *(
            {"word_features": features, "activation": activation}
            for features in ("pretrained", "one_hot", "one_hot_and_pretrained")
            for activation in ("relu", "none")
        ),
        {"word_gnn": False},
    ],
    ids=lambda form: "-".join(map(str, form.values())),
)
few = hypothesis.settings(max_examples=12, phases=[hypothesis.Phase.generate])  # shrinking would take minutes


def exact(family, **params):
    return small(family, **EXACT | WHOLE[family] | params)


def assert_matches(settings, seed=0, texts=36):
    artifacts = random_artifacts(settings, seed, texts)
    fast = fresh_network(artifacts, settings, seed)
    oracle = oracle_of(fast, artifacts, settings).double()
    loss, expected_loss = loss_of(fast), oracle.loss(split_of().train)
    assert loss.item() == pytest.approx(expected_loss.item(), rel=TOLERANCE)
    found, expected = gradients(fast, loss), gradients(oracle, expected_loss)
    assert found.keys() == expected.keys()
    # The floor is for gradients that are zero but for rounding, such as a bias before a batch norm.
    floor = max(gradient.abs().max().item() for gradient in expected.values()) / 10
    for name, gradient in expected.items():
        scale = max(gradient.abs().max().item(), floor)
        assert (found[name] - gradient).abs().max().item() <= TOLERANCE * scale, name
    with torch.no_grad():
        expected_probabilities = oracle.eval().scores().softmax(dim=1)
    np.testing.assert_allclose(fast.probabilities(np.arange(texts)), expected_probabilities, atol=TOLERANCE)
    return oracle


@forms
@few
@given(
    seed=seeds,
    texts=sizes,
    graphs=graphs,
    params=st.fixed_dictionaries(
        {
            "temperature": st.floats(0.1, 1),
            "ccl_temperature": st.none() | st.floats(0.1, 1),
            "icl_weight": st.sampled_from([1.0, 0.0, 3.0]),
            "ccl_weight": st.sampled_from([1.0, 0.0, 0.3]),
            "heads": st.sampled_from(["hierarchical", "parallel"]),
        }
    ),
)
def test_mi_delight_matches(form, seed, texts, graphs, params):
    assert_matches(exact("mi-delight", **form | graphs | params), seed, texts)


@forms
@few
@given(
    seed=seeds,
    texts=sizes,
    graphs=graphs,
    threshold=st.sampled_from([2.0, 0.5, 1.5, 2.5, 2.9]),
    layer=st.sampled_from(["gcn", "gcn", "label_propagation", "none"]),
)
def test_shine_matches(form, seed, texts, graphs, threshold, layer):
    assert_matches(exact("shine", edge_threshold=threshold, document_layer=layer, **form | graphs), seed, texts)


@pytest.mark.parametrize("threshold", [1.0, 2.0, 2.5])
def test_shine_matches_where_the_threshold_cuts_some_edges(threshold):
    oracle = assert_matches(exact("shine", edge_threshold=threshold))
    linked = oracle.document_graph(oracle.encoder()).fill_diagonal_(0) > 0
    assert 0.01 < linked.double().mean() < 0.9


@pytest.mark.parametrize(
    ("family", "approximation"),
    [("mi-delight", {"contrast_batch": 8}), ("shine", {"document_neighbours": 1, "edge_threshold": 1.0})],
)
def test_an_approximation_is_noticed(family, approximation):
    with pytest.raises(AssertionError):
        assert_matches(exact(family, **approximation))


@pytest.mark.parametrize("family", WHOLE)
def test_epochs_of_the_oracle_follow_the_training_loop(family):
    settings = exact(family, validate_every=1, learning_rate=0.005)
    artifacts, labelled = random_artifacts(settings), split_of().train
    torch.manual_seed(0)
    epoch = trainer(artifacts, settings, CLASSES, labelled)
    losses = [epoch() for _ in range(6)]
    fast = refit(artifacts, settings, CLASSES, labelled, steps=5, seed=0)
    assert losses[-1] < losses[0] - 0.01
    assert loss_of(fast).item() == pytest.approx(losses[-1], rel=10 * TOLERANCE)


@pytest.mark.parametrize("params", [{"text_view": True}, {"document_layer": "single_gnn"}])
def test_what_has_no_equations_is_refused(params):
    settings = small("shine", **params)
    with pytest.raises(ValueError, match="The papers"):
        trainer(random_artifacts(settings), settings, CLASSES, split_of().train)


@pytest.mark.parametrize("family", WHOLE)
def test_hopping_to_the_used_nodes_alone_changes_nothing(family, monkeypatch):
    settings = small(family, dropout=0.0, **{"contrast_batch": 4} if family == "mi-delight" else {})
    network = fresh_network(random_artifacts(settings, words=600), settings)
    assert network.encoder.source.select(np.arange(36)).narrowed["word"]
    found = gradients(network, loss_of(network))
    monkeypatch.setattr(GraphTensors, "narrowed", lambda *_: None)
    torch.testing.assert_close(found, gradients(network, loss_of(network)))
