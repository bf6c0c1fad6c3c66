import pandas as pd

from benchmarks.peers.contests import run
from benchmarks.peers.draws import Draw, random_draw
from graphs.support import cache_folder
from graphs.views.encoder import DEFAULT_ENCODER
from tests.support import made_up_rows


def table(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def test_a_contender_is_scored_on_the_test_rows_and_leaves_no_vectors_for_the_next(tmp_path, pretrained):
    pretrained(DEFAULT_ENCODER), pretrained("intfloat/e5-small-v2")
    test = [("goal referee stadium", "sport"), ("bank loan investor", "money"), ("doctor nurse clinic", "money")]
    before = set(cache_folder().rglob("*"))
    found = run("fit", Draw(table(made_up_rows(10, seed=77)), table([]), table(test)), tmp_path)
    assert (found["right"], found["tested"]) == (2, 3)
    assert found["megabytes"] > 100
    assert set(cache_folder().rglob("*")) == before


def test_no_contender_is_given_a_test_text(monkeypatch):
    monkeypatch.setattr("benchmarks.peers.draws._TEST_TEXTS", 20)
    rows = table(made_up_rows(40)).assign(split=["train", "test"] * 60)
    draw = random_draw(rows, 5, is_benchmark=True)
    assert (len(draw.labelled), len(draw.unlabelled), len(draw.test)) == (15, 85, 20)
    assert set(draw.labelled["split"]) == {"train"}
    assert not set(draw.test["text"]) & {*draw.labelled["text"], *draw.unlabelled["text"]}
