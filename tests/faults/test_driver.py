"""The driver is killed, interrupted, or meets another."""

import os
import random
import shlex
import signal
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from tests.faults.audit import audit, mlflow_runs
from tests.faults.lab import wait_for
from tests.support import made_up_rows, write_csv
from tuner.store.search_summary import summarise
from tuner.store.searches import Search

pytestmark = pytest.mark.faults


def size(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


@pytest.mark.timeout(1800)
def test_ten_kills_lose_nothing(lab):
    rng, journal, trials = random.Random(0), lab.journal(), 12

    def writing_the_header(driver):
        driver.until(journal.path.exists, "the first write", interval=0.001)

    def creating_the_database(driver):
        target = rng.randrange(100_000, 300_000)  # the finished database is larger
        driver.until(lambda: any(size(path) > target for path in lab.workdir.glob("*mlflow.db")), "its migration")

    def starting_ray(driver):
        driver.until(lambda: len(driver.family()) > 2, "Ray's start")

    def starting_workers(driver):
        driver.until_it_says("Each run reserves")
        time.sleep(rng.random())

    def training(driver):
        target = len(lab.seeds()) + rng.randint(1, 4)
        driver.until(lambda: len(lab.seeds()) >= target, "more seeds")
        time.sleep(rng.random() / 5)

    def writing_a_line(driver):
        """The file grows before the append has been synced and has returned."""
        training(driver)
        before = size(journal.path)
        driver.until(lambda: size(journal.path) != before, "a write", interval=0.0002)

    kept, killed = b"", []
    early = [writing_the_header, creating_the_database, starting_ray, starting_workers]
    for moment in [*early, training, writing_a_line, starting_ray, writing_a_line, starting_workers, training]:
        driver = lab.search(trials, "--max-concurrent", 2)
        moment(driver)
        driver.process.kill()
        driver.finish(-signal.SIGKILL)
        killed.append(driver)
        assert journal.whole_lines().startswith(kept)
        kept = journal.whole_lines()
        if moment is writing_a_line:  # a signal rarely splits so short a write, so leave what that would
            last = kept.splitlines()[-1]
            journal.path.write_bytes(kept + last[: rng.randrange(1, len(last) + 1)])

    lab.search(trials, "--max-concurrent", 2).finish()
    audit(lab, trials, kept=kept)
    # Ray's agents take about a minute to notice, so all are awaited together.
    wait_for(lambda: not any(driver.family() for driver in killed), "each Ray to end after its driver", 1)


def test_ctrl_c_stops_everything_and_its_advice_resumes(lab):
    driver = lab.search(3, "--max-concurrent", 1)
    lab.catch_mid_trial(driver)  # a frozen worker stands for a long seed: waiting for it would never end
    driver.until(lambda: (lab.workdir / "mlflow.db").exists() and mlflow_runs(lab)[1], "MLflow's first run", 0.5)
    started = time.monotonic()
    os.killpg(driver.process.pid, signal.SIGINT)  # as a terminal does
    output = driver.finish(130)
    assert time.monotonic() - started < 60
    wait_for(lambda: not driver.family(), "all processes to end")
    assert summarise(Search(lab.journal().folder))["unfinished"]
    assert "MLflow may be behind" in output or "RUNNING" not in {run.info.status for run in mlflow_runs(lab)[1]}

    kept = lab.journal().whole_lines()
    program, command, *flags = shlex.split(output.partition("To go on:\n")[2].splitlines()[0])
    assert program == "shorttune"
    lab.start(sys.executable, "-m", f"tuner.{command}", *flags).finish()
    audit(lab, 3, kept=kept)


def test_a_ray_that_fails_to_start_is_started_again(lab):
    def named(name):
        with suppress(psutil.NoSuchProcess):
            return [process for process in driver.family() if process.name() == name]
        return []

    driver = lab.search(1)
    driver.until(lambda: named("raylet"), "Ray's node appeared")[0].kill()
    (first_store,) = wait_for(lambda: named("gcs_server"), "Ray's store")
    driver.until_it_says("Ray did not start in time. Trying again.")
    driver.until(lambda: first_store not in driver.family(), "the first attempt's processes ended")
    driver.finish()
    audit(lab, 1)


@pytest.fixture(scope="module")
def two_searches(module_lab, cli):
    """Two searches at once in one workdir and one empty cache, and a third driver that wants the first's."""
    lab = module_lab
    lab.env["TUNER_CACHE"] = str(lab.folder / "cache")
    lab.write_space(word_graph=True)
    first = lab.search(3, "--max-concurrent", 1)
    second = lab.search(2, "--max-concurrent", 1, "--name", "other", "--split-seed", 1)
    worker = lab.catch_mid_trial(first)["pid"]
    intruder = cli("search", *lab.flags(3), "--local")
    second.until(lambda: lab.seeds("other"), "the second search trained while the first ran")
    os.kill(worker, signal.SIGCONT)
    return SimpleNamespace(lab=lab, intruder=intruder, output=first.finish() + second.finish())


def test_two_searches_share_a_workdir_and_a_cache(two_searches):
    audit(two_searches.lab, 3)
    audit(two_searches.lab, 2, name="other")
    assert two_searches.output.count("Building the word graph: done") == 1


def test_a_second_driver_is_refused(two_searches):
    assert two_searches.intruder.code == 2
    assert "Another process is already running" in two_searches.intruder.err


@pytest.mark.parametrize("change", ["data", "space", "seeds"])
def test_resuming_with_other_settings_is_refused(two_searches, cli, tmp_path, change):
    lab, space = two_searches.lab, tmp_path / "space.yaml"
    space.write_text(lab.space.read_text().replace('"high": 0.5', '"high": 0.6'))
    flag, value, difference = {
        "data": ("--dataset", write_csv(tmp_path / "news.csv", made_up_rows(seed=1)), "the data of"),
        "space": ("--space", space, "its space differs in propagate's dropout"),
        "seeds": ("--seeds", 5, "it began with --seeds 4, not 5"),
    }[change]
    before = lab.journal().whole_lines()
    result = cli("search", *lab.flags(9, "--local", flag, value))
    assert result.code == 2
    assert difference in result.err
    assert lab.journal().whole_lines() == before
