"""A family has its own parameters and those of its views."""

import json

import pytest

from graphs.support import InputError
from model.registry import find_family, load_plugin, make_settings
from tests.support import EXAMPLE_VIEW, made_up_rows, write_csv
from tuner.experiment.config import Config
from tuner.selection.space_files import load_space

OF_THE_ENCODER = {"encoder", "encoder_prompt", "encoder_revision", "min_count", "drop_stop_words"}
# A value other than the default for each option of the views in the manual.
OF_THE_VIEWS = {
    "word_graph": False,
    "pos_graph": False,
    "entity_graph": False,
    "text_view": True,
    "encoder": "some/model",
    "encoder_prompt": "query",
    "encoder_revision": "abc",
    "word_vectors": "glove.txt",
    "entities": "nell",
    "min_count": 3,
    "drop_stop_words": False,
    "pmi_window": 7,
    "graph_neighbours": 4,
    "feature_size": 32,
    "augmentation": "deletion",
    "context_model": "other/model",
}


def test_ridge_has_no_parameter_of_a_graph_or_of_gradients():
    own = {"name_view", "text_vectors", "text_neighbours", "text_smoothing", "locality", "balance", "debias"}
    assert set(make_settings("ridge", {}).model_dump()) == own | OF_THE_ENCODER
    with pytest.raises(InputError, match="Unknown ridge parameter 'learning_rate'"):
        make_settings("ridge", {"learning_rate": 0.1})


def test_a_parameter_of_a_view_that_is_not_taken_is_checked_and_changes_nothing():
    assert make_settings("ridge", {"pmi_window": 7, "pos_graph": False}) == make_settings("ridge", {})
    for name, value in (("pmi_window", 1), ("pos_graph", True)):
        with pytest.raises(InputError, match=f"ridge: {name} cannot be {value}"):
            make_settings("ridge", {name: value})


def test_a_users_view_brings_its_parameters_in_place_of_the_encoders():
    with pytest.raises(InputError, match="--plugin FILE"):
        make_settings("ridge", {"text_vectors": "character-ngrams"})
    load_plugin(EXAMPLE_VIEW)
    usual = make_settings("ridge", {})
    own = make_settings("ridge", {"text_vectors": "character-ngrams", "ngram_length": 3})
    assert own.model_dump().keys() - usual.model_dump().keys() == {"ngram_length", "ngram_dimensions"}
    assert usual.model_dump().keys() - own.model_dump().keys() == OF_THE_ENCODER
    assert own.views()["text"].params.ngram_length == 3


@pytest.mark.parametrize("name", OF_THE_VIEWS)
def test_the_manuals_names_work_in_spaces_in_configs_and_when_fixed(tmp_path, name):
    value = OF_THE_VIEWS[name]
    assert find_family("mi-delight").default(name) != value
    (space := tmp_path / "space.yaml").write_text(json.dumps({"mi-delight": {name: value}}))
    stored = {"format": 3, "dataset": {"source": "demo"}, "model": "mi-delight", "params": {name: value}}
    (config := tmp_path / "config.yaml").write_text(json.dumps(stored))
    for settings in (
        load_space(str(space))[0].default(),
        load_space("default", ["mi-delight"], {name: value})[0].default(),
        Config.read(config).to_model().configs[0],
    ):
        assert settings.model_dump()[name] == value


def test_set_reaches_the_families_that_have_the_parameter(cli, tmp_path):
    flags = ("--dataset", write_csv(tmp_path / "news.csv", made_up_rows(8)), "--encoder", "none", "--json")
    both = ("--model", "ridge", "--model", "propagate", "--set", "word_graph=true", "--set", "max_steps=3")
    result = cli("fit", *flags, *both, "--set", "pmi_window=7", "--set", "min_count=2")
    assert "no effect" not in result.err
    for member in result.json["members"]:
        assert member["params"]["min_count"] == 2
        assert member["params"].get("pmi_window") == {"propagate": 7}.get(member["model"])
    assert "pmi_window has no effect" in cli("fit", *flags, "--set", "pmi_window=7").err
