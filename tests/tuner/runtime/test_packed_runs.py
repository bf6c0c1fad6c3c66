"""Searches and finals in packs, through the real Ray. Workers are told that they have a GPU's memory."""

import pytest

from tests.support import QUICK
from tuner import api
from tuner.runtime.queue import Job
from tuner.runtime.slots import Slot
from tuner.store.evaluations import Evaluation
from tuner.store.searches import Search


@pytest.fixture
def packed(monkeypatch, on_ray, without_mlflow):
    monkeypatch.setattr("tuner.runtime.executor.choose_slot", lambda *_: Slot(1, 0, 2**30))


def pack_sizes(results):
    started = [result["started"] for result in results]
    return [started.count(moment) for moment in dict.fromkeys(started)]


@pytest.mark.parametrize(("start", "races", "sizes"), [(0, True, [2, 4, 4]), (3, True, [6, 1]), (0, False, [10])])
def test_packs_cover_a_jobs_seeds_in_order(start, races, sizes):
    packs = list(Job("", "", {}, [], range(start, 10), races).packs())
    assert (list(map(len, packs)), [place for pack in packs for place in pack]) == (sizes, list(range(start, 10)))


def test_a_race_goes_in_growing_packs_and_keeps_every_seed_that_it_ran(finished, packed, tmp_path):
    (space := tmp_path / "space.yaml").write_text(
        "propagate: {encoder: none, max_steps: 20, learning_rate: [1e-30, 0.03]}"
    )
    api.search(finished.dataset, space=space, trials=3, max_concurrent=1, workdir=tmp_path)
    default, *others = Search(tmp_path / "news").trials()
    assert pack_sizes(default.seeds) == [10]
    for trial in others:
        assert pack_sizes(trial.seeds) in ([2], [2, 4], [2, 4, 4])
    (useless,) = (trial for trial in others if trial.params["learning_rate"] == 1e-30)
    assert (useless.state, len(useless.seeds)) == ("pruned", 2)


def test_a_final_is_one_pack_and_resumes_with_the_seeds_that_it_lacks(finished, packed, tmp_path):
    options = {"dataset": finished.dataset, "model": "propagate", "params": QUICK, "workdir": tmp_path}
    options |= {"max_concurrent": 1}
    summary = api.final(**options)
    final = Evaluation(tmp_path / summary["record"])
    assert pack_sizes(final.results("config")) == [10]
    assert summary["accuracy"]["mean"] > 0.6
    for seed in (1001, 1002, 1007):
        final._arrays_path("config", seed).unlink()
    assert api.final(**options)["accuracy"]["mean"] == pytest.approx(summary["accuracy"]["mean"], abs=0.01)
    assert sorted(pack_sizes(final.results("config"))) == [1, 2, 7]


def test_a_pack_that_diverges_fails_its_row_alone(finished, packed, tmp_path):
    options = {"dataset": finished.dataset, "model": "propagate", "params": QUICK, "workdir": tmp_path, "seeds": 3}
    own, diverged = api.ablate(sweep={"learning_rate": [1e30]}, max_concurrent=1, **options)["variants"]
    assert (len(own["seeds"]), "failed on seed 1000: DivergedError" in diverged["failure"]) == (3, True)
