import csv
import io
import shutil
from types import SimpleNamespace

import pytest

from model.intervals import holm
from tests.support import QUICK, made_up_rows, write_csv
from tuner.reporting.ablation_table import render
from tuner.store.journal import JOURNAL
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace

pytestmark = pytest.mark.usefixtures("without_mlflow")  # but for the module's own ablation

SETTINGS = [word for name, value in QUICK.items() for word in ("--set", f"{name}={str(value).lower()}")]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    dataset = write_csv(tmp_path_factory.mktemp("ablate") / "news.csv", made_up_rows())
    return ("--dataset", dataset, "--model", "propagate", *SETTINGS, "--seeds", 2)


@pytest.fixture(scope="module")
def ablation(tmp_path_factory, cli, flags):
    workdir = tmp_path_factory.mktemp("ablate") / "runs"
    argv = (*flags, "--workdir", workdir, "--local")
    return SimpleNamespace(workdir=workdir, argv=argv, summary=cli("ablate", *argv, "--json").json)


def test_each_variant_is_compared_with_the_config_on_the_same_seeds(ablation):
    full, *others = rows = ablation.summary["variants"]
    assert [row["key"] for row in rows] == ["full", "no-smoothing", "words", "self-training"]
    assert {tuple(seed["seed"] for seed in row["seeds"]) for row in rows} == {(1000, 1001)}
    assert full["accuracy"]["mean"] > 0.6
    assert full["difference"] is None
    for metric in ("accuracy", "macro_f1"):
        differences = [row["difference"][metric] for row in others]
        expected = [row[metric]["mean"] - full[metric]["mean"] for row in others]
        assert [each["mean"] for each in differences] == pytest.approx(expected)
        assert [each["p_holm"] for each in differences] == holm([each["p"] for each in differences])
    assert "Left out 'without the pretrained encoder': it is the same as the config." in ablation.summary["notices"]


def test_mlflow_has_a_child_run_for_each_row(ablation):
    client = Tracker(Workspace(ablation.workdir)).client
    experiment = client.get_experiment_by_name("news").experiment_id
    runs = [run for run in client.search_runs([experiment]) if "mlflow.parentRunId" in run.data.tags]
    recorded = {run.info.run_name: run.data.metrics["test_accuracy"] for run in runs}
    for row in ablation.summary["variants"]:
        assert recorded[row["name"]] == pytest.approx(row["accuracy"]["mean"])


def test_an_interrupted_ablation_runs_only_what_is_missing(ablation, cli):
    journal = ablation.workdir / ablation.summary["record"] / JOURNAL
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:-3]))
    resumed = cli("ablate", *ablation.argv, "--json").json
    now = journal.read_text().splitlines(keepends=True)
    assert (now[:-3], len(now)) == (lines[:-3], len(lines))
    assert [row["difference"] for row in resumed["variants"]] == [
        row["difference"] for row in ablation.summary["variants"]
    ]


def test_formats_go_to_stdout_or_to_a_file(ablation, cli, tmp_path):
    printed = list(csv.DictReader(io.StringIO(cli("ablate", *ablation.argv, "--format", "csv").out)))
    rows = ablation.summary["variants"]
    assert [(line["variant"], float(line["accuracy"])) for line in printed] == [
        (row["name"], row["accuracy"]["mean"]) for row in rows
    ]
    shown = cli("ablate", *ablation.argv, "-o", tmp_path / "new" / "table.tex").out
    latex = (tmp_path / "new" / "table.tex").read_text()
    for row in rows:
        assert row["name"] in shown
        assert f"{row['name']} & {100 * row['accuracy']['mean']:.2f} $\\pm$ " in latex


def test_tables_show_published_scores_and_keep_a_users_text_as_text(ablation):
    full, *others = ablation.summary["variants"]
    odd = full | {"name": "a|b_&<i>\\x", "published": {"accuracy": 0.8239, "macro_f1": 0.8162}}
    summary = ablation.summary | {"variants": [odd, *others]}
    header, _, first = render(summary, "markdown").splitlines()[2:5]
    assert header.endswith("| published accuracy |")
    assert first.startswith(r"| a\|b\_\&\<i\>\\x | ")
    assert first.endswith("| 82.39 |")
    assert r"a\textbar{}b\_\&\textless{}i\textgreater{}\textbackslash{}x & " in render(summary, "latex")


