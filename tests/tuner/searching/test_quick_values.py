import pytest

from model.registry import find_family
from tests.support import write_csv
from tuner import api
from tuner.experiment.strategy import Strategy
from tuner.searching.search_plan import SearchPlan
from tuner.selection import candidates
from tuner.store.searches import Search

pytestmark = pytest.mark.usefixtures("without_mlflow")

PLAIN = {"encoder": "none", "pos_graph": False, "entity_graph": False, "max_steps": 2}


@pytest.fixture
def search(tmp_path):
    def run(classes, trials, models=("shine",), fixed=()):
        rows = [(f"topic{label}x word{row}x", f"c{label}") for label in range(classes) for row in "abcde"]
        params = PLAIN | dict(fixed)
        options = {"models": list(models), "params": params, "seeds": 1, "trials": trials, "workdir": tmp_path}
        api.search(write_csv(tmp_path / "news.csv", rows), **options)
        return [trial.params for trial in Search(tmp_path / "news").trials("shine")]

    return run


def test_every_config_of_a_search_with_many_classes_is_a_quick_one_unless_told_otherwise(search):
    search(40, 1)
    default, first, second, sampled = search(40, 4)
    quick = dict(find_family("shine").for_many_classes) | {"max_steps": 2}
    assert all(quick.items() <= config.items() for config in (default, first, second))
    assert (quick | {"learning_rate": sampled["learning_rate"]}).items() <= sampled.items()
    assert (default["text_view"], first["text_view"]) == (False, True)


def test_as_many_classes_as_the_papers_have_keep_their_defaults(search):
    (default,) = search(23, 1)
    assert (default["learning_rate"], default["label_batch"]) == (0.001, 256)


def test_a_search_from_before_these_values_goes_on_without_them(search, monkeypatch):
    header = SearchPlan._header
    with monkeypatch.context() as patch:
        patch.setattr(SearchPlan, "_header", lambda plan: header(plan).model_copy(update={"fits_classes": False}))
        patch.setattr(type(find_family("shine")), "for_many_classes", {})
        search(40, 1)
    assert [config["label_batch"] for config in search(40, 2)] == [256, 256]


@pytest.mark.parametrize(
    ("models", "fixed", "refresh_every"),
    [(["ridge", "shine"], {}, 160), (["ridge", "shine"], {"refresh_every": 7}, 7), (["shine"], {}, 40)],
)
def test_only_a_network_in_a_blend_takes_its_quick_values_and_not_against_the_users(
    search, models, fixed, refresh_every
):
    configs = search(3, 4, models, fixed)
    assert [config["refresh_every"] for config in configs] == [refresh_every] * 4


def test_a_search_that_began_without_quick_values_goes_on_without_them(search, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(candidates, "load_strategy", lambda *_: Strategy(blend=True))
        search(3, 1, ["ridge", "shine"])
    assert [config["refresh_every"] for config in search(3, 2, ["ridge", "shine"])] == [40, 40]
