"""`--time-budget` from end to end. The clock moves only by what a stand-in encoder or family says that it took."""

import re
import zlib
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from graphs.views.vector_cache import text_vectors
from tests.stand_in_encoder import StandInEncoder
from tests.support import QUICK_SPACE, made_up_rows, write_csv
from tuner import api
from tuner.experiment.config import Config
from tuner.internals import kill_actors
from tuner.runtime.worker import run_seeds
from tuner.store.searches import Search

pytestmark = pytest.mark.usefixtures("without_mlflow")

ENCODER = "some/encoder@" + "0" * 40  # with its commit, nothing asks the hub about it
SPACE = f"""
encoders: [{{name: {ENCODER}}}]
blend: true
ridge: default
propagate: {{max_steps: 10, word_graph: [false, true]}}
"""
SECONDS_PER_TEXT = 0.03
ENDLESS = """
import time
from pathlib import Path
from model.family import Family
from model.settings import Settings

class Endless(Family):
    name = "endless"
    settings = Settings
    views = ("text",)

    def fit(self, task, settings):
        Path({flag!r}).touch()
        time.sleep(3600)

    def predict(self, task, settings, weights, rows):
        raise AssertionError
"""


def set_clock(monkeypatch, now):
    for module in ("tuner.api.searching", "tuner.searching.search_plan", "tuner.searching.trial_queue"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(monotonic=now))


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """Every text that was encoded. A text's vector is the sum of its words'."""
    asked = []

    def vector(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=16)

    def encode(texts, **_):
        asked.extend(texts)
        vectors = np.stack([sum(vector(word) for word in text.split() if word.isalpha()) for text in texts])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    encoder = StandInEncoder(encode)
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("graphs.resources.encoding.load_encoder", lambda _: encoder)
    monkeypatch.setattr("graphs.resources.encoding._CHUNK_BYTES", 4000)
    monkeypatch.setattr("graphs.resources.pretrained.is_on_this_machine", lambda *_, **__: True)
    set_clock(monkeypatch, lambda: SECONDS_PER_TEXT * len(asked))
    return asked


@pytest.fixture
def search(tmp_path):
    """Runs a search on 3,000 texts, which take 90 seconds to encode."""
    rows = [(f"{text} {row}", label if row < 90 else "") for row, (text, label) in enumerate(made_up_rows(1000))]
    dataset = write_csv(tmp_path / "news.csv", rows)
    (space := tmp_path / "space.yaml").write_text(SPACE)
    return lambda **options: api.search(dataset, space=space, seeds=2, trials=2, **{"workdir": tmp_path} | options)


def test_a_corpus_that_cannot_be_encoded_in_time_has_a_winner_and_later_runs_go_on(search, encoded, tmp_path, capsys):
    summary = search(time_budget=40)
    assert SECONDS_PER_TEXT * len(encoded) == pytest.approx(40, rel=0.1)
    assert summary["best"][summary["winner"]]["validation"]["mean"] > 0.5
    assert summary["against_fit"] is None
    assert Config.read(tmp_path / "news" / "configs" / "blend.yaml").params["members"][0]["model"] == "ridge"
    said = capsys.readouterr().err
    assert said.index("The whole search needs about") < said.index("The winner so far") < said.index("The time is up")

    assert search(time_budget=40)["seed_runs"] == 0
    summary = search(time_budget=40)
    assert len(encoded) == len(set(encoded)) > 3000
    assert summary["trials"]["complete"] + summary["trials"]["pruned"] == 2
    assert summary["against_fit"]
    record = Search(tmp_path / "news")
    preview, screened, *_ = record.trials("ridge")
    assert (preview.is_preview, preview.params, preview.views) == (True, screened.params, screened.views)
    assert preview.mean == pytest.approx(screened.mean, abs=0.05)
    assert preview.name not in record.blends()[-1].frozen.user_attrs["candidates"]
    assert record.default("ridge").name == screened.name

    uninterrupted = search(workdir=tmp_path / "whole")
    assert uninterrupted["best"]["blend"]["params"] == summary["best"]["blend"]["params"]


