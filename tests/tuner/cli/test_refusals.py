"""Bad input exits with 2 and a remedy, before anything heavy is imported."""

import subprocess
import sys

import pytest

from tests.support import made_up_rows, write_csv

HEAVY = ("torch", "ray", "mlflow", "optuna", "sklearn", "nltk", "pandas")


@pytest.fixture(autouse=True)
def _in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "news.csv", made_up_rows(10))
    (tmp_path / "typo.yaml").write_text("shine: {dropuot: 0.5}")
    (tmp_path / "config.yaml").write_text("{format: 1, dataset: {source: news.csv}, model: shine, parms: {}}")
    (tmp_path / "later.yaml").write_text("{format: 99}")
    (tmp_path / "stale.yaml").write_text("{format: 1, dataset: {source: news.csv, fingerprint: abc}, model: shine}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("serach", "Did you mean 'search'?"),
        ("search --dataset tagmynwes", "Did you mean 'tagmynews'?"),
        ("search --dataset missing.csv", "'missing.csv' does not exist"),
        ("search --datset news.csv", "Did you mean --dataset?"),
        ("search --dataset news.csv --model shien", "Did you mean 'shine'?"),
        ("search --dataset news.csv --space paper", "Did you mean 'papers'?"),
        ("search --dataset news.csv --space typo.yaml", "Did you mean 'dropout'?"),
        ("search --dataset news.csv --set dropout=2", "dropout cannot be 2"),
        ("search --dataset news.csv --set dropout", "NAME=VALUE"),
        ("search --dataset news.csv --metric f1", "'macro_f1'"),
        ("search --dataset news.csv --seeds 0", "--seeds cannot be 0"),
        ("search --dataset news.csv --trials 0", "--trials is 0"),
        ("search --dataset news.csv --time-budget soon", "such as 90s"),
        ("search --dataset news.csv --gpus-per-trial -1", "--gpus-per-trial cannot be -1"),
        ("search --dataset news.csv --name ../up", "--name cannot be"),
        ("search --dataset news.csv --local --address a:1", "Choose one place"),
        ("search --dataset news.csv --tracking-uri ./mlruns", "sqlite:///"),
        ("search --dataset news.csv --word-vectors none.txt", "'none.txt' does not exist"),
        ("search --dataset news.csv --labels-per-class 20", "Lower --labels-per-class"),
        ("final", "Give --config FILE"),
        ("final --config config.yaml", "Did you mean 'params'?"),
        ("final --config later.yaml", "Upgrade shorttune"),
        ("final --config stale.yaml", "not the data that this config was tuned on"),
        ("status --name news", "There is no search"),
        ("export --name news", "There is no search"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, line, message):
    result = cli(*line.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("line", "also_unloaded"),
    [
        ("--help", ("numpy", "pydantic")),
        ("search --help", ("numpy", "pydantic")),
        ("search --dataset tagmynwes", ()),
        ("search --dataset news.csv --space typo.yaml", ()),
    ],
)
def test_help_and_refusals_import_nothing_heavy(line, also_unloaded):
    script = "import atexit, sys, tuner.cli; atexit.register(lambda: print(*sys.modules)); tuner.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "tuner.cli.flags" in loaded
    assert not loaded & {*HEAVY, *also_unloaded}
