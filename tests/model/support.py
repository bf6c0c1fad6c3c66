"""Small random artifacts, and short ways to train on them."""

import numpy as np
import torch
from scipy.sparse import csr_array, random_array, triu

from benchmarks.networks import build_network, network_families, train
from graphs.views.artifacts import ENTITY, TAG, TEXT, WORD, Artifacts
from graphs.views.choice import VIEWS
from graphs.views.encoder import EncoderView
from model.registry import find_family, make_settings
from model.task import Labelled, Split

CPU = torch.device("cpu")
CLASSES = 3
EMPTY, NO_WORD, NO_ENTITY = 0, 1, 2  # rows with no node at all, with no word, and with no entity
_SMALL = {"hidden_size": 8, "max_steps": 6, "validate_every": 3, "learning_rate": 0.02, "fast_matmul": False}


def small(family, **params):
    """Settings that train in a moment."""
    fields = find_family(family).settings.model_fields
    return make_settings(family, {name: value for name, value in _SMALL.items() if name in fields} | params)


def every_variant():
    """Settings by name: each family, with the text view too, and each row of its ablation table."""
    found = {}
    for family in network_families():
        base = small(family)
        found |= {family: base, f"{family}-text-view": small(family, text_view=True)}
        found |= {
            f"{family}-{variant.key}": small(family, **variant.changes)
            for variant in find_family(family).variants(base)
        }
        if "activation" in type(base).model_fields:
            found[f"{family}-linear"] = small(family, activation="none")
    # These random artifacts do not depend on the encoder or on the kind of augmentation.
    distinct = {
        str(each.model_dump(exclude={"encoder", "augmentation"})): name for name, each in reversed(found.items())
    }
    return {name: found[name] for name in reversed(distinct.values())}


def random_artifacts(settings, seed=0, texts=36, words=30):
    """The views that `settings` ask for. Text i leans to class i % 3, and node 0 of each graph is isolated."""
    augmented = settings.augmented
    shapes = {WORD: (words, 6, [EMPTY, NO_WORD]), TAG: (9, 0, [EMPTY]), ENTITY: (15, 5, [EMPTY, NO_ENTITY])}
    wanted = {WORD: settings.word_graph, TAG: settings.pos_graph, ENTITY: settings.entity_graph}
    views = {
        name: _graph(np.random.default_rng([seed, index]), name, texts, augmented, *shape)
        for index, (name, shape) in enumerate(shapes.items())
        if wanted[name]
    }
    if settings.text_view:
        views[TEXT] = _text(np.random.default_rng(seed), texts)
    return Artifacts(texts, augmented, views)


def split_of(seed=0):
    """Twelve texts to train on, which include those that lack nodes, and twelve to validate on."""
    train_part, validation = (Labelled(rows, rows % CLASSES) for rows in (np.arange(12), np.arange(12, 24)))
    return Split(seed, train_part, validation, np.arange(12) % 2 == 1)


def fresh_network(artifacts, settings, seed=0):
    torch.manual_seed(seed)
    return build_network(artifacts, settings, CLASSES)


def loss_of(network, labelled=None):
    """The loss of one training step."""
    (batch,) = network.batches([labelled or split_of().train], np.random.default_rng(0))
    return network.train().loss(batch)


def gradients(network, loss):
    """The gradient of each weight that the loss depends on."""
    names, weights = zip(*network.named_parameters(), strict=True)
    found = torch.autograd.grad(loss, weights, allow_unused=True)
    return {name: gradient for name, gradient in zip(names, found, strict=True) if gradient is not None}


def trained_probabilities(artifacts, settings, split=None):
    """Every text's probabilities after training."""
    run = train(artifacts, settings, CLASSES, split or split_of())
    return run.network.probabilities(np.arange(artifacts.texts))


def _unbuilt(kind):
    return kind(kind.parameters())


def _graph(rng, name, texts, augmented, nodes, width, empty_rows):
    upper = triu(random_array((nodes, nodes), density=min(0.2, 8 / nodes), rng=rng), 1).tolil()
    upper[0] = 0
    leanings = np.tile(np.arange(texts), 1 + augmented) % CLASSES
    rows = np.repeat(np.arange(len(leanings)), 4)
    on_topic = CLASSES * rng.integers(nodes // CLASSES, size=len(rows)) + leanings[rows]
    columns = np.where(rng.random(len(rows)) < 0.7, on_topic, rng.integers(nodes, size=len(rows)))
    kept = ~np.isin(rows % texts, empty_rows)
    weights = rng.uniform(0.1, 0.4, len(rows))
    pooling = csr_array((weights[kept], (rows[kept], columns[kept])), (len(leanings), nodes), dtype=np.float32)
    return _unbuilt(VIEWS[name]).replaced(
        key=name,
        adjacency=csr_array(upper + upper.T, dtype=np.float32),
        pooling=pooling,
        features=_leaning_vectors(rng, nodes, width) if width else None,
    )


def _text(rng, texts):
    vectors = _leaning_vectors(rng, texts, 7)
    similarities = vectors @ vectors.T - 9 * np.eye(texts, dtype=np.float32)
    neighbours = np.argsort(-similarities, axis=1)[:, : min(20, texts // 4)].astype(np.int32)
    return _unbuilt(EncoderView).replaced(
        key=TEXT, vectors=vectors, centre=np.zeros(7, np.float32), neighbours=neighbours
    )


def _leaning_vectors(rng, count, width):
    vectors = rng.normal(size=(count, width)) + 2.5 * np.eye(width)[np.arange(count) % CLASSES]
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
