import pytest

from graphs.support import InputError
from model.families.propagate.parameters import PropagateSettings
from model.registry import find_family
from tests.support import TOPICS, made_up_rows, write_csv
from tuner.api.searching import plan_search
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.options import Candidates, Search
from tuner.searching.search_plan import SearchPlan
from tuner.selection.candidates import SearchSpace

pytestmark = pytest.mark.usefixtures("without_hub")


@pytest.mark.parametrize(("per_class", "small"), [(5, True), (20, False)])
def test_a_search_on_few_labels_says_that_luck_can_choose_its_winner(tmp_path, per_class, small):
    dataset = Dataset(source=str(write_csv(tmp_path / "news.csv", made_up_rows(100))))
    plan = SearchPlan(
        name="news",
        dataset=dataset,
        corpus=dataset.load(),
        space=SearchSpace.load(Candidates(space="demo")),
        protocol=Protocol(labels_per_class=per_class),
    )
    notices = plan.queue(tmp_path).record.header.notices
    assert any(f"Only {2 * per_class * len(TOPICS)} labelled texts" in notice for notice in notices) == small


@pytest.fixture
def plan_of(tmp_path):
    dataset = write_csv(tmp_path / "news.csv", made_up_rows(10))
    return lambda **options: plan_search(Search(dataset=dataset, **options))


def test_a_search_keeps_its_space_and_defaults_whatever_the_families_have_become(
    plan_of, tmp_path, monkeypatch, capsys
):
    first = plan_of(models=["propagate"])
    default = first.queue(tmp_path).next_job().params

    class Later(PropagateSettings):
        patience: int = 99

    monkeypatch.setattr(find_family("propagate"), "space", {"dropout": [0.1, 0.2]})
    monkeypatch.setattr(find_family("propagate"), "settings", Later)
    queue = plan_of(models=["propagate"]).resumed(tmp_path).queue(tmp_path)
    assert "keeps the space that it began with" in capsys.readouterr().err
    interrupted, new = queue.next_job(), queue.next_job()
    assert interrupted.params == default
    assert new.params["patience"] == default["patience"] and new.params["confidence"] != default["confidence"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"space": "papers"}, "searches the models"), ({"params": {"dropout": 0.1}}, "differs in mi-delight's dropout")],
)
def test_other_words_do_not_resume_it(plan_of, tmp_path, options, message):
    plan_of().queue(tmp_path)
    with pytest.raises(InputError, match=message):
        plan_of(**options).resumed(tmp_path)
