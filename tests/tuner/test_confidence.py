"""From three labels a class on, the confidence of `fit` is about its accuracy."""

import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.awkward.cases import calibration_error
from graphs.algebra.vectors import unit_rows
from graphs.resources.pretrained import load_encoder
from graphs.views.encoder import DEFAULT_ENCODER
from model.calibration import calibrated, fit_sharpness, fit_temperature
from model.families.ridge.solver import predict, solve
from model.kernel_ridge import regress
from model.members import Member
from tests.tuner.test_rare_classes import made_up
from tuner import ShortTextClassifier, load_classifier
from tuner.selection.blending import Evidence, choose_blend


def error_of_a_draw(vectors, labels, per_class, seed):
    order = np.random.default_rng(seed).permutation(len(labels))
    train = np.concatenate([order[labels[order] == label][:per_class] for label in np.unique(labels)])
    test = np.setdiff1d(order, train)
    centred = unit_rows(vectors - vectors[train].mean(axis=0))
    member = Member.parse("ridge", {})
    fit = solve(
        centred[train], labels[train], labels.max() + 1, member.settings.locality, member.settings.balance, seed
    )
    blend = choose_blend(
        [member], [fit.cross_fitted], Evidence(labels[train], train, train >= 0, "accuracy", per_class)
    )
    probabilities = blend.model.mix([predict(fit.weights, centred[test], member.settings.locality)], False)
    return calibration_error(probabilities.max(axis=1), probabilities.argmax(axis=1) == labels[test])


def test_the_calibration_error_is_nowhere_above_12_points(benchmark, pretrained):
    """The average over many sets is for `python -m benchmarks.awkward` to show."""
    corpus = benchmark("mr")
    rows = np.random.default_rng(0).choice(len(corpus.texts), 700, replace=False)
    texts = [corpus.texts[row] for row in rows]
    vectors = load_encoder(pretrained(DEFAULT_ENCODER)).encode(texts, normalize_embeddings=True)
    for per_class in (3, 5, 20):
        errors = [error_of_a_draw(vectors, corpus.labels[rows], per_class, seed) for seed in range(20)]
        assert np.mean(errors) <= 0.12, per_class


@pytest.mark.parametrize(("classes", "per_class"), [(2, 3), (4, 3), (3, 5)])
def test_left_out_texts_with_random_labels_score_at_chance(classes, per_class):
    labels = np.arange(classes * per_class) % classes
    right = []
    for rng in map(np.random.default_rng, range(300)):
        vectors = unit_rows(rng.normal(size=(len(labels), 64)).astype(np.float32))
        left_out = regress(vectors, np.eye(classes, dtype=bool)[labels], 0.5, debias=True).left_out
        right.append(left_out.argmax(axis=1) == labels)
    assert np.mean(right) == pytest.approx(1 / classes, abs=0.04)


@pytest.mark.parametrize("true", [0.2, 5.0])
def test_many_labels_overrule_the_usual_sharpness_and_few_do_not(true):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3))
    labels = (true * logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_sharpness(logits, labels, np.ones(len(labels)), 1, 0.3) == pytest.approx(true, rel=0.1)
    assert 0.6 < fit_sharpness(logits[:6], labels[:6], np.ones(6), 1, 0.3) < 1.6


def test_a_few_validation_texts_at_chance_do_not_flatten_a_final():
    reported = softmax(1.5 * np.eye(4)[np.arange(12) % 4], axis=1)
    labels = np.arange(12) // 4  # right for three of twelve
    assert calibrated(reported, fit_temperature([reported], [labels])).max() > 0.33


def test_with_several_labels_the_confidence_is_the_chance_that_all_are_right(tmp_path):
    texts, labels = zip(*made_up(dict.fromkeys(["card", "loan", "fraud", "login"], 20)), strict=True)
    label_sets = [[label, "card"] if row % 7 == 0 and label != "card" else [label] for row, label in enumerate(labels)]
    ShortTextClassifier("none", class_names=False).fit(texts, label_sets).save(tmp_path / "saved")
    classifier = load_classifier(tmp_path / "saved")
    answers = classifier.answer(texts)
    probabilities = classifier.predict_proba(texts)
    given = np.array([np.isin(classifier.classes_, row) for row in answers["predicted_label"]])
    all_right = np.where(given, probabilities, 1 - probabilities).prod(axis=1)
    assert answers["confidence"] == pytest.approx(all_right, abs=1e-4)
