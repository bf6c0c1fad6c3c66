"""What each row of the ablation tables changes, and what it leaves alone."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.linalg import block_diag

from graphs.views.artifacts import ENTITY, TAG, TEXT, WORD
from model.nn.layers import unit
from model.nn.losses import cluster_loss, instance_loss
from model.registry import find_family
from tests.model.support import fresh_network, gradients, loss_of, random_artifacts, small, trained_probabilities

ROWS = np.arange(36)


def variant(family, key, **params):
    """The settings of a row of the table, or of the full model."""
    rows = {each.key: each.changes for each in find_family(family).variants(small(family, **params))} | {"full": {}}
    return small(family, **params | rows[key])


def reads(settings, name, part):
    """Whether training gives other predictions when one array of one view is replaced."""
    artifacts, other = random_artifacts(settings), random_artifacts(settings, seed=1).views[name]
    views = {**artifacts.views, name: artifacts.views[name].replaced(**{part: getattr(other, part)})}
    changed = trained_probabilities(replace(artifacts, views=views), settings)
    return not np.array_equal(changed, trained_probabilities(artifacts, settings))


def network_of(family, key="full", **params):
    settings = variant(family, key, dropout=0.0, **params)
    return fresh_network(random_artifacts(settings), settings)


@pytest.mark.parametrize("family", ["mi-delight", "shine"])
@pytest.mark.parametrize(
    ("key", "name", "part"),
    [
        ("no-word-graph", WORD, "adjacency"),
        ("no-pos-graph", TAG, "adjacency"),
        ("no-entity-graph", ENTITY, "features"),
        ("no-text-view", TEXT, "vectors"),
    ],
)
def test_a_view_counts_until_it_is_removed(family, key, name, part):
    full, ablated = network_of(family, text_view=True), network_of(family, key, text_view=True)
    assert reads(variant(family, "full", text_view=True), name, part)
    assert set(ablated.encoder.views) == {WORD, TAG, ENTITY} - {name}
    assert full.encoder.size - ablated.encoder.size == (7 if name == TEXT else full.encoder.views[name].size)


@pytest.mark.parametrize("ccl_temperature", [None, 0.2])
def test_each_contrastive_variant_takes_out_its_own_term(ccl_temperature):
    params = {"icl_weight": 2.0, "ccl_weight": 3.0, "temperature": 0.7, "contrast_batch": 0}
    keys = ("full", "no-icl", "no-ccl", "no-contrast")
    networks = [network_of("mi-delight", key, ccl_temperature=ccl_temperature, **params) for key in keys]
    full, no_icl, no_ccl, neither = (loss_of(network).item() for network in networks)
    vectors = unit(networks[0].encoder(networks[0].encoder.source.select(np.arange(72))))
    icl = instance_loss(vectors, 0.7).item()
    ccl = cluster_loss(vectors, unit(networks[0].cluster_head(vectors)), ccl_temperature or 0.7).item()
    expected = [2 * icl + 3 * ccl, 3 * ccl, 2 * icl]
    assert [loss - neither for loss in (full, no_icl, no_ccl)] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("key", "matters"), [("full", True), ("no-contrast", False)])
def test_without_contrast_no_unlabelled_text_is_read(key, matters):
    settings = variant("mi-delight", key, dropout=0.0)
    plain, changed = random_artifacts(settings), random_artifacts(settings)
    pooling = changed.views[WORD].pooling
    pooling.data[pooling.indptr[30]] *= 5
    before, after = (loss_of(fresh_network(artifacts, settings)).item() for artifacts in (plain, changed))
    assert (before != after) is matters


def test_parallel_heads_classify_without_the_cluster_head_and_project_for_icl():
    def trained_heads(key, **params):
        network = network_of("mi-delight", key, **params)
        return {name.partition(".")[0] for name in gradients(network, loss_of(network))} - {"encoder"}

    assert trained_heads("full", ccl_weight=0.0) == {"cluster_head", "class_head"}
    assert trained_heads("parallel", ccl_weight=0.0) == {"instance_head", "class_head"}
    assert trained_heads("parallel", icl_weight=0.0) == {"cluster_head", "class_head"}


@pytest.mark.parametrize(
    ("key", "first_rows", "size", "reads_vectors"),
    [("full", 30, 8 + 6, True), ("no-pretrained", 30, 8, False), ("pretrained-features", 6, 8, True)],
)
def test_shines_uses_of_pretrained_word_vectors(key, first_rows, size, reads_vectors):
    words = network_of("shine", key).encoder.views[WORD]
    assert (len(words.first), words.size) == (first_rows, size)
    assert reads(variant("shine", key), WORD, "features") is reads_vectors


@pytest.mark.parametrize("name", [WORD, TAG, ENTITY])
def test_without_word_gnns_edges_have_no_effect(name):
    settings = variant("shine", "no-word-gnn")
    assert not reads(settings, name, "adjacency")
    assert reads(settings, name, "pooling")
    assert not list(network_of("shine", "no-word-gnn").encoder.parameters())


@pytest.mark.parametrize(
    ("key", "matters"), [("full", True), ("label-propagation", True), ("no-document-graph", False)]
)
def test_without_the_document_graph_the_threshold_has_no_effect(key, matters):
    low, high = (network_of("shine", key, edge_threshold=value).probabilities(ROWS) for value in (1.0, 3.0))
    assert np.array_equal(low, high) is not matters


def test_label_propagation_has_no_hidden_layer_over_documents():
    network = network_of("shine", "label-propagation")
    own = [tuple(weight.shape) for weight in network.parameters(recurse=False)]
    assert own == [(network.encoder.size, 3)]


def test_the_single_gnn_is_a_gcn_on_one_graph_of_nodes_and_texts():
    settings = variant("shine", "single-gnn")
    artifacts = random_artifacts(settings)
    network, views = fresh_network(artifacts, settings), artifacts.graphs.values()
    pooling = np.hstack([view.pooling.toarray() for view in views])
    among_nodes = block_diag(*(view.adjacency.toarray() for view in views))
    looped = np.block([[among_nodes, pooling.T], [pooling, np.zeros((36, 36))]]) + np.eye(len(among_nodes) + 36)
    graph = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))
    words, tags, entities, second = (weight.detach().numpy() for weight in (*network.first, network.second))
    inputs = np.vstack([words, tags, artifacts.views[ENTITY].features @ entities, np.zeros((36, 8))])
    expected = torch.tensor(graph @ np.maximum(graph @ inputs, 0) @ second)[-36:].softmax(dim=1)
    np.testing.assert_allclose(network.probabilities(ROWS), expected, atol=1e-6)


@pytest.mark.parametrize(("key", "matters"), [("full", True), ("no-smoothing", False)])
def test_without_smoothing_neighbours_have_no_effect(key, matters):
    assert reads(variant("propagate", key), TEXT, "neighbours") is matters


def test_word_weights_read_the_words_but_not_their_edges():
    settings = variant("propagate", "words")
    assert reads(settings, WORD, "pooling")
    assert not reads(settings, WORD, "adjacency")


def test_self_training_adds_a_term_for_confident_texts_only():
    def loss(key, confidence):
        return loss_of(network_of("propagate", key, confidence=confidence)).item()

    # Untrained, it is a third sure of every text.
    assert loss("self-training", 0.3) == pytest.approx(2 * loss("full", 0.3))
    assert loss("self-training", 0.4) == pytest.approx(loss("full", 0.4))
