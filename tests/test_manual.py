"""The examples of the README and the manual run as they are written, on small data and with quick settings."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

from tests.support import EXAMPLE_PLUGIN, QUICK, QUICK_SPACE, made_up_rows, write_csv
from tuner import api
from tuner.api.searching import plan_search
from tuner.options import COMMANDS, Search
from tuner.selection.space_files import load_space, load_strategy

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
QUICKER = {
    "search": "--space quick.yaml --trials 3 --seeds 2 --local",
    "final": "--seeds 2 --local",
    "distill": "--local",
    "ablate": "--seeds 1 --local " + " ".join(f"--set {name}={value}" for name, value in QUICK.items()),
}


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def lines(page, start):
    """The words that follow `start`, in each line of the page's shell examples that has it."""
    found = re.findall(rf"^{start}(.*)", blocks(page, "sh"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


def commands(page):
    found = lines(page, r"(?:shorttune |python -m tuner\.)")
    return [words for words in found if words[0] in COMMANDS and not (words[0] == "predict" and "--address" in words)]


def on_tickets(words):
    """A small file stands in for each benchmark."""
    stand_ins = {"--dataset": "tickets.csv", "--name": "tickets"}
    return [stand_ins.get(flag, word) for flag, word in zip(["", *words], words, strict=False)]


def write_workbook(rows):
    pd.DataFrame(rows, columns=["Message", "Category"]).to_excel("tickets.xlsx", index=False)


def share_labelled_right():
    labelled = pd.read_csv("labelled.csv")
    assert len(labelled) == 60
    return (labelled["predicted_label"] == labelled["truth"]).mean()


@pytest.fixture
def run(cli, without_mlflow, tmp_path, monkeypatch):
    """Runs a command in a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    write_csv(Path("tickets.csv"), made_up_rows(40))
    write_csv(Path("new.csv"), made_up_rows(20, seed=2), ("message", "truth"))
    Path("quick.yaml").write_text(QUICK_SPACE)

    def run_one(command, *flags, more=None):
        result = cli(command, *flags, *(QUICKER.get(command, "") if more is None else more).split())
        assert result.code == 0, result.err
        return result

    return run_one


@contextmanager
def serving(script, port_flag, _):
    """Start a student's server on a free port, and give a function that posts to it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    opener = build_opener(ProxyHandler({}))

    def post(path, body):
        while server.poll() is None:
            try:
                return json.load(opener.open(f"http://127.0.0.1:{port}/{path}", body.encode()))
            except OSError as error:
                if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
                    raise
                time.sleep(0.1)
        pytest.fail("The server has ended.")

    with subprocess.Popen([sys.executable, script, port_flag, str(port)]) as server:
        try:
            yield post
        finally:
            server.kill()


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_every_command_is_understood_also_where_it_needs_a_cluster_or_a_gpu(cli, monkeypatch, page):
    called = []
    monkeypatch.setattr("tuner.cli.running._call", lambda name, arguments: called.append(name))
    for words in commands(page):
        assert (result := cli(*words)).code == 0, result.err
    assert called == [words[0] for words in commands(page)]


def test_the_readme_shows_only_commands_that_are_run_for_another_page():
    others = [*commands("docs/guide.md"), *commands("docs/searching.md")]
    assert [words for words in commands("README.md") if words not in others] == []
    assert lines("README.md", "python (?!-m)") == lines("docs/guide.md", "python ")


def test_the_guide_leads_from_a_workbook_to_a_server(run, pretrained, monkeypatch):
    monkeypatch.setattr("tuner.distilling.transfer_set._ENOUGH_TO_TRAIN", 100)
    for encoder in plan_search(Search(dataset="demo")).configs():
        pretrained(encoder.pinned_encoder)
    truth = dict(made_up_rows(25))
    write_workbook([(text, label if row < 30 else "") for row, (text, label) in enumerate(truth.items())])
    write_csv(Path("checked.csv"), made_up_rows(10, seed=1))
    for command, *flags in commands("docs/guide.md"):
        run(command, *flags)
        if command == "suggest":
            write_csv(Path(flags[-1]), [(text, truth[text]) for text in pd.read_csv(flags[-1])["Message"]])
    assert share_labelled_right() > 0.6

    with serving(*lines("docs/guide.md", "python ")[0]) as post:
        for address, _, body in (*lines("README.md", "curl "), *lines("docs/guide.md", "curl ")):
            (answer,) = post(address.partition("/")[2], body)["predictions"]
            assert {"predicted_label", "confidence"} <= answer.keys()
        assert post("predict", '{"texts": ["goal referee stadium"]}')["predictions"][0]["predicted_label"] == "sport"

    program = blocks("docs/guide.md", "python").replace("trials=30", "trials=3, seeds=2, space='quick.yaml'")
    exec(program.replace(".final(", ".final(seeds=2, "), names := {})
    assert names["classifier"].predict(["goal referee stadium"]).tolist() == ["sport"]
    assert len(names["scores"]["seeds"]) == 2


def test_several_labels_to_a_text(run):
    pairs = zip(made_up_rows(15), made_up_rows(15, seed=1), strict=True)
    write_csv(Path("tagged.csv"), [(f"{a} {b}", "|".join(sorted({one, other}))) for (a, one), (b, other) in pairs])
    (words,) = commands("docs/data.md")
    run(*words, more="--encoder none")
    api.predict("tagger", input="tagged.csv", output="labelled.csv")
    assert pd.read_csv("labelled.csv")["predicted_label"].str.contains("|", regex=False).any()


def test_searching_leads_from_a_benchmark_to_tables(run):
    for words in commands("docs/searching.md"):
        if words[0] != "ui":  # it serves until it is stopped
            run(*on_tickets(words))
    assert "tickets" in Path("table.tex").read_text()
    assert "without the document graph" in Path("ablation.tex").read_text()
    assert Path("dropout.svg").exists()
    assert Path("runs", "tickets", "report.html").exists()
    run("predict", "--classifier", "classifier", "--input", "new.csv", "-o", "labelled.csv")
    assert share_labelled_right() > 0.7


def test_the_space_of_searching(tmp_path):
    (path := tmp_path / "space.yaml").write_text(blocks("docs/searching.md", "yaml"))
    spaces = load_space(str(path))
    assert {space.family for space in spaces} == {"ridge", "shine"}
    assert load_strategy(str(path), spaces).blend


def test_adding_a_family_and_a_view(run):
    shutil.copytree(EXAMPLE_PLUGIN.parent, "examples")
    write_workbook(made_up_rows(20))
    more = {"search": "--trials 2 --seeds 2 --encoder none --local", "fit": "--encoder none"}
    results = {words[0]: run(*words, more=more.get(words[0])) for words in commands("docs/contributing.md")}
    assert len(results["predict"].out.splitlines()) == 61
    assert "character-ngrams" in results["fit"].out
