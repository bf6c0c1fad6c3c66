"""A final's decisions, without Ray."""

import numpy as np
import pytest

from graphs.support import RunError
from tests.support import made_up_rows, write_csv
from tuner.evaluating.final_scores import plan_final
from tuner.experiment.config import Config
from tuner.experiment.dataset import Dataset
from tuner.store.record import Predictions

pytestmark = pytest.mark.usefixtures("without_hub")


@pytest.fixture
def launch(tmp_path):
    """Each call is a new driver on the same journal."""
    dataset = Dataset(source=str(write_csv(tmp_path / "news.csv", made_up_rows(10))))
    plan = plan_final(Config(dataset=dataset, model="propagate"), dataset.load(), seeds=3)
    return lambda: plan.queue(tmp_path)


def finish(queue, job):
    split = queue.splits[job.splits.start]
    answers = Predictions(rows=split.test, predicted=np.zeros(len(split.test), np.int64))
    return queue.report(job, {"seed": split.seed, "accuracy": 0.9}, answers)


def test_seeds_run_side_by_side_end_in_any_order_and_are_scored_by_the_driver(launch):
    queue = launch()
    first, second, third = (queue.next_job() for _ in range(3))
    assert queue.next_job() is None
    assert not finish(queue, second)
    assert launch().unfinished() == [first, third]
    (result,) = queue.record.results("config")
    assert (result["seed"], result["accuracy"], result["validation"]) == (1001, 1 / 3, {"accuracy": 0.9})


def test_a_seed_outlives_three_workers_but_not_four(launch):
    queue = launch()
    job = queue.next_job()
    for _ in range(3):
        queue.lose_worker(job, "killed")
        assert queue.next_job() == job
    with pytest.raises(RunError, match="'config' failed on seed 1000: its worker died 4 times"):
        queue.lose_worker(job, "killed")
