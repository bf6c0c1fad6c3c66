import os

import numpy as np
import pyarrow as pa
import pytest

from graphs.support import InputError
from graphs.views import vector_cache
from graphs.views.cache import cached_table

BYTES = 80_000  # of each entry


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path))
    monkeypatch.setenv("TUNER_CACHE_GB", str(3.9 * BYTES / 1e9))
    return tmp_path


def use(cache, key):
    """Whether the entry had to be built. All else then becomes a little older."""
    built = []

    def build():
        built.append(key)
        return pa.table({"value": [np.random.default_rng(0).bytes(BYTES)]})

    assert len(cached_table(key, build)["value"][0].as_py()) == BYTES
    for path in cache.glob("*/*"):
        os.utime(path, (path.stat().st_mtime - 10,) * 2)
    return bool(built)


def size(cache):
    return sum(path.stat().st_size for path in cache.glob("*/*"))


def test_what_was_unused_for_longest_goes_first_and_nothing_looks_damaged(cache, capsys):
    assert [use(cache, key) for key in "abcad"] == [True, True, True, False, True]
    assert size(cache) <= 3.9 * BYTES
    assert [use(cache, key) for key in "acdb"] == [False, False, False, True]
    assert capsys.readouterr().err == ""


def test_an_entry_above_the_cap_is_still_given_and_is_all_that_stays(cache, monkeypatch):
    monkeypatch.setenv("TUNER_CACHE_GB", "0")
    assert [use(cache, key) for key in "abb"] == [True, True, False]
    assert size(cache) < 2 * BYTES


def test_texts_vectors_count_and_downloads_are_left_alone(cache, monkeypatch):
    def encode(_, texts, __):
        yield texts, {None: np.ones((len(texts), BYTES // 4), np.float32)}

    monkeypatch.setattr(vector_cache, "encode_chunks", encode)
    (cache / "downloads").mkdir()
    (cache / "downloads" / "set.json").write_text("{}")
    for text in "abcdefgh":
        assert vector_cache.text_vectors("some/encoder@" + "0" * 40, "", [text]).shape == (1, BYTES // 4)
    assert 2 * BYTES < size(cache) <= 3.9 * BYTES
    assert (cache / "downloads" / "set.json").exists()


@pytest.mark.parametrize("typed", ["10GB", "-1", "nan"])
def test_a_bad_cap_is_refused(cache, monkeypatch, typed):
    monkeypatch.setenv("TUNER_CACHE_GB", typed)
    with pytest.raises(InputError, match="number of gigabytes"):
        use(cache, "a")