def test_a_sweep_of_labels_gives_a_table_and_a_plot(ablation, cli, tmp_path):
    sweep = ("--labels-per-class", 4, "--sweep", "labels_per_class=8,2", "--plot", tmp_path / "labels.svg")
    printed = cli("ablate", *ablation.argv, *sweep, "--format", "markdown").out
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| labels")]
    assert [(row[0], row[-2]) for row in rows] == [
        ("labels_per_class=2", "6"),
        ("labels_per_class=4 (reference)", "12"),
        ("labels_per_class=8", "24"),
    ]
    assert "only the texts that both rows test on" in printed
    assert "labels_per_class" in (tmp_path / "labels.svg").read_text()


def test_a_sweep_says_when_its_parameter_has_no_effect(ablation, cli):
    summary = cli("ablate", *ablation.argv, "--sweep", "confidence=0.4", "--json").json
    assert any("has no effect" in notice for notice in summary["notices"])
    assert (ablation.workdir / summary["record"] / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_files_are_written_here_when_the_job_runs_on_a_cluster(ablation, flags, cli, tmp_path, monkeypatch):
    sent = {}

    def run_remotely(cluster, call, files, workspace, record):
        sent.update(call["arguments"])
        shutil.copytree(ablation.workdir / record, workspace.workdir / record)
        return ablation.summary

    monkeypatch.setattr("tuner.api.placement.find_cluster", lambda _: "a cluster")
    monkeypatch.setattr("tuner.api.placement.run_remotely", run_remotely)
    argv = (*flags, "--workdir", tmp_path / "runs")
    assert cli("ablate", "-o", tmp_path / "table.txt", *argv, "--format=markdown").code == 0
    assert (sent["model"], sent["params"], sent["seeds"]) == ("propagate", QUICK, 2)
    assert not sent.keys() & {"output", "format", "workdir"}
    assert (tmp_path / "table.txt").read_text() == render(ablation.summary, "markdown")


def test_a_dry_run_lists_the_rows_and_records_nothing(flags, cli, tmp_path):
    result = cli("ablate", *flags, "--workdir", tmp_path / "runs", "--dry-run", "--skip", "words")
    assert "  without smoothing\n  with self-training\nLeft out 'without the pretrained encoder'" in result.out
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--sweep", "dropout"], "NAME=V1,V2"),
        (["--sweep", "dropout=0.1,,0.3"], "NAME=V1,V2"),
        (["--sweep", "dropuot=0.1"], "Did you mean 'dropout'"),
        (["--sweep", "dropout=0.1,7"], "dropout cannot be 7"),
        (["--sweep", "encoder=none"], "Nothing is left to compare"),
        (["--sweep", "labels_per_class=2.5"], "whole number"),
        (["--sweep", "labels_per_class=5,500"], "distinct labelled texts"),
        (["--sweep", "dropout=0.1", "--sweep", "patience=2"], "one parameter"),
        (["--sweep", "dropout=0.1", "--skip", "words"], "cannot go with"),
        (["--sweep", "dropout=0.1", "--plot", "plot.doc"], ".png, .svg, .pdf"),
        (["--plot", "plot.png"], "Add --sweep"),
        (["--skip", "word"], "Did you mean 'words'"),
        (["--json", "--format", "csv"], "both print"),
        (["-o", "table.doc"], "Add --format"),
        (["-o", ".", "--format", "csv"], "it is a folder"),
        (["-o", f"{__file__}/table.md"], "not a folder that you may write to"),
    ],
)
def test_bad_input_is_refused_before_any_work(flags, cli, tmp_path, argv, message):
    result = cli("ablate", *flags, "--workdir", tmp_path / "runs", "--local", *argv)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "runs").exists()


def test_a_row_that_diverges_says_so_and_the_others_finish(ablation, cli):
    for _ in range(2):
        found = cli("ablate", *ablation.argv, "--sweep", "learning_rate=1e30,0.02", "--json").json
        own, diverged, other = found["variants"]
        assert "not finite" in diverged["failure"] and diverged["accuracy"] is None
        assert other["failure"] is None and len(other["seeds"]) == len(own["seeds"]) == 2
    assert "| failed |" in render(found, "markdown")
