"""The examples of the README and the manual run as they are written, on small data and with quick settings."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support import EXAMPLE_PLUGIN, QUICK, QUICK_SPACE, made_up_rows, write_csv
from tuner import api
from tuner.api.searching import plan_search
from tuner.options import Search
from tuner.selection.space_files import load_space, load_strategy

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
QUICKER = {"search": "--space quick.yaml --trials 3 --seeds 2", "final": "--seeds 2", "ablate": "--seeds 1"}


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(block):
    """Each line of ours as words, without its [optional] parts."""
    lines = re.findall(r"^shorttune (.*)", block, re.MULTILINE)
    return [shlex.split(re.sub(r" \[-.*?\]", "", line), comments=True) for line in lines]


def all_commands(page):
    return commands("".join(blocks(page, "sh|bash")))


@pytest.fixture
def run(cli, without_mlflow, tmp_path, monkeypatch):
    """Runs a command in a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    write_csv(Path("tickets.csv"), made_up_rows(40))
    write_csv(Path("new.csv"), made_up_rows(20, seed=1), ("message", "truth"))
    Path("quick.yaml").write_text(QUICK_SPACE)

    def run_one(command, *flags, more=None):
        where = ["--local"] if command in QUICKER else ()
        result = cli(command, *flags, *where, *(QUICKER.get(command, "") if more is None else more).split())
        assert result.code == 0, result.err
        return result

    return run_one


def share_labelled_right():
    labelled = pd.read_csv("labelled.csv")
    assert len(labelled) == 60
    return (labelled["predicted_label"] == labelled["truth"]).mean()


@pytest.mark.parametrize("page", [page for page in PAGES if all_commands(page)])
def test_every_command_is_understood_also_where_it_needs_a_cluster_or_a_gpu(cli, monkeypatch, page):
    called = []
    monkeypatch.setattr("tuner.cli.running._call", lambda name, arguments: called.append(name))
    for words in all_commands(page):
        assert (result := cli(*words)).code == 0, result.err
    assert called == [words[0] for words in all_commands(page)]


def test_the_readme_leads_from_a_workbook_to_a_labelled_file(run):
    pd.DataFrame(made_up_rows(20), columns=["Message", "Category"]).to_excel("tickets.xlsx", index=False)
    for block in (block for block in blocks("README.md", "sh") if "tickets.xlsx" in block):
        for command, *flags in commands(block):
            run(command, *flags, more="--encoder none" if command == "fit" else None)
        assert share_labelled_right() > 0.7
        Path("labelled.csv").unlink()
    assert Path("runs", "tickets", "report.html").exists()


def test_fitting_leads_from_no_labels_to_a_labelled_file(run, pretrained):
    for encoder in plan_search(Search(dataset="demo")).configs():
        pretrained(encoder.pinned_encoder)
    truth = dict(made_up_rows(20))
    write_csv(Path("tickets.csv"), [(text, "") for text in truth])
    write_csv(Path("checked.csv"), made_up_rows(10, seed=1))
    write_csv(Path("new.csv"), made_up_rows(20, seed=2), ("message", "truth"))
    for command, *flags in all_commands("docs/fitting.md"):
        run(command, *flags)
        if command == "suggest":
            write_csv(Path(flags[-1]), [(text, truth[text]) for text in pd.read_csv(flags[-1])["text"]])
    assert share_labelled_right() > 0.6
    exec("".join(blocks("docs/fitting.md", "python")), names := {})
    assert names["model"].predict(["goal referee stadium"]).tolist() == ["sport"]


@pytest.mark.parametrize("place", [0, 1])
def test_the_python_api(run, place):
    program = blocks("docs/predicting.md", "python")[place]
    exec(program.replace("trials=30", "trials=3, seeds=2, space='quick.yaml'"), names := {})
    if place == 0:
        assert names["classifier"].predict(["goal referee stadium"]).tolist() == ["sport"]
    else:
        assert (names["table"]["sweep"], len(names["table"]["variants"])) == ("dropout", 3)


def test_what_follows_a_search(run, finished):
    """The search `news` stands in for every other."""
    shutil.copytree(finished.workdir, "runs")
    shutil.copy(finished.config, "best.yaml")
    for page in ("docs/seeing-results.md", "docs/predicting.md"):
        for words in all_commands(page):
            if words[0] != "ui":  # it serves until it is stopped
                run(*(("news" if word in ("demo", "mr", "tagmynews") else word) for word in words))
    assert share_labelled_right() > 0.7
    assert "news" in Path("table.tex").read_text()
    assert Path("runs", "news", "report.html").exists()


def test_results(run):
    """A file stands in for the benchmarks."""
    stand_ins = {"--dataset": "tickets.csv", "--name": "tickets"}
    for words in all_commands("docs/results.md"):
        result = run(*(stand_ins.get(flag, word) for flag, word in zip(["", *words], words, strict=False)))
    assert "| method | tickets |" in result.out


def test_ablations(run):
    """A file stands in for the benchmarks. The sweep over entities needs NELL's files."""
    api.search("tickets.csv", space="quick.yaml", models=["propagate"], trials=1, seeds=1)
    api.export("tickets", output="best.yaml")
    quick = " ".join(f"--set {name}={value}" for name, value in QUICK.items())
    for words in all_commands("docs/ablations.md"):
        if "--dataset" in words:
            words[words.index("--dataset") + 1] = "tickets.csv"
        if "labels_per_class=5,10,40" in words:
            words += ["--dataset", write_csv(Path("many.csv"), made_up_rows(200))]
        if "entities=wordnet,path/to/nell" not in words:
            run(*words, more=f"{QUICKER['ablate']} {quick}")
    assert Path("t.tex").exists()
    assert Path("dropout.svg").exists()


def test_adding_a_family(run):
    shutil.copytree(EXAMPLE_PLUGIN.parent, "examples")
    more = {"search": "--trials 2 --seeds 2 --encoder none", "final": QUICKER["final"], "predict": ""}
    results = [run(*words, more=more[words[0]]) for words in all_commands("docs/adding-a-family.md")]
    assert len(results[-1].out.splitlines()) == 61


def test_search_spaces(tmp_path):
    found = []
    for block in blocks("docs/search-spaces.md", "yaml"):
        (path := tmp_path / "space.yaml").write_text(block)
        spaces = load_space(str(path))
        found.append(([space.family for space in spaces], load_strategy(str(path), spaces).blend))
    assert found == [(["shine"], False), (["ridge"], True)]
