import csv
import io
import shutil

import pytest

from tests.support import QUICK, made_up_rows, write_csv
from tuner import api


@pytest.fixture(scope="module")
def workdir(finished, tmp_path_factory):
    """Beside the search's final: a useless one with the same tests, one with others, and one on other data."""
    folder = tmp_path_factory.mktemp("compare")
    workdir = shutil.copytree(finished.workdir, folder / "runs")
    common = {"model": "propagate", "workdir": workdir, "local": True, "seeds": 3}
    api.final(dataset=finished.dataset, name="useless", params=QUICK | {"learning_rate": 1e-30}, **common)
    api.final(dataset=finished.dataset, name="other-tests", params=QUICK, test_size=0.4, **common)
    api.final(dataset=write_csv(folder / "=a_b&c.csv", made_up_rows(20, 1)), name="odd", params=QUICK, **common)
    return workdir


def test_rows_repeat_the_finals_and_are_paired_with_the_best(cli, finished, workdir):
    rows = cli("compare", "--name", "news", "--name", "useless", "--workdir", workdir, "--json").json["rows"]
    assert len({row["method"] for row in rows}) == len(rows) == 5
    tuned, useless, *baselines = (row["accuracy"] for row in rows)
    assert {key: tuned[key] for key in finished.final["accuracy"]} == finished.final["accuracy"]
    assert [each["mean"] for each in baselines] == [b["accuracy"]["mean"] for b in finished.final["baselines"].values()]
    (best,) = (each for each in (tuned, *baselines) if each["standing"] == "best")
    assert best["mean"] == max(row["accuracy"]["mean"] for row in rows)
    assert useless["difference"]["mean"] == pytest.approx(useless["mean"] - best["mean"])
    assert useless["standing"] == "worse"


def test_training_on_the_validation_labels_is_a_row_of_its_own_that_scores_as_the_saved_refit(without_mlflow, tmp_path):
    common = {"dataset": write_csv(tmp_path / "news.csv", made_up_rows(100)), "model": "ridge", "encoder": "none"}
    common |= {"labels_per_class": 2, "seeds": 3, "workdir": tmp_path / "runs", "local": True, "class_names": False}
    plain, refitted = api.final(**common, save=tmp_path / "saved"), api.final(**common, train_on_validation=True)
    first = refitted["seeds"][0]["accuracy"]
    assert first == pytest.approx(plain["saved"]["estimate"]["accuracy"]["mean"])
    assert first != plain["seeds"][0]["accuracy"]
    assert any("validation labels" in notice for notice in refitted["notices"])
    rows = api.compare("news", workdir=tmp_path / "runs")["rows"]
    assert {row["method"] for row in rows[:2]} == {"ridge", "ridge + validation labels"}


def test_other_tests_make_another_column(cli, finished, workdir):
    names = ("--name", finished.final["record"], "--name", "other-tests")
    found = cli("compare", *names, "--workdir", workdir, "--format", "markdown").out
    assert "| method | news | news (2) |" in found
    assert found.count("**") == 4
    assert "a column of its own" in found


def test_a_datasets_name_stays_text_in_each_format(cli, workdir, tmp_path):
    flags = ("--name", "odd", "--workdir", workdir)
    assert cli("compare", *flags, "-o", tmp_path / "t.tex").code == 0
    assert r"=a\_b\&c" in (tmp_path / "t.tex").read_text()
    rows = list(csv.DictReader(io.StringIO(cli("compare", *flags, "--format", "csv").out)))
    assert {row["dataset"] for row in rows} == {"'=a_b&c"}
    assert "against the best" in cli("compare", *flags).out


def test_a_search_without_a_final_gives_validation_scores_and_says_so(cli, finished, tmp_path):
    shutil.rmtree(shutil.copytree(finished.workdir, tmp_path / "runs") / "news" / "finals")
    rows = api.compare("news", workdir=tmp_path / "runs")["rows"]
    expected = {family: best["validation"] for family, best in finished.search["best"].items()}
    assert {row["method"]: row["accuracy"] for row in rows} == expected
    assert "optimistic" in cli("compare", "--name", "news", "--workdir", tmp_path / "runs").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [(("--name", "nwes"), "Did you mean"), (("--metric", "f1"), "macro_f1"), (("-o", "t.doc"), "--format")],
)
def test_refusals(cli, workdir, flags, message):
    found = cli("compare", "--name", "news", *flags, "--workdir", workdir)
    assert (found.code, message in found.err) == (2, True), found.err
