"""`finetune` on the kinds of encoder that the hub has."""

import gc
import weakref
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from graphs.views.builder import ArtifactBuilder
from model.families.finetune import frozen, tuning
from model.members import Model
from model.registry import find_family, make_settings
from model.task import Labelled, Task
from tests.mock_hub import tiny_encoder
from tests.support import TOPICS, made_up_rows
from tuner.migrations import naming_params, upgrade_config

TEXTS, NAMES = zip(*made_up_rows(8), strict=True)
TRAIN = Labelled(np.arange(len(TEXTS)), np.array([list(TOPICS).index(name) for name in NAMES]))
KINDS = {
    "default-prompt": {"prompts": {"query": "today report "}, "default_prompt_name": "query"},
    "static": {"static": True},
    "truncated": {"truncate_dim": 8},
}


def prepared(folder, **kind):
    params = {"encoder": str(tiny_encoder(folder / "encoder", **kind)), "encoder_steps": 20, "encoder_rate": 0.02}
    settings = make_settings("finetune", params)
    return Task(ArtifactBuilder(TEXTS).build(settings), len(TOPICS), TRAIN), settings


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_it_trains_on_the_vectors_that_it_predicts_with_and_learns(kind, tmp_path):
    task, settings = prepared(tmp_path, **kind)
    untrained = tuning.Tuned(task, settings, {})
    torch.testing.assert_close(untrained.in_training(TEXTS), untrained.vectors(TEXTS), atol=1e-4, rtol=0)
    trained = tuning.Tuned(task, settings, find_family("finetune").fit(task, settings))
    before, after = (tuning._contrast(each.vectors(TEXTS), torch.tensor(TRAIN.labels)) for each in (untrained, trained))
    assert after < 0.8 * before


def test_only_the_top_layers_learn_and_the_others_run_once_for_each_text(tmp_path, monkeypatch):
    from transformers.models.bert.modeling_bert import BertLayer

    task, settings = prepared(tmp_path, layers=3)
    frozen_rows, forward = [], BertLayer.forward

    def counted(layer, states, *arguments, **options):
        frozen_rows.append(0 if next(layer.parameters()).requires_grad else len(states))
        return forward(layer, states, *arguments, **options)

    monkeypatch.setattr(BertLayer, "forward", counted)
    family = find_family("finetune")
    weights = [family.fit(replace(task, seed=seed), settings) for seed in range(2)]
    assert sum(frozen_rows) == len(TEXTS)
    assert {name.split(".layer.")[1][0] for name in weights[0] if name != "class_means"} == {"1", "2"}
    saved = tuning.Tuned(Task(task.artifacts, len(TOPICS)), settings, weights[0])  # which remembers nothing
    validated = family.validate(replace(task, seed=0), settings, TRAIN, TRAIN.rows % 2 == 1)
    np.testing.assert_allclose(validated.cross_fitted, saved.probabilities(TEXTS), atol=1e-5)


def test_it_answers_the_corpus_in_bfloat16_and_later_seeds_do_not_notice(tmp_path, monkeypatch):
    task, settings = prepared(tmp_path, layers=3)
    family = find_family("finetune")
    even, odd = (replace(task, train=TRAIN.take(TRAIN.rows[start::2])) for start in (0, 1))
    expected = family.fit(odd, settings)
    frozen._memory.cache_clear()
    monkeypatch.setattr("model.families.finetune.reduced_precision", lambda: torch.autocast("cpu", torch.bfloat16))

    weights = family.fit(even, settings)
    rounded = family.predict(even, settings, weights, TRAIN.rows)
    exact = tuning.Tuned(Task(task.artifacts, len(TOPICS)), settings, weights).probabilities(TEXTS)
    assert 1e-5 < np.median(np.abs(rounded - exact)) < 0.005
    np.testing.assert_equal(family.fit(odd, settings), expected)


def test_of_many_labels_it_encodes_only_as_many_as_its_steps_can_meet(tmp_path, monkeypatch):
    texts, names = zip(*made_up_rows(100), strict=True)
    labels = np.array([list(TOPICS).index(name) for name in names])
    rare = np.flatnonzero(labels == 0)[:3]
    rows = np.concatenate([rare, np.flatnonzero(labels > 0)])
    params = {"encoder": str(tiny_encoder(tmp_path / "encoder")), "encoder_steps": 3, "encoder_batch": 30}
    settings = make_settings("finetune", params)
    task = Task(ArtifactBuilder(texts).build(settings), len(TOPICS), Labelled(rows, labels[rows]))
    kept = tuning._enough(task, settings)
    np.testing.assert_array_equal(kept.labels, labels[kept.rows])
    assert np.bincount(kept.labels).tolist() == [3, 30, 30]

    encoded, prepare = set(), tuning.prepare
    for module in ("model.families.finetune.tuning", "graphs.resources.encoding"):
        monkeypatch.setattr(
            f"{module}.prepare", lambda encoder, text, *rest: encoded.add(text) or prepare(encoder, text, *rest)
        )
    for seed in range(2):
        find_family("finetune").fit(replace(task, seed=seed), settings)
    assert encoded == {texts[row] for row in kept.rows}


def test_a_seeds_copies_of_the_encoder_are_freed_without_the_garbage_collector(tmp_path, monkeypatch):
    task, settings = prepared(tmp_path, layers=3)
    parameters = []

    def watched_copy(encoder):
        copy = deepcopy(encoder)
        parameters.extend(map(weakref.ref, copy.parameters()))
        return copy

    family = find_family("finetune")
    family.fit(task, settings)  # first imports leave cycles of frames behind
    monkeypatch.setattr(tuning, "deepcopy", watched_copy)
    gc.disable()
    try:
        family.predict(task, settings, family.fit(task, settings), TRAIN.rows)
        assert parameters
        assert sum(each() is not None for each in parameters) == 0
    finally:
        gc.enable()


def test_a_config_of_format_4_tunes_every_layer_and_keeps_its_name():
    stored = {"encoder_rate": 1e-4, "encoder_steps": 60, "encoder_batch": 32}
    params = upgrade_config({"format": 4, "model": "finetune", "params": stored})["params"]
    assert (params["tuned_layers"], naming_params(params)) == (0, stored)


def test_another_encoder_keeps_the_tuned_rate_steps_and_batch():
    tuned = {"encoder_rate": 3e-5, "encoder_steps": 123, "encoder_batch": 8}
    model = Model.parse("finetune", tuned | {"encoder": "a/b", "encoder_prompt": "query: ", "encoder_revision": "v1"})
    expected = tuned | {"encoder": "c/d", "encoder_prompt": "", "encoder_revision": ""}
    params = model.changed({"encoder": "c/d"}).params
    assert {name: params[name] for name in expected} == expected


def test_a_saved_member_predicts_on_the_best_device(monkeypatch):
    devices = []
    monkeypatch.setattr("model.families.finetune.best_device", lambda: "cuda")
    monkeypatch.setattr(tuning, "Tuned", lambda task, *_: devices.append(task.device))
    find_family("finetune").predictor(Task(None, 3), None, {})
    assert devices == ["cuda"]


@pytest.mark.cuda
def test_on_cuda_it_trains_and_predicts_what_a_cpu_does(tmp_path):
    task, settings = prepared(tmp_path)
    on_cuda = replace(task, device="cuda")
    weights = find_family("finetune").fit(on_cuda, settings)
    here, there = (tuning.Tuned(each, settings, weights) for each in (task, on_cuda))
    assert all(tensor.is_cuda for tensor in there.learnt.values())
    np.testing.assert_allclose(there.probabilities(TEXTS), here.probabilities(TEXTS), atol=1e-3)
