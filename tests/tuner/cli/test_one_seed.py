"""One seed has no interval, and everything that prints one does without."""

import pytest

from tests.support import made_up_rows, write_csv


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "news.csv", made_up_rows())
    return "--dataset", "news.csv", "--model", "ridge", "--set", "encoder=none", "--seeds", 1, "--local"


def test_a_final_and_its_comparison_print_none(cli, words):
    final = cli("final", *words)
    assert (final.code, "Raise --seeds" in final.out, "[" in final.out, "ties" in final.out) == (0, True, False, False)
    assert cli("final", *words, "--json").json["accuracy"]["ci95"] is None
    comparison = cli("compare", "--name", "news")
    assert comparison.code == 0, comparison.err
    assert ("untested" in comparison.out, "[" in comparison.out) == (True, False)
    assert "accuracy_low" in cli("compare", "--name", "news", "--format", "csv").out


def test_a_sweep_prints_none(cli, words, tmp_path):
    sweep = "ablate", *words, "--sweep", "locality=0.25,1"
    assert "needs two seeds" in cli(*sweep, "-o", "table.csv", "--plot", "sweep.png").out
    difference = cli(*sweep, "--json").json["variants"][1]["difference"]["accuracy"]
    assert (difference["ci95"], difference["p_holm"], (tmp_path / "sweep.png").exists()) == (None, None, True)
