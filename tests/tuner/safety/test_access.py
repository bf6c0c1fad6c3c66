"""Nothing is more readable than the data that it was made from."""

import os
import stat
from pathlib import Path

import pytest

from graphs.support import cache_folder
from graphs.support.access import access_scope, denied, limit_access
from tuner import api


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def open_to_others(folder):
    return [path for path in Path(folder).rglob("*") if mode(path) & 0o077 and path.suffix != ".lock"]


@pytest.mark.parametrize("given", [0o600, 0o640, 0o644])
def test_outputs_and_classifiers_follow_their_data_and_the_cache_is_private(given, data):
    Path("next.csv").touch(0o644)
    Path("classifier").mkdir(0o755)
    data.chmod(given)
    api.fit(data, encoder="none", save="classifier")
    api.suggest(data, encoder="none", output="next.csv")
    api.predict("classifier", input=data, output="labelled.csv")
    files = [Path("next.csv"), Path("labelled.csv"), *filter(Path.is_file, Path("classifier").rglob("*"))]
    assert {mode(path) for path in files} == {given}
    assert mode("classifier") == given | (given & 0o444) >> 2
    assert (mode("cache"), open_to_others("cache")) == (0o700, [])
    assert os.umask(0o022) == 0o022


def test_a_workdir_and_what_is_exported_from_it_follow_the_data(data):
    data.chmod(0o600)
    api.search(data, encoder="none", models="ridge", trials=1, seeds=2)
    api.export("data", output="best.yaml", trials="trials.csv")
    api.compare(["data"], output="table.md")
    assert Path("runs/mlflow.db").exists()
    assert open_to_others(".") == []


def test_a_closed_folder_counts_for_what_is_written_outside_it(data, tmp_path):
    closed = tmp_path / "closed"
    closed.mkdir(0o700)
    source = data.rename(closed / data.name)
    for target, expected in (closed / "out.csv", 0), (tmp_path / "out.csv", 0o077):
        with access_scope():
            limit_access([source], [target])
            assert denied() == expected


def test_another_group_gains_nothing(data, monkeypatch):
    data.chmod(0o640)
    monkeypatch.setattr("graphs.support.access._new_group", lambda path: data.stat().st_gid + 1)
    with access_scope():
        limit_access([data], [Path("out.csv")])
        assert denied() == 0o077


def test_an_open_cache_is_closed_but_not_the_rest_of_a_chosen_folder(data, tmp_path, monkeypatch):
    for name in "cache/artifacts-v1", "cache/mine", "shorttune":
        Path(name).mkdir(parents=True)
    assert [mode(cache_folder() / name) for name in (".", "artifacts-v1", "mine")] == [0o755, 0o700, 0o755]
    monkeypatch.delenv("TUNER_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert mode(cache_folder()) == 0o700
