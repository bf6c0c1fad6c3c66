from types import SimpleNamespace

from tuner.reporting.search_progress import seed_runs_ahead


def trial(number, state, seeds):
    return SimpleNamespace(is_default=number == 0, state=state, seeds=[{}] * seeds, screened=False)


def test_the_forecast_waits_for_tuned_trials_and_goes_by_them_alone():
    defaults = [trial(0, "complete", 10)] * 3
    tuned = [trial(number, "pruned", seeds) for number, seeds in enumerate([1, 1, 2, 1], 1)]
    assert seed_runs_ahead(defaults + tuned, 90) is None
    trials = [*defaults, *tuned, trial(5, "complete", 10), trial(6, "failed", 0), trial(7, "running", 1)]
    assert seed_runs_ahead(trials, 90) == 3 * 82
    assert seed_runs_ahead(trials, 8) == seed_runs_ahead(trials, 5) == 0
