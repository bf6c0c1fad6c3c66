from pathlib import Path

import pytest

from graphs.support import InputError
from model.registry import make_settings
from tuner.options import Candidates
from tuner.searching.sampling import start_suggestion, suggest
from tuner.selection.candidates import SearchSpace
from tuner.selection.space_files import SHIPPED, load_space, load_strategy
from tuner.store.searches import Search


def space_of(tmp_path, text, **options):
    (path := tmp_path / "space.yaml").write_text(text)
    load_strategy(str(path), spaces := load_space(str(path), **options))
    return spaces


@pytest.mark.parametrize("name", [path.stem for path in SHIPPED.glob("*.yaml")])
def test_shipped_spaces_load_and_every_sample_has_prepared_views(name):
    from graphs.views.builder import ArtifactBuilder

    builder = ArtifactBuilder(["a text"])
    for space in load_space(name):
        prepared = {key for config in space.view_variants() for key in builder.keys(config).values()}
        for seed in range(5):
            assert set(builder.keys(suggest(space, [], (), seed).settings).values()) <= prepared


@pytest.mark.parametrize("name", ["default", "papers"])
def test_the_first_trial_is_the_familys_own_default(name):
    for space in load_space(name):
        assert start_suggestion(space, {}).settings == make_settings(space.family, {})


def test_the_families_own_spaces_are_those_of_the_first_release():
    then = Search(Path(__file__).parents[2] / "released/format-1/runs/news").header.space
    now = SearchSpace.load(Candidates()).record()
    for family, block in then.items():
        fixed = {"max_steps", "learning_rate", "encoder", "hidden_size"}  # by the command of that search
        was, is_ = ([pair for pair in each.items() if pair[0] not in fixed] for each in (block, now[family]))
        assert was == is_  # also in their order, which decides what the sampler draws


def test_a_starting_config_keeps_to_the_space(tmp_path):
    (space,) = space_of(tmp_path, "shine: {dropout: {low: 0, high: 0.6}, hidden_size: [8, 16], patience: 3}")
    start = start_suggestion(space, {"dropout": 0.1, "hidden_size": 64, "patience": 9, "max_steps": 1})
    assert start.settings == make_settings("shine", {"dropout": 0.1, "patience": 3})
    assert start.params == {"dropout": 0.1}


def test_a_space_can_name_its_starting_configs(tmp_path):
    (space,) = space_of(tmp_path, "shine: {dropout: {low: 0, high: 0.6}, starts: [{dropout: 0.1}]}")
    assert [start_suggestion(space, start).params for start in space.starts] == [{"dropout": 0.1}]
    for starts, message in (("[{dropout: 0.7}]", "Widen"), ("[{patience: 3}]", "Widen"), ("{dropout: 0.1}", "a list")):
        with pytest.raises(InputError, match=message):
            space_of(tmp_path, f"shine: {{dropout: {{low: 0, high: 0.6}}, starts: {starts}}}")


def test_the_papers_space_never_uses_the_text_view():
    assert not any(config.text_view for space in load_space("papers") for config in space.view_variants())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shien: {}", "Unknown model 'shien'. Did you mean 'shine'"),
        ("shine: {hiden_size: 8}", "Did you mean 'hidden_size'"),
        ("mi-delight: {tau: 0.5}", "Did you mean 'temperature'"),
        ("shine: {dropout: {lwo: 0, high: 0.5}}", "Did you mean 'low'"),
        ("shine: {dropout: {low: 0.5, high: 0.1}}", r"low \(0.5\) must be below high \(0.1\)"),
        ("shine: {dropout: {low: 0, high: 1.5}}", "dropout cannot be 1.5"),
        ("shine: {dropout: {low: 0, high: 0.5, log: true}}", "log range needs a low above 0"),
        ("shine: {dropout: {low: 0}}", "'low' and 'high'"),
        ("shine: {dropout: .nan}", "finite"),
        ("shine: {hidden_size: {low: 8.5, high: 16}}", "integer"),
        ("shine: {hidden_size: []}", "at least one value"),
        ("shine: {activation: [relu, tanh]}", "'relu' or 'none'"),
        ("shine: {activation: {low: none, high: relu}}", "a range needs two numbers"),
        ("shine: {text_weight: {value: 2, when: {text_view: true}}}", "not among its choices"),
        ("shine: {text_weight: {value: 2, when: {text_view: true}}, text_view: true}", "must stand above"),
        ("shine: {word_graph: false, pos_graph: false, entity_graph: false}", "must be true"),
        ("shine: {pmi_window: {low: 2, high: 50}, min_count: {low: 1, high: 99}}", "combinations"),
        ("shine: [dropout]", "must map parameters"),
        ("format: 1", "no model"),
        ("{encoders: [{name: none}], shine: {}}", "Add `ridge: default`"),
        ("{encoders: [{nmae: none}], ridge: {}}", "Did you mean 'name'"),
        ("{encoders: [none], ridge: {}}", "encoders.0 cannot be"),
        ("{format: 99, shine: {}}", "Upgrade shorttune"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        space_of(tmp_path, text)


def test_samples_keep_to_ranges_types_and_conditions(tmp_path):
    (space,) = space_of(
        tmp_path,
        """
        shine:
          max_steps: 7
          hidden_size: {low: 4, high: 64, log: true}
          text_view: [true, false]
          text_weight: {low: 2, high: 3, when: {text_view: true}}
        """,
    )
    samples = [suggest(space, [], (), seed).settings for seed in range(20)]
    assert {sample.text_view for sample in samples} == {True, False}
    for sample in samples:
        assert sample.max_steps == 7
        assert 4 <= sample.hidden_size <= 64
        assert 2 < sample.text_weight < 3 if sample.text_view else sample.text_weight == 1


def test_a_fixed_value_replaces_a_range_in_the_families_that_have_it():
    spaces = load_space("default", fixed={"hidden_size": 8, "encoder": "none"})
    samples = [suggest(space, [], (), 0).settings for space in spaces]
    assert [getattr(sample, "hidden_size", None) for sample in samples] == [8, 8, None, None]
    assert {sample.encoder for sample in samples} == {"none"}
    with pytest.raises(InputError, match="Unknown propagate parameter 'hidden_size'"):
        load_space("default", ["propagate"], {"hidden_size": 8})