def test_a_family_that_needs_no_graph_runs_before_the_graphs_are_built(search, encoded, capsys):
    search()
    said = capsys.readouterr().err
    assert said.index("propagate-000 complete") < said.index("Building the word graph") < said.index("propagate-001")


def test_the_forecast_counts_the_screens_that_are_left_which_are_slow_with_many_labels(
    search, encoded, monkeypatch, capsys
):
    def slowly(shared, job, splits):
        seconds = 600 if job.model == "ridge" and not shared.splits else 0
        return [replace(each, result=each.result | {"seconds": seconds}) for each in run_seeds(shared, job, splits)]

    monkeypatch.setattr("tuner.runtime.executor.run_seeds", slowly)
    monkeypatch.setattr("tuner.searching.trial_queue.cpu_count", lambda: 1)
    monkeypatch.setattr("tuner.reporting.search_progress._REDRAW_SECONDS", 0)
    search()
    minutes = re.findall(r"ridge-00[12] \S+ complete: .* about (\d+) min left", capsys.readouterr().err)
    assert minutes == ["40", "20"]  # two more screens of two seeds each, and then one


def test_a_budget_that_is_too_short_for_anything_still_gives_a_winner_and_says_why(search, encoded, capsys):
    assert search(time_budget=0.01)["winner"] == "blend"
    assert len(encoded) < 100
    assert "too short for a first winner" in capsys.readouterr().err


def test_ctrl_c_keeps_the_vectors_so_far(encoded, monkeypatch):
    def interrupt():
        if 500 < len(encoded) < 700:
            raise KeyboardInterrupt

    texts = [f"{text} {row}" for row, (text, _) in enumerate(made_up_rows(400))]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("graphs.support.progress.check_time", interrupt)
        text_vectors(ENCODER, "", texts)
    assert len(text_vectors(ENCODER, "", texts)) == len(encoded) == len(texts)


def test_a_seed_that_is_still_training_on_ray_is_ended_and_has_not_failed(cli, on_ray, tmp_path, monkeypatch):
    import ray

    killed = []

    def kill(trials):  # Tune by itself would wait for 15 seconds
        trials = list(trials)
        kill_actors(trials)
        for trial in trials:
            with pytest.raises(ray.exceptions.RayActorError):
                ray.get(trial.temporary_state.ray_actor.stop.remote(), timeout=300)
            killed.append(trial)

    monkeypatch.setattr("tuner.runtime.tune_driver.kill_actors", kill)
    flag = tmp_path / "training"
    (plugin := tmp_path / "endless.py").write_text(ENDLESS.format(flag=str(flag)))
    set_clock(monkeypatch, lambda: 100.0 * flag.exists())
    data = ("--dataset", write_csv(tmp_path / "news.csv", made_up_rows(20)), "--encoder", "none", "--seeds", 2)
    families = ("--plugin", plugin, "--model", "ridge", "--model", "endless", "--max-concurrent", 1)
    ran = cli("search", *data, *families, "--time-budget", "1m", "--workdir", tmp_path, "--local", "--json")
    assert len(killed) == 1
    assert (ran.json["winner"], ran.json["unfinished"], ran.json["trials"]["failed"]) == ("blend", 1, 0)
    assert "lost its worker" not in ran.err
    ray.get(ray.remote(num_cpus=ray.cluster_resources()["CPU"])(lambda: 0).remote(), timeout=300)  # the slot is free


def test_trials_that_make_way_for_each_other_on_ray_run_each_seed_once(on_ray, tmp_path, monkeypatch):
    monkeypatch.setattr("tuner.searching.budget._TURN_SECONDS", 0)
    (space := tmp_path / "space.yaml").write_text(QUICK_SPACE)
    dataset = write_csv(tmp_path / "news.csv", made_up_rows(20))
    api.search(dataset, space=space, seeds=3, trials=3, time_budget=10**6, max_concurrent=1, workdir=tmp_path)
    trials = Search(tmp_path / "news").trials()
    assert [[seed["seed"] for seed in trial.seeds] for trial in trials] == [[0, 1, 2]] * 3
    assert max(trial.seeds[0]["started"] for trial in trials) < min(trial.seeds[-1]["started"] for trial in trials)
