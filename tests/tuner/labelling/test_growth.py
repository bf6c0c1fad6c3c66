"""One more row costs `suggest` and `audit` one more vector."""

import numpy as np
import pytest

from graphs.views import vector, vector_cache
from tests.support import made_up_rows, write_csv
from tuner import api

ENCODER = "some/encoder@" + "0" * 40  # with its commit, nothing asks the hub about it


@pytest.mark.parametrize("command", [api.suggest, api.audit])
def test_one_more_row_is_encoded_alone_and_no_neighbours_are_sought(tmp_path, monkeypatch, command):
    encoded = []

    def encode(name, texts, *_):
        encoded.append(len(texts))
        yield texts, {None: np.random.default_rng(0).standard_normal((len(texts), 64), np.float32)}

    def cached_bytes():
        return sum(path.stat().st_size for path in (tmp_path / "cache").rglob("*.npz"))

    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(vector_cache, "encode_chunks", encode)
    monkeypatch.delattr(vector, "nearest_others")
    rows = [(f"{text} {row}", label if row % 5 == 0 else "") for row, (text, label) in enumerate(made_up_rows(100))]
    command(write_csv(tmp_path / "before.csv", rows), encoder=ENCODER, output=tmp_path / "1.csv")
    before = cached_bytes()
    rows.append(("one more text", ""))
    command(write_csv(tmp_path / "after.csv", rows), encoder=ENCODER, output=tmp_path / "2.csv")
    assert encoded == [300, 1]
    assert cached_bytes() - before < before / 50
