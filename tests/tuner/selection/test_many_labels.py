"""With very many labels and classes, a sample judges the candidates, so that their probabilities fit in memory."""

import pytest

from tests.support import made_up_rows, write_csv
from tuner import api
from tuner.selection import fitting


def test_the_blend_sees_a_sample_and_the_members_learn_from_all(tmp_path, monkeypatch):
    path = write_csv(tmp_path / "news.csv", made_up_rows(100))
    whole = api.fit(path, encoder="none")
    shapes, choose = [], fitting.choose_blend

    def watched(candidates, held_out, *rest, **named):
        shapes.extend(each.shape for each in held_out)
        return choose(candidates, held_out, *rest, **named)

    monkeypatch.setattr("model.task._MOST_CELLS", 450)
    monkeypatch.setattr(fitting, "choose_blend", watched)
    sampled = api.fit(path, encoder="none")
    assert set(shapes) == {(150, 3)}
    assert sampled["classes"] == whole["classes"]
    assert sampled["estimate"]["accuracy"]["mean"] == pytest.approx(whole["estimate"]["accuracy"]["mean"], abs=0.05)


def test_too_little_memory_is_a_message(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("tuner.api.fitting.fit_corpus", lambda *_: bytearray(2**62))
    result = cli("fit", "--dataset", write_csv(tmp_path / "news.csv", made_up_rows(5)))
    assert (result.code, "not enough memory" in result.err) == (1, True)
