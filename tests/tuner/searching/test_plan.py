import pytest

from tests.support import TOPICS, made_up_rows, write_csv
from tuner.config import Dataset
from tuner.journal import Journal
from tuner.protocol import Protocol
from tuner.searching.plan import plan_search
from tuner.searching.run import begin_search
from tuner.searching.space import load_space


@pytest.mark.parametrize(("per_class", "small"), [(5, True), (20, False)])
def test_a_search_on_few_labels_says_that_luck_can_choose_its_winner(tmp_path, per_class, small):
    dataset = Dataset(source=str(write_csv(tmp_path / "news.csv", made_up_rows(100))))
    plan = plan_search(dataset, dataset.load(), load_space("demo"), Protocol(labels_per_class=per_class))
    notices = begin_search(plan, Journal(tmp_path)).spec.notices
    assert any(f"Only {2 * per_class * len(TOPICS)} labelled texts" in notice for notice in notices) == small
