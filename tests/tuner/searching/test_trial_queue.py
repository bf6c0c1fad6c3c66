"""The search's decisions, on scripted scores and without Ray."""

from collections import Counter
from types import SimpleNamespace

import pytest

from graphs.support import InputError, RunError
from tests.support import made_up_rows, write_csv
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.options import Candidates
from tuner.searching.search_plan import SearchPlan
from tuner.selection.candidates import SearchSpace
from tuner.store.record import Predictions
from tuner.store.search_summary import summarise

pytestmark = pytest.mark.usefixtures("without_hub")

RANGES = "{shine: {dropout: {low: 0, high: 0.9}}, propagate: {dropout: {low: 0, high: 0.9}}}"


@pytest.fixture
def launch(tmp_path):
    """Each call is a new driver on the same journal."""
    dataset = Dataset(source=str(write_csv(tmp_path / "news.csv", made_up_rows(10))))

    def new_queue(trials, space=RANGES, protocol=None, **options):
        (path := tmp_path / "space.yaml").write_text(space)
        options["space"] = SearchSpace.load(Candidates(space=path))
        options |= {"protocol": protocol or Protocol(), "trials": trials}
        return (
            SearchPlan(name="news", dataset=dataset, corpus=dataset.load(), **options).resumed(tmp_path).queue(tmp_path)
        )

    return new_queue


def result(job, seed):
    """Best at a dropout of 0.8, which is far from both defaults, with seeds of unequal difficulty."""
    error = abs(job.params["dropout"] - 0.8) / 2 + 0.01 * (seed % 3)
    return {"seed": seed, "accuracy": 1 - error, "macro_f1": 1 - error, "log_loss": error}


def drive(queue, reports=10_000):
    while job := queue.next_job():
        for seed in job.splits:
            reports -= 1
            going = queue.report(job, result(job, seed), Predictions())
            if not reports:
                return queue.record
            if not going:
                break
    return queue.record


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_a_search_shares_its_budget_prunes_losers_and_closes_in(launch, metric):
    search = drive(launch(41, protocol=Protocol(metric=metric)))
    trials = search.trials()
    assert Counter(trial.family for trial in trials) == {"shine": 21, "propagate": 20}
    assert summarise(search)["seed_runs"] < 410 / 1.5
    assert any(trial.state == "pruned" and len(trial.seeds) == 1 for trial in trials)
    for trial in (trial for trial in trials if trial.state == "pruned"):  # as MLflow draws it
        whole = [result(trial, seed)[metric] for seed in range(10)]
        assert trial.frozen.user_attrs["estimate"] == pytest.approx(sum(whole) / 10, abs=0.008)
    for family in search.families:
        default, best = search.trials(family)[0], search.leaders(family)[0]
        assert (default.state, len(default.seeds), len(best.seeds)) == ("complete", 10, 10)
        assert best.params["dropout"] == pytest.approx(0.8, abs=0.04)
        assert search.config_path(family).read_text() == search.config(best).to_yaml()


@pytest.mark.parametrize(("open_ended", "state"), [(True, "pruned"), (False, "complete")])
def test_only_a_budget_that_follows_the_gain_stops_a_trial_that_ties(launch, open_ended, state):
    queue = launch(2, "{shine: {dropout: {low: 0, high: 0.9}}}")
    queue.record.note("open_ended", open_ended)
    for lead in (0, 0.002):
        job = queue.next_job()
        for seed in job.splits:
            if not queue.report(job, result(job, seed) | {"accuracy": 0.7 + lead + 0.01 * seed}, Predictions()):
                break
    assert [trial.state for trial in queue.record.trials()] == ["complete", state]


def test_without_pruning_every_trial_runs_every_seed(launch):
    assert summarise(drive(launch(6, prune=False)))["seed_runs"] == 60


def test_drivers_that_keep_dying_end_with_the_same_trials_and_repeat_no_config(launch):
    while (queue := launch(12)).has_work():
        drive(queue, reports=7)
    trials = queue.record.trials()
    assert len({(trial.family, trial.params["dropout"]) for trial in trials}) == len(trials) == 12
    assert {trial.state for trial in trials} <= {"complete", "pruned"}
    assert len(drive(launch(None)).trials()) == 12
    assert len(drive(launch(15)).trials()) == 15


def test_a_small_space_is_tried_once_over(launch):
    search = drive(launch(30, "propagate: {dropout: [0.2, 0.5, 0.8]}"))
    assert sorted(trial.params["dropout"] for trial in search.trials()) == [0.2, 0.5, 0.8]


def test_when_time_is_up_only_a_first_winner_is_finished(launch):
    search = drive(launch(30, deadline=0))
    assert [(trial.number, trial.state) for trial in search.trials()] == [(0, "complete")]


