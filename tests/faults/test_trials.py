"""A trial's process dies, or its training fails."""

import os
import signal

import pytest

from tests.faults.audit import audit

pytestmark = pytest.mark.faults

HUGE = 10**30  # a learning rate that overflows within a few steps


def test_a_trial_outlives_its_actor(lab):
    driver = lab.search(3, "--max-concurrent", 1)
    caught = lab.catch_mid_trial(driver)
    os.kill(caught["pid"], signal.SIGKILL)
    assert "lost its worker, and goes on from seed" in driver.finish()
    audit(lab, 3)
    pids = [seed["pid"] for seed in lab.seeds() if seed["trial"] == caught["trial"]]
    assert pids[0] == caught["pid"] != pids[-1]


def test_a_nan_loss_fails_one_trial_and_spares_its_actor(lab):
    lab.write_space(learning_rate=[0.01, HUGE], max_steps=20)
    output = lab.search(6, "--max-concurrent", 1).finish()
    search = audit(lab, 6, failures=True)
    failed = [trial for trial in search.trials() if trial.state == "failed"]
    assert failed
    assert failed == [trial for trial in search.trials() if trial.params["learning_rate"] > 1]
    for trial in failed:
        assert "not finite" in trial.reason
        assert f"{trial.name} failed after 0 seeds: {trial.reason}" in output
    assert all(trial.params["learning_rate"] < 1 for trial in search.leaders())
    assert len({seed["pid"] for seed in lab.seeds()}) == 1


def test_a_search_whose_trials_all_fail_stops_with_their_error(lab):
    lab.write_space(learning_rate=HUGE)
    output = lab.search(50, "--max-concurrent", 1).finish(1)
    assert "error: 4 propagate trials in a row failed" in output
    assert "not finite" in output.splitlines()[-1]
    assert len(audit(lab, 0, failures=True).trials()) == 4
