"""A final's decisions, without Ray."""

import numpy as np
import pytest

from graphs.support import RunError
from tests.support import made_up_rows, write_csv
from tuner.options import FinalOptions
from tuner.store.record import Predictions


@pytest.fixture
def launch(tmp_path):
    """Each call is a new driver on the same journal."""
    plan = FinalOptions(dataset=write_csv(tmp_path / "news.csv", made_up_rows(10)), model="propagate", seeds=3).plan()
    return lambda: plan.agenda(tmp_path)


def finish(agenda, job):
    split = agenda.splits[job.splits.start]
    answers = Predictions(rows=split.test, predicted=np.zeros(len(split.test), np.int64))
    return agenda.report(job, {"seed": split.seed, "accuracy": 0.9}, answers)


def test_seeds_run_side_by_side_end_in_any_order_and_are_scored_by_the_driver(launch):
    agenda = launch()
    first, second, third = (agenda.next_job() for _ in range(3))
    assert agenda.next_job() is None
    assert not finish(agenda, second)
    assert launch().unfinished() == [first, third]
    (result,) = agenda.record.results("config")
    assert (result["seed"], result["accuracy"], result["validation"]) == (1001, 1 / 3, {"accuracy": 0.9})


def test_a_seed_outlives_three_workers_but_not_four(launch):
    agenda = launch()
    job = agenda.next_job()
    for _ in range(3):
        agenda.lose_worker(job, "killed")
        assert agenda.next_job() == job
    with pytest.raises(RunError, match="'config' failed on seed 1000: its worker died 4 times"):
        agenda.lose_worker(job, "killed")
