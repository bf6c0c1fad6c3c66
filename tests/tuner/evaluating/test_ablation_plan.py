import json
from dataclasses import replace

import numpy as np
import pytest

from graphs.data.corpus import Corpus
from graphs.views.requirements import ENGLISH_RESOURCES
from model.registry import find_family
from tuner.evaluating import scores
from tuner.evaluating.ablation_plan import Sweep, plan_ablation
from tuner.experiment.config import Config, Origin
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol

CORPUS = Corpus("made-up", [f"text {row}" for row in range(600)], np.arange(600) % 2, ["even", "odd"])
BENCHMARK = replace(CORPUS, name="snippets", draw="per_class")
GRAPHS = ["no-word-graph", "no-pos-graph", "no-entity-graph"]


def config_of(model, **params):
    return Config(dataset=Dataset(source="unused"), model=model, params=params)


def plan_of(config, sweep=None, corpus=CORPUS, **options):
    name, _, values = (sweep or "").partition("=")
    sweep = sweep and Sweep.checked(name, json.loads(f"[{values}]"), config)
    return plan_ablation(config, sweep=sweep, corpus=corpus, seeds=2, **options)


def published_ablation(corpus, config):
    return scores.published(corpus, config, find_family(config.model).published_variants)


def keys(plan):
    return [variant.key for variant in plan.variants]


def test_mi_delights_rows_are_its_papers_and_change_only_their_settings():
    plan = plan_of(config_of("mi-delight", temperature=0.3))
    assert keys(plan) == ["full", *GRAPHS, "no-contrast", "no-ccl", "no-icl", "parallel", "deletion", "context"]
    assert plan.notices == ["Left out 'augmented from WordNet': it is the same as the config."]
    full = plan.evaluation.arms[0].params
    assert full["temperature"] == 0.3
    for variant, arm in zip(plan.variants, plan.evaluation.arms, strict=True):
        assert {name: value for name, value in arm.params.items() if value != full[name]} == variant.changes


def test_shines_rows_are_those_of_its_published_table():
    config = config_of("shine")
    published = published_ablation(BENCHMARK, config)
    assert keys(plan_of(config)) == list(published)
    assert published["full"] == {"accuracy": 0.8239, "macro_f1": 0.8162}
    assert published["no-word-gnn"] == {"accuracy": 0.6543, "macro_f1": 0.6462}


def test_nothing_is_published_for_a_users_file_other_labels_or_another_family():
    config = config_of("shine")
    assert not published_ablation(replace(BENCHMARK, draw=None), config)
    assert not published_ablation(BENCHMARK, config.model_copy(update={"protocol": Protocol(labels_per_class=5)}))
    assert not published_ablation(BENCHMARK, config_of("mi-delight"))


def test_added_parts_get_rows_too():
    assert keys(plan_of(config_of("mi-delight", text_view=True)))[-1] == "no-text-view"
    assert keys(plan_of(config_of("propagate"))) == ["full", "no-smoothing", "no-encoder", "words", "self-training"]
    assert keys(plan_of(config_of("propagate", word_graph=True, self_training=0.5)))[3:] == [
        "no-words",
        "no-self-training",
    ]


@pytest.mark.parametrize(
    ("config", "key", "reason"),
    [
        (config_of("shine", pos_graph=False, entity_graph=False), "no-word-graph", "must be true"),
        (config_of("shine", word_gnn=False), "no-pretrained", "no GNN on a word graph"),
        (
            config_of("shine", word_graph=False, pos_graph=False, entity_graph=False, text_view=True),
            "single-gnn",
            "no word, POS or entity graph",
        ),
        (config_of("mi-delight", icl_weight=0), "no-ccl", "the same as 'without ICL and CCL'"),
    ],
)
def test_a_row_that_means_nothing_is_left_out_with_the_reason(config, key, reason):
    plan = plan_of(config)
    assert key not in keys(plan)
    assert any(reason in notice for notice in plan.notices)


def test_skipped_rows_and_unwanted_resources_are_left_out():
    config = config_of("mi-delight", pos_graph=False, entity_graph=False, augmentation="deletion")
    plan = plan_of(config, skip=["context"], unwanted=ENGLISH_RESOURCES)
    assert keys(plan) == ["full", "no-contrast", "no-ccl", "no-icl", "parallel"]
    assert "Left out 'augmented from WordNet': it needs WordNet." in plan.notices


def test_offline_drops_a_row_instead_of_running_something_else_under_its_name():
    plain = {"pos_graph": False, "entity_graph": False, "augmentation": "deletion"}
    config = config_of("mi-delight", encoder="nobody/encoder", context_model="nobody/masked", **plain)
    plan = plan_of(config, offline=True).on_this_machine()
    assert "Left out 'augmented from context': it needs nobody/masked." in plan.notices
    assert "context" not in keys(plan)
    assert {arm.params["encoder"] for arm in plan.evaluation.arms} == {"none"}


def test_a_sweep_runs_the_config_and_each_other_value_once():
    plan = plan_of(config_of("shine", edge_threshold=2.0), "edge_threshold=3, 2,2.5,3.0")
    assert [arm.params["edge_threshold"] for arm in plan.evaluation.arms] == [2, 3, 2.5]


def test_a_sweep_of_labels_warns_only_where_test_texts_were_tuned_on():
    origin = Origin(search="s", search_id="", trial=0, default={}, validation={}, artifacts="", versions={})
    config = config_of("propagate").model_copy(update={"origin": origin})
    plan = plan_of(config, "labels_per_class=5,20", BENCHMARK)
    assert [len(splits[0].train) for splits in plan.evaluation.splits.values()] == [40, 10]
    assert len(plan.notices) == 1
    assert "used in tuning" in plan_of(config, "labels_per_class=5,10").notices[-1]


def test_a_config_that_uses_all_labels_is_not_the_reference_of_a_sweep_of_labels():
    plan = plan_of(config_of("propagate"), "labels_per_class=5,30,10")
    assert keys(plan) == [f"labels_per_class={labels}" for labels in (30, 5, 10)]
    assert [len(splits[0].train) for splits in plan.evaluation.splits.values()] == [60, 10, 20]
    assert "the largest value is the reference" in plan.notices[0]
