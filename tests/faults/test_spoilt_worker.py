"""A worker in which a CUDA capture has failed, on the real Ray."""

import psutil
import pytest

from model.registry import load_plugin
from tests.support import made_up_rows, write_csv
from tuner import api
from tuner.runtime.session import ray_session
from tuner.store.searches import Search

SPOILING_PLUGIN = """
from model import capture
from model.families.ridge import RidgeFamily
from model.family import Family

class Spoiling(RidgeFamily):
    name = "spoiling"

    screen = Family.screen  # a screen would run in the driver

    def validate_many(self, *arguments):
        capture.failed_captures.append("operation not permitted when stream is capturing")
        return super().validate_many(*arguments)
"""


@pytest.mark.faults
def test_a_spoilt_worker_keeps_its_seed_and_is_replaced(tmp_path, monkeypatch, capfd):
    monkeypatch.delenv("TUNER_EXECUTOR")
    (tmp_path / "spoiling.py").write_text(SPOILING_PLUGIN)
    load_plugin(tmp_path / "spoiling.py")
    (space := tmp_path / "space.yaml").write_text("spoiling: {encoder: none}")
    news = write_csv(tmp_path / "news.csv", made_up_rows(12))
    with ray_session(None):
        api.search(news, space=space, trials=1, seeds=2, max_concurrent=1, workdir=tmp_path)
        (trial,) = Search(tmp_path / "news").trials()
        assert trial.state == "complete"
        first, second = (seed["pid"] for seed in trial.seeds)
        assert first != second and not psutil.pid_exists(first)
    printed = capfd.readouterr().err
    assert "lost its worker" not in printed and "Traceback" not in printed
