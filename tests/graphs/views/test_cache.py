import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from graphs.views.cache import cached, cached_table
from graphs.views.word_graph import WordGraph

FLIPS = 25
EYE = csr_array(np.eye(3, dtype=np.float32))
UNBUILT = WordGraph(WordGraph.parameters())
VIEW = UNBUILT.replaced(
    key="k", terms=["a", "b", "c"], adjacency=EYE, pooling=EYE, features=np.ones((3, 4), np.float32)
)
TABLE = pa.table({"items": [["a", "b"], [], ["c"]]})


def load_view():
    view = cached("k", lambda: VIEW, WordGraph.save, UNBUILT.load)
    return view.key, view.terms, {name: array.tolist() for name, array in view.arrays().items()}


def load_table():
    return cached_table("k", lambda: TABLE).to_pydict()


@pytest.mark.parametrize(("load", "name"), [(load_view, "k.npz"), (load_view, "k.parquet"), (load_table, "k.parquet")])
def test_a_damaged_file_is_rebuilt_and_never_believed(cache, capsys, load, name):
    expected = load()
    (path,) = cache.rglob(name)
    whole = path.read_bytes()
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 1 + len(whole) // FLIPS)
    )
    for damaged in (b"", whole[: len(whole) // 2], *flipped):
        path.write_bytes(damaged)
        assert load() == expected
    assert "is damaged" in capsys.readouterr().err
    path.unlink()
    assert load() == expected


def test_builders_at_the_same_time_build_once(cache):
    builds = []

    def build():
        builds.append(time.sleep(0.05))
        return TABLE

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: cached_table("k", build), range(3))) == [TABLE] * 3
    assert len(builds) == 1
