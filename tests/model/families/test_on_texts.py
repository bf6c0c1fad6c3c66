"""From texts to predictions: the real graph builder, the shipped spaces and the protocol's splits."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.networks import network_families, train
from graphs.data.datasets import load_dataset
from graphs.views.artifacts import ENTITY, TAG, TEXT, WORD
from graphs.views.builder import ArtifactBuilder
from model.families.ridge import RidgeSettings
from model.registry import find_family
from model.task import Labelled, Task
from tests.model.support import CLASSES, small, split_of, trained_probabilities
from tests.support import FILLER, TOPICS, made_up_rows, write_csv
from tuner.experiment.protocol import Protocol, Splitter
from tuner.selection.space_files import SHIPPED, load_space

ROWS = made_up_rows()
SPLIT = replace(
    split_of(),
    train=Labelled(np.arange(30, 60), np.array([list(TOPICS).index(label) for _, label in ROWS[30:60]])),
    validation=Labelled(np.arange(12), np.array([list(TOPICS).index(label) for _, label in ROWS[:12]])),
)
SEARCHED = {
    f"{path.stem}-{space.family}-{name}": (space, name)
    for path in sorted(SHIPPED.glob("*.yaml"))
    for space in load_space(path.stem)
    for name, parameter in space.parameters.items()
    if not parameter.fixed
}


def without_downloads(family, **params):
    plain = {"encoder": "none", "pos_graph": False, "entity_graph": False}
    return small(family, **plain | ({"augmentation": "deletion"} if family == "mi-delight" else {}) | params)


def extremes(parameter):
    return parameter.choices or [(int if parameter.integer else float)(end) for end in (parameter.low, parameter.high)]


@pytest.fixture(scope="module")
def builder():
    return ArtifactBuilder([text for text, _ in ROWS])


@pytest.fixture(scope="module")
def outcome(builder):
    """The bytes of the predictions after training, worked out once for each settings."""

    @cache
    def predictions(settings):
        if not isinstance(settings, RidgeSettings):
            return trained_probabilities(builder.build(settings), settings, SPLIT).tobytes()
        uneven = SPLIT.train.take(np.arange(1, len(SPLIT.train)))  # or its balance would change nothing
        task = Task(builder.build(settings), CLASSES, uneven)
        return find_family("ridge").validate(task, settings, SPLIT.validation, SPLIT.second_fold).cross_fitted.tobytes()

    return predictions


@pytest.fixture(scope="module")
def masked_model(tmp_path_factory):
    """A tiny masked language model with random weights."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    folder = tmp_path_factory.mktemp("masked")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join([*TOPICS.values(), FILLER]).split()]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertForMaskedLM(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("space", "name"), SEARCHED.values(), ids=SEARCHED)
def test_each_searched_parameter_changes_what_is_trained(outcome, space, name):
    parameter = space.parameters[name]
    context = {other: allowed[0] for other, allowed in (parameter.when or {}).items()}
    if name == "confidence":  # of self-training, which is searched from 0 and is off by default
        context["self_training"] = extremes(space.parameters["self_training"])[-1]
    if name == "text_neighbours":
        context["text_smoothing"] = 2
    values = extremes(parameter)
    assert len({outcome(without_downloads(space.family, **context, **{name: value})) for value in values}) == len(
        values
    )


def test_the_threshold_moves_the_document_graph_across_its_default_range(english, builder):
    (space,) = load_space("default", ["shine"])
    degrees = []
    for threshold in np.linspace(*extremes(space.parameters["edge_threshold"]), 4):
        settings = small("shine", encoder="none", hidden_size=50, edge_threshold=float(threshold))
        degrees.append(train(builder.build(settings), settings, CLASSES, SPLIT).fit.statistics["mean_degree"])
    assert (np.diff(degrees) < 0).all(), degrees
    assert degrees[0] > 2 * degrees[-1]


@pytest.mark.parametrize(
    ("switch", "name"), [("word_graph", WORD), ("pos_graph", TAG), ("entity_graph", ENTITY), ("text_view", TEXT)]
)
def test_a_removed_view_is_not_built_and_the_others_stay_the_same(builder, switch, name):
    full = builder.keys(small("shine", encoder="none", text_view=True))
    del full[name]
    assert builder.keys(small("shine", encoder="none", **{"text_view": True, switch: False})) == full


@pytest.mark.parametrize("augmentation", ["context", "wordnet"])
def test_an_augmentation_changes_the_copies_and_not_the_texts(request, builder, outcome, augmentation):
    params = {"augmentation": augmentation}
    if augmentation == "context":
        params["context_model"] = request.getfixturevalue("masked_model")
    else:
        request.getfixturevalue("english")
    deleting, replacing = without_downloads("mi-delight"), without_downloads("mi-delight", **params)

    def words(settings):
        view = builder.build(settings).views[WORD]
        rows = [{view.terms[node] for node in row} for row in view.pooling.tolil().rows]
        return rows[: len(ROWS)], rows[len(ROWS) :]

    (texts, shortened), (same_texts, reworded) = words(deleting), words(replacing)
    assert texts == same_texts
    assert all(copy <= text for text, copy in zip(texts, shortened, strict=True))
    assert np.mean([bool(copy - text) for text, copy in zip(texts, reworded, strict=True)]) > 0.5
    assert outcome(deleting) != outcome(replacing)


@pytest.mark.parametrize("family", network_families())
def test_labels_outside_a_seeds_draw_change_no_prediction(tmp_path, monkeypatch, family):
    settings = without_downloads(family, text_view=True)
    corpus = load_dataset(str(write_csv(tmp_path / "true.csv", ROWS)))
    (final,) = Splitter(corpus, Protocol(labels_per_class=4)).final_splits(1)
    drawn = (final.train, final.validation)

    def predictions(name, scrambled):
        monkeypatch.setenv("TUNER_CACHE", str(tmp_path / name))  # or the first graphs would be reused
        labels = corpus.labels.copy()
        labels[scrambled] = np.random.default_rng(0).permutation(labels[scrambled])
        rows = [(text, corpus.classes[label]) for text, label in zip(corpus.texts, labels, strict=True)]
        read = load_dataset(str(write_csv(tmp_path / f"{name}.csv", rows)))
        train_part, validation = (Labelled(part.rows, read.labels[part.rows]) for part in drawn)
        split = replace(final, train=train_part, validation=validation)
        return trained_probabilities(ArtifactBuilder(read.texts).build(settings), settings, split)

    outside = np.setdiff1d(np.arange(len(corpus.texts)), [part.rows for part in drawn])
    expected = predictions("none", outside[:0])
    np.testing.assert_array_equal(predictions("outside", outside), expected)
    assert not np.allclose(predictions("inside", final.train.rows), expected)
