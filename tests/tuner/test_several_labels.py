"""--multi-label and --labels, from a search through every command that follows it."""

import csv
import io
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import TOPICS, made_up_rows, write_csv
from tuner.experiment.config import Config


def two_topic_rows(per_class, seed=0):
    pairs = zip(made_up_rows(per_class, seed), made_up_rows(per_class, seed + 1), strict=True)
    return [(f"{text} {more}", "|".join(sorted({label, other}))) for (text, label), (more, other) in pairs]


@pytest.fixture(scope="module", params=["--multi-label", "--labels"])
def searched(request, tmp_path_factory, cli):
    """With --labels, the dataset has no label, and a second file has them all."""
    folder = tmp_path_factory.mktemp("labels")
    several = request.param == "--multi-label"
    make = two_topic_rows if several else made_up_rows
    rows = make(40)
    data = ["--dataset", write_csv(folder / "news.csv", rows), *(["--multi-label", "|"] if several else [])]
    if not several:
        write_csv(folder / "news.csv", [(text, "") for text, _ in rows])
        data += ["--labels", write_csv(folder / "filled.csv", rows)]
    where = ("--workdir", folder / "runs")
    flags = (*data, *where, "--encoder", "none", "--seeds", 2, "--local", *([] if several else ["--model", "ridge"]))
    search = cli("search", *flags, "--trials", 2, "--json").json
    assert cli("export", "--name", "news", *where, "-o", folder / "best.yaml").code == 0
    scoring = ("--config", folder / "best.yaml", "--seeds", 2, *where, "--local", "--json")
    final = cli("final", *scoring, "--save", folder / "saved").json
    new = write_csv(folder / "new.csv", make(10, seed=5))
    return SimpleNamespace(
        folder=folder, several=several, flags=flags, where=where, scoring=scoring, search=search, final=final, new=new
    )


def test_the_search_learns_and_its_config_reads_the_same_labels(searched, cli, without_mlflow):
    assert searched.search["trials"]["failed"] == 0
    assert searched.search["best"][searched.search["winner"]]["validation"]["mean"] > 0.5
    corpus = Config.read(searched.folder / "best.yaml").dataset.load()
    assert (sorted(corpus.classes), len(corpus.labelled)) == (sorted(TOPICS), 120)
    assert corpus.targets(corpus.labelled).ndim == (2 if searched.several else 1)
    assert cli("search", *searched.flags, "--json").json == searched.search


def test_the_final_has_baselines_that_learn_too(searched):
    final = searched.final
    assert final["macro_f1"]["mean"] > 0.7
    assert len(final["baselines"]) == 3
    for baseline in final["baselines"].values():
        assert baseline["macro_f1"]["mean"] > 0.6
        lead = final["accuracy"]["mean"] - baseline["accuracy"]["mean"]
        assert baseline["difference"]["accuracy"]["mean"] == pytest.approx(lead)


def test_the_saved_classifier_answers_as_the_labels_were_written(searched, cli):
    printed = cli("predict", "--classifier", searched.folder / "saved", "--input", searched.new).out
    rows = list(csv.DictReader(io.StringIO(printed)))
    right = [row["label"] for row in rows if set(row["predicted_label"].split("|")) == set(row["label"].split("|"))]
    assert len(right) > len(rows) / 2
    assert any("|" in label for label in right) == searched.several


def test_the_report_and_the_comparison_show_the_final(searched, cli):
    accuracy = searched.final["accuracy"]["mean"]
    page = Path(cli("report", "--name", "news", *searched.where, "--json").json["report"]).read_text(encoding="utf-8")
    assert f"{100 * accuracy:.2f} ±" in page
    rows = cli("compare", "--name", "news", *searched.where, "--json").json["rows"]
    baselines = [each["accuracy"]["mean"] for each in searched.final["baselines"].values()]
    assert [row["accuracy"]["mean"] for row in rows] == pytest.approx([accuracy, *baselines])


def test_an_ablation_repeats_the_final_and_compares_with_it(searched, cli, without_mlflow):
    full, *others = cli("ablate", *searched.scoring, "--sweep", "text_smoothing=1,3").json["variants"]
    assert full["accuracy"]["mean"] == pytest.approx(searched.final["accuracy"]["mean"])
    assert len(others) == 2
    for row in others:
        lead = row["macro_f1"]["mean"] - full["macro_f1"]["mean"]
        assert row["difference"]["macro_f1"]["mean"] == pytest.approx(lead)


@pytest.mark.parametrize("command", ["search", "final", "ablate"])
def test_a_family_that_gives_one_label_is_refused(cli, tmp_path, command):
    data = ("--dataset", write_csv(tmp_path / "news.csv", two_topic_rows(10)), "--multi-label", "|")
    result = cli(command, *data, "--model", "shine", "--workdir", tmp_path / "runs", "--local")
    assert (result.code, "shine gives each text one label" in result.err) == (2, True)
    assert not (tmp_path / "runs").exists()
