"""The manual's own view and torch family work, and the mistakes that a newcomer makes with them are named."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support import EXAMPLE_PLUGIN, forget_plugins, made_up_rows, write_csv
from tuner.reporting.html.page import render_report
from tuner.store.searches import Search

PAGE = (EXAMPLE_PLUGIN.parents[1] / "docs" / "contributing.md").read_text()
VIEW = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
NETWORK = EXAMPLE_PLUGIN.with_name("perceptron.py").read_text()
DATA = ("--dataset", "tickets.csv", "--plugin", "mine.py", "--encoder", "none")
QUICK = ("--model", "perceptron", "--set", "max_steps=30")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(Path("tickets.csv"), [*made_up_rows(20), *((f"stadium {word}", "sport") for word in ("team", "coach"))])
    write_csv(Path("new.csv"), [("stadium referee goal", "sport")])


def test_the_example_view_is_fitted_searched_and_scored(cli):
    shutil.copytree(EXAMPLE_PLUGIN.parent, "examples")
    Path("space.yaml").write_text("ridge: {text_vectors: character-ngrams, ngram_length: [3, 4, 5]}")
    plugin = ("--plugin", "examples/character_ngrams.py")
    data = ("--dataset", "tickets.csv", *plugin)
    fitted = cli("fit", *data, "--set", "text_vectors=character-ngrams", "--save", "saved", "--json").json
    assert {member["encoder"] for member in fitted["members"]} == {"character-ngrams"}
    labelled = cli("predict", "--classifier", "saved", *plugin, "--input", "new.csv").out
    assert "stadium referee goal,sport,sport" in labelled
    search = cli("search", *data, "--space", "space.yaml", "--trials", 2, "--seeds", 2, "--local", "--json").json
    best = search["best"]["ridge"]
    assert (best["encoder"], "encoder" in best["params"]) == ("character-ngrams", False)
    final = ("--config", best["config"], "--plugin", "examples/character_ngrams.py", "--seeds", 2, "--local", "--json")
    assert list(cli("final", *final).json["baselines"]) == ["TF-IDF + SVM", "LSA + logistic regression", "fit"]


@pytest.mark.parametrize(("source", "flags"), [(VIEW, ("--set", "text_vectors=first-words")), (NETWORK, QUICK)])
def test_the_least_view_and_the_torch_family_give_a_classifier(cli, source, flags):
    Path("mine.py").write_text(source)
    assert cli("fit", *DATA, *flags, "--save", "saved").code == 0
    assert (
        "goal,sport,sport" in cli("predict", "--classifier", "saved", "--plugin", "mine.py", "--input", "new.csv").out
    )


@pytest.mark.parametrize("name", ["min_count", "dropout", "locality"])
def test_a_views_parameter_cannot_take_a_name_that_is_in_use(cli, name):
    parameters = f"from graphs.views.view import Parameters\nclass Mine(Parameters):\n    {name}: int = 2\n"
    Path("mine.py").write_text(f"{parameters}{VIEW}    parameters = Mine\n")
    result = cli("fit", *DATA)
    assert (result.code, f"has the parameter {name}" in result.err) == (2, True)


def test_a_view_may_inherit_the_encoders_parameters(cli):
    Path("mine.py").write_text(f"from graphs.views.encoder import EncoderParameters as P\n{VIEW}    parameters = P\n")
    assert cli("fit", *DATA, "--set", "text_vectors=first-words", "--json").json["members"][0]["params"]["min_count"]


def test_an_attribute_that_would_be_lost_is_refused(cli):
    Path("mine.py").write_text(VIEW.replace("self.words", "self._words"))
    result = cli("fit", *DATA)
    assert (result.code, "would lose its _words" in result.err) == (2, True)


def test_a_network_that_cannot_read_new_texts_is_not_saved(cli):
    Path("mine.py").write_text(
        NETWORK.replace(
            "= smoothed_texts(artifacts, settings, device)", "= nn.Buffer(smoothed_texts(artifacts, settings, device))"
        )
    )
    with pytest.raises(RuntimeError, match="size mismatch"):
        cli("fit", *DATA, *QUICK, "--save", "saved")
    assert not Path("saved").exists()


def test_a_failed_trial_names_the_line_of_the_plugin(cli):
    Path("mine.py").write_text(NETWORK.replace("vectors, labels = batch", "vectors, labels = 1 / 0"))
    line = NETWORK[: NETWORK.index("vectors, labels = batch")].count("\n") + 1
    assert f"mine.py, line {line})" in cli("search", *DATA, *QUICK, "--trials", 1, "--seeds", 1, "--local").err


@pytest.mark.parametrize("line", ["hidden = nn.Linear(", "vectors, labels = batch", "scores: Tensor = self"])
def test_a_dry_run_refuses_a_network_that_cannot_be_built_trained_or_scored(cli, line):
    Path("mine.py").write_text(NETWORK)
    assert cli("search", *DATA, *QUICK, "--dry-run").code == 0
    Path("mine.py").write_text(NETWORK.replace(line, f"1 / 0; {line}"))
    result = cli("search", *DATA, *QUICK, "--dry-run")
    assert (result.code, "ZeroDivisionError" in result.err, "mine.py, line" in result.err) == (2, True, True)
    assert not Path("runs", "tickets").exists()


def test_a_mended_plugin_gets_its_failed_configs_again_and_is_the_one_in_the_hints(cli, without_mlflow):
    Path("space.yaml").write_text("perceptron: {max_steps: 10, hidden_size: [32, 64]}")
    flags = ("--dataset", "tickets.csv", "--encoder", "none", "--space", "space.yaml", "--seeds", 2, "--local")
    Path("broken.py").write_text(NETWORK.replace("vectors, labels = batch", "vectors, labels = 1 / 0"))
    cli("search", *flags, "--plugin", "broken.py")
    forget_plugins()
    Path("mended.py").write_text(NETWORK)
    resumed = cli("search", *flags, "--plugin", "mended.py")
    trials = [(trial.params["hidden_size"], trial.state) for trial in Search(Path("runs/tickets")).trials()]
    assert trials == [(64, "failed"), (32, "failed"), (64, "complete"), (32, "complete")]
    assert cli("status", "--name", "tickets", "--json").json["best"]["perceptron"]["default"]["mean"] > 0.4
    assert "has changed" not in resumed.err
    page = render_report(Search(Path("runs/tickets")))
    for hint in resumed.out, cli("export", "--name", "tickets", "-o", "best.yaml").err, page:
        assert "--plugin mended.py" in hint and "--plugin broken.py" not in hint
    assert "perceptron default" in page


def test_an_edit_of_a_familys_file_is_noticed_while_it_runs_and_on_resuming(cli, without_mlflow):
    edit = "open(__file__, 'w').write(open('edited.py').read()); vectors, labels = batch"
    Path("mine.py").write_text(NETWORK.replace("vectors, labels = batch", edit))
    Path("edited.py").write_text(NETWORK)
    first, second = (cli("search", *DATA, *QUICK, "--seeds", 1, "--local", "--trials", count).err for count in (1, 2))
    assert "mine.py has been edited since it was loaded" in first and "has changed" not in first
    assert "perceptron has changed since 1 of its trials ran" in second and "has been edited" not in second


def test_fit_takes_a_plugins_family_as_a_candidate(cli):
    Path("mine.py").write_text(NETWORK.replace("vectors, labels = batch", "open('ran', 'w'); vectors, labels = batch"))
    assert cli("fit", *DATA).code == 0
    assert Path("ran").exists()


def test_the_progress_line_status_and_the_report_count_the_same_seed_runs(cli, without_mlflow):
    Path("mine.py").write_text(NETWORK)
    search = cli("search", *DATA, *QUICK, "--model", "ridge", "--trials", 2, "--seeds", 2, "--local")
    shown = search.err, search.out, cli("status", "--name", "tickets").out, render_report(Search(Path("runs/tickets")))
    assert [re.findall(r"trials\W+(\d+) seed runs", text)[-1] for text in shown] == ["4"] * 4
