import pytest
from graphs.views.options import GraphOptions

from graphs.support import InputError, MissingResourceError
from graphs.views.requirements import (
    ENGLISH_RESOURCES,
    check_user_resources,
    language_notice,
    missing_resources,
    without,
)

ABSENT = "nobody/no-such-model"


@pytest.fixture
def bare_machine(cache, monkeypatch):
    monkeypatch.delenv("TUNER_MIRROR", raising=False)
    monkeypatch.setattr("nltk.data.path", [])


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({}, {"pos_graph": False, "entity_graph": False, "encoder": "none"}),
        ({"word_vectors": "glove.txt", "entities": "nell"}, {"pos_graph": False}),
        (
            {"pos_graph": False, "entities": "nell", "encoder": "none", "augmentation": "wordnet"},
            {"augmentation": "deletion"},
        ),
        (
            {"pos_graph": False, "entity_graph": False, "augmentation": "context"},
            {"augmentation": "deletion", "encoder": "none"},
        ),
    ],
)
def test_doing_without_what_is_missing_leaves_nothing_missing(bare_machine, options, changes):
    options = GraphOptions(**{"encoder": ABSENT, "context_model": f"{ABSENT}-either"} | options)
    assert without(options, missing_resources([options], download=False)) == changes
    assert without(options, []) == {}
    assert missing_resources([options.model_copy(update=changes)], download=False) == []


def test_missing_nltk_data_names_the_remedies(bare_machine):
    from graphs.resources.english import WORDNET_DATA, find_nltk_data

    with pytest.raises(MissingResourceError, match=r"NLTK's wordnet\.zip.*TUNER_MIRROR"):
        find_nltk_data(WORDNET_DATA, offline=True)


@pytest.mark.parametrize("option", ["word_vectors", "entities"])
def test_a_users_missing_file_is_refused(option, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        check_user_resources(GraphOptions(**{option: str(tmp_path / "absent")}))


@pytest.mark.parametrize(
    ("text", "foreign"),
    [("the price of oil", False), ("oil price falls", False), ("el precio del pan", True), ("цена нефти", True)],
)
def test_foreign_texts_get_advice_only_while_english_resources_are_used(text, foreign):
    options = GraphOptions()
    assert bool(language_notice([text] * 10, [options])) == foreign
    assert not language_notice([text] * 10, [GraphOptions(encoder="none", **without(options, ENGLISH_RESOURCES))])
