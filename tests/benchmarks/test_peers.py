import sys
from pathlib import Path

from benchmarks.peers.contests import Contender, run
from graphs.support import cache_folder
from graphs.views.encoder import DEFAULT_ENCODER
from tests.support import made_up_rows, write_csv


def test_a_contender_is_scored_on_the_test_rows_and_leaves_no_vectors_for_the_next(tmp_path, pretrained):
    pretrained(DEFAULT_ENCODER), pretrained("intfloat/e5-small-v2")
    train = [(*row, "train") for row in made_up_rows(20, seed=77)]
    test = [
        ("goal referee stadium", "sport", "test"),
        ("bank loan investor", "money", "test"),
        ("doctor nurse clinic", "money", "test"),
    ]
    file, before = (
        write_csv(tmp_path / "set.csv", train + test, ("text", "label", "split")),
        set(cache_folder().rglob("*")),
    )
    found = run(Contender("fit"), file, 10, Path(sys.executable))
    assert (found["right"], found["tested"]) == (2, 3)
    assert found["megabytes"] > 100
    assert set(cache_folder().rglob("*")) == before
