import os

import pytest

from tests.support import made_up_rows, write_csv


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A half labelled file in the current folder, under the usual umask. Only its last text has `zebulonquark`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    before = os.umask(0o022)
    rows = [(text, label if number % 2 else "") for number, (text, label) in enumerate(made_up_rows(16))]
    yield write_csv(tmp_path / "data.csv", [*rows, ("zebulonquark owes the bank", "money")])
    os.umask(before)
