import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tuner
from tests.support import QUICK, made_up_rows, write_csv
from tuner import api
from tuner.api.placement import compute_of
from tuner.options import Training

SMALL = {"models": ["propagate"], "params": QUICK, "trials": 1, "seeds": 2}


def test_from_a_frame_to_a_classifier(cli, without_mlflow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(made_up_rows(30), columns=["story", "label"])
    frame["label"] = frame["label"].map({"health": 0, "money": 1, "sport": 2}).where(frame.index >= 5)
    search = tuner.run_search(frame, text_column="story", **SMALL)
    assert (search.winner, search.summary["trials"]["complete"]) == ("propagate", 1)
    assert search.final(save="classifier", seeds=2)["accuracy"]["mean"] > 0.6
    assert tuner.load_classifier("classifier").predict(["goal referee", "doctor nurse"]).tolist() == ["2", "0"]

    assert tuner.run_search(frame, text_column="story", **SMALL).summary == search.summary
    with pytest.raises(ValueError, match="began with other data"):
        tuner.run_search(frame[1:], text_column="story", **SMALL)

    moved = Path("runs").rename("moved") / search.config.relative_to("runs")
    result = cli("final", "--config", moved, "--seeds", 2, "--workdir", "moved", "--local", "--predictions", "rest.csv")
    assert result.code == 0, result.err
    assert pd.read_csv("rest.csv")["story"].tolist() == frame["story"][:5].tolist()


def test_a_search_from_a_path_is_one_that_the_commands_know(cli, without_mlflow, tmp_path):
    search = tuner.run_search(write_csv(tmp_path / "news.csv", made_up_rows(10)), workdir=tmp_path / "runs", **SMALL)
    assert (
        cli("status", "--name", "news", "--workdir", tmp_path / "runs", "--json").json["best"] == search.summary["best"]
    )


@pytest.mark.parametrize(
    ("dataset", "arguments", "message"),
    [
        (["a", "list"], {}, "a path or a pandas DataFrame"),
        (pd.DataFrame({"text": ["a"], "label": ["x"]}), {}, "only one class"),
        ("demo", {"metric": "auc"}, "metric cannot be 'auc'"),
        ("demo", {"time_budget": 0}, "positive number of seconds"),
        ("demo", {"models": ["shone"]}, "Did you mean 'shine'"),
    ],
)
def test_bad_arguments_leave_nothing_behind(tmp_path, dataset, arguments, message):
    with pytest.raises(ValueError, match=message):
        tuner.run_search(dataset, workdir=tmp_path / "runs", **arguments)
    assert not list(tmp_path.iterdir())


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, tuner; print('run_search' in dir(tuner), {'numpy', 'torch', 'ray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True set()\n"


def test_a_function_returns_the_json_of_its_command(finished, cli):
    where = {"workdir": finished.workdir}
    assert api.search(finished.dataset, space=finished.space, seeds=4, **where) == finished.search
    assert api.final(finished.config, seeds=3, **where) == finished.final
    assert (
        api.export("news", top=2, **where)
        == cli("export", "--name", "news", "--top", 2, "--workdir", finished.workdir, "--json").json
    )


@pytest.mark.parametrize(("local", "address"), [(None, None), (True, None), (False, "head:6379")])
def test_only_the_commands_look_for_a_cluster_by_themselves(monkeypatch, local, address):
    monkeypatch.setenv("RAY_ADDRESS", "head:6379")
    assert compute_of(Training(local=local)).address == address