def test_a_failed_trial_is_replaced_and_never_ranks(launch):
    queue = launch(4)
    job = queue.next_job()
    queue.report(job, result(job, 0) | {"accuracy": 1.0}, Predictions())
    queue.fail(job, "the loss is not finite")
    search = drive(queue)
    counts = summarise(search)["trials"]
    assert (counts["complete"] + counts["pruned"], counts["failed"]) == (4, 1)
    assert search.leaders(job.model)[0].number != 0


def test_each_later_driver_tries_a_failed_default_once_and_never_prunes_it(launch):
    for _ in range(2):
        queue = launch(4)
        job = queue.next_job()
        queue.fail(job, "out of memory")
        assert drive(queue).default(job.model).state == "failed"
    default = drive(launch(4)).default(job.model)
    assert (default.params, default.state) == (job.params, "complete")
    assert not launch(4).has_work()


def test_a_family_that_only_fails_stops_the_search(launch):
    queue = launch(10)
    with pytest.raises(RunError, match=r"in a row failed\. The last reason: broken"):
        while job := queue.next_job():
            queue.fail(job, "broken")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"protocol": Protocol(seeds=5)}, "--seeds 10, not 5"),
        ({"space": RANGES.replace("0.9", "0.7")}, "differs in shine's dropout"),
        ({"space": "shine: {}"}, "searches the models shine, propagate, not shine"),
    ],
)
def test_resuming_with_other_settings_names_the_difference(launch, change, message):
    launch(4)
    with pytest.raises(InputError, match=message):
        launch(4, **change)


def test_a_trial_that_the_clock_stops_goes_on_with_the_search(launch):
    space = "propagate: {dropout: [0.2, 0.8]}"
    drive(queue := launch(2, space), reports=10)
    job = queue.next_job()
    queue._deadline = 0
    assert not queue.report(job, result(job, 0), Predictions())
    assert (queue.next_job(), queue.has_work(), summarise(queue.record)["unfinished"]) == (None, False, 1)
    best = drive(launch(2, space)).leaders()[0]
    assert (best.name, len(best.seeds)) == (job.name, 10)


def simulate(launch, monkeypatch, seconds, slots, budget, trials=40):
    """Seeds take so many `seconds` by family. As on Tune, one job more than there are slots is asked for, and waits."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("tuner.searching.trial_queue.time", SimpleNamespace(monotonic=lambda: clock.now))
    space = str({family: {"dropout": {"low": 0, "high": 0.9}} for family in seconds})
    queue = launch(trials, space, deadline=budget)
    queue.slots = slots
    running, waiting, forecasts = [], [], []
    while True:
        while len(queue.active) <= slots and (job := queue.next_job()):
            waiting.append(job)
        while waiting and len(running) < slots:
            job = waiting.pop(0)
            running.append((clock.now + seconds[job.model], job.name, job.splits.start, job))
        if not running or (budget and min(running)[0] > budget):
            return queue.record, clock.now, forecasts
        running.sort()
        clock.now, _, seed, job = running.pop(0)
        if queue.report(job, result(job, seed) | {"seconds": seconds[job.model]}, Predictions()):
            running.append((clock.now + seconds[job.model], job.name, seed + 1, job))
        if all(any(trial.seeds for trial in queue.record.trials(family)) for family in seconds):
            forecasts.append(clock.now + queue.seconds_ahead())


def ended(search):
    return Counter(trial.family for trial in search.trials() if trial.state != "running")


@pytest.mark.parametrize("slots", [1, 2])
def test_slow_families_cannot_starve_a_quick_one(launch, monkeypatch, slots):
    search, _, _ = simulate(launch, monkeypatch, {"mi-delight": 30, "shine": 60, "propagate": 0.5}, slots, 240, 12)
    assert ended(search)["propagate"] == 4


def test_time_goes_to_a_trial_that_can_still_end(launch, monkeypatch):
    search, _, _ = simulate(launch, monkeypatch, {"shine": 40, "mi-delight": 15}, 1, 240)
    assert ended(search) == {"mi-delight": 1}


def test_a_slow_family_gets_more_than_its_share_for_its_first_trial(launch, monkeypatch):
    search, _, _ = simulate(launch, monkeypatch, {"shine": 15, "mi-delight": 4, "propagate": 4}, 1, 300)
    assert len(ended(search)) == 3


def test_with_time_enough_the_trials_are_shared_as_without_a_clock(launch, monkeypatch):
    search, _, _ = simulate(launch, monkeypatch, {"shine": 20, "propagate": 1}, 2, 10**6, 13)
    assert sorted(ended(search).values()) == [6, 7]


def test_the_forecast_after_one_seed_of_each_family_is_near_the_truth(launch, monkeypatch):
    _, seconds, forecasts = simulate(launch, monkeypatch, {"shine": 30, "propagate": 1}, 2, None, 20)
    assert forecasts[0] == pytest.approx(seconds, rel=0.5)
    assert forecasts[-1] == seconds
