import csv

import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from tuner.experiment.config import Config


@pytest.mark.parametrize(("metric", "best"), [("accuracy", [2, 0, 9]), ("log_loss", [4, 5, 6])])
def test_the_top_configs_are_complete_trials_best_first(scripted, cli, metric, best):
    scripted.search(metric=metric)
    configs = cli("export", *scripted.flags, "--top", 3, "--json").json["configs"]
    assert [config["origin"]["trial"] for config in configs] == best
    assert list(YAML(typ="safe").load_all(cli("export", *scripted.flags, "--top", 3).out)) == configs
    assert cli("export", *scripted.flags, "--json").json == configs[0]


@pytest.mark.parametrize(("target", "written"), [("best.yaml", "best-{}.yaml"), ("new", "new/top-{}.yaml")])
def test_each_top_config_gets_a_file_and_a_shortfall_is_said(scripted, cli, tmp_path, target, written):
    scripted.search(slice(4))
    assert "Only 2" in cli("export", *scripted.flags, "--top", 5, "-o", tmp_path / target).err
    paths = sorted(tmp_path.rglob("*.yaml"))
    assert paths == [tmp_path / written.format(rank) for rank in (1, 2)]
    assert [Config.read(path).origin.trial for path in paths] == [2, 0]


def test_the_table_has_a_row_for_each_trial_and_seed(scripted, cli, tmp_path):
    scripted.search(slice(4))
    for name in ("trials.parquet", "trials.csv"):
        assert cli("export", *scripted.flags, "--trials", tmp_path / name, "--json").json["rows"] == 8
    table = pq.read_table(tmp_path / "trials.parquet").to_pydict()
    assert table["seed"] == [0, 1, 2, None, 0, 1, 2, 0]
    assert table["validation_accuracy"] == [0.5, 0.6, 0.7, None, 0.6, 0.8, 0.7, 0.99]
    assert (table["trial"][-1], table["state"][-1], table["learning_rate"][-1]) == ("shine-003", "pruned", 0.004)
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert rows[3]["reason"] == "'" + table["reason"][3] == f"'=1+1 {scripted.markup}"


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("export", "--top 0", "at least 1"),
        ("export", "--trials t.txt", "Unknown suffix"),
        ("export", "--trials t.csv --model shin", "Did you mean 'shine'"),
        ("export", "--trials news.csv", "also an input"),
        ("export", "--trials runs/news/journal.jsonl", "part of the record"),
        ("export", "-o runs", "is a folder"),
        ("report", "-o news.csv", "an input of"),
        ("report", "-o .", "is a folder"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(scripted, cli, tmp_path, monkeypatch, command, flags, message):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    scripted.search(slice(1))
    monkeypatch.chdir(tmp_path)
    before = contents()
    result = cli(command, *scripted.flags, *flags.split())
    assert result.code == 2 and message in result.err
    assert contents() == before
