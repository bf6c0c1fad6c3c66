import pytest

from graphs.support import InputError, MissingResourceError
from graphs.views.requirements import ENGLISH_RESOURCES, language_notice, missing_resources, without
from tests.graphs.helpers import choose_views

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
    options = choose_views(**{"encoder": ABSENT, "context_model": f"{ABSENT}-either"} | options)
    assert without(options, missing_resources([options], download=False)) == changes
    assert without(options, []) == {}
    assert missing_resources([options.model_copy(update=changes)], download=False) == []


def test_missing_nltk_data_names_the_remedies(bare_machine):
    from graphs.resources.english import WORDNET_DATA, find_nltk_data

    with pytest.raises(MissingResourceError, match=r"NLTK's wordnet\.zip.*TUNER_MIRROR"):
        find_nltk_data(WORDNET_DATA, offline=True)


@pytest.mark.parametrize(("view", "option"), [("word", "word_vectors"), ("entity", "entities")])
def test_a_users_missing_file_is_refused(view, option, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        choose_views(**{option: str(tmp_path / "absent")}).views()[view].check_files()


@pytest.mark.parametrize(
    ("text", "foreign"),
    [("the price of oil", False), ("oil price falls", False), ("el precio del pan", True), ("цена нефти", True)],
)
def test_foreign_texts_get_advice_only_while_english_resources_are_used(text, foreign):
    options = choose_views()
    assert bool(language_notice([text] * 10, [options])) == foreign
    assert not language_notice([text] * 10, [choose_views(encoder="none", **without(options, ENGLISH_RESOURCES))])
