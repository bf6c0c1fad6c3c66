import pytest

from tuner.experiment.strategy import Encoder
from tuner.searching.affording import affordable, can_be_had

LARGER = [Encoder(name="some/base"), Encoder(name="other/base")]


@pytest.mark.parametrize(
    ("texts", "means", "count"),
    [
        (1000, {}, 2),
        (5000, {}, 1),
        (50_000, {}, 0),
        (50_000, {"on_gpu": True}, 2),
        (50_000, {"seconds": 7200}, 1),
        (1000, {"seconds": 60}, 0),
        (1000, {"offline": True}, 0),
    ],
)
def test_larger_encoders_join_as_far_as_time_and_hardware_allow(monkeypatch, texts, means, count):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    corpus = [f"{row:0100}" for row in range(texts)]
    assert affordable(LARGER, corpus, **{"seconds": None, "on_gpu": False, "offline": False} | means) == LARGER[:count]


def test_the_encoder_none_needs_no_download(monkeypatch):
    monkeypatch.setattr("graphs.resources.hub.download", lambda *name: pytest.fail(f"The hub was asked for {name}."))
    none = Encoder(name="none")
    assert can_be_had(none)
    assert affordable([none], ["a text"], seconds=None, on_gpu=False, offline=True) == [none]
