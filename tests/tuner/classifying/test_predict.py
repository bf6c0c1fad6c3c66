import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

import tuner
from graphs.data.reading.tables import open_table
from graphs.data.writing import write_table
from tests.support import write_csv
from tuner.classifying.predicting import write_labelled
from tuner.options import Answers

HEADER = ["id", "text", "label"]
ROWS = [["007", "goal referee stadium", "NA"], ["2", "", "x"], ["3", "zzz 😀", ""], ["4", "bank loan\nprofit", ""]]
SEARCH = ["ray", "mlflow", "optuna", "tuner.searching", "tuner.selection", "tuner.runtime", "tuner.evaluating"]
RECORDS = ["tuner.store.journal", "tuner.store.searches", "tuner.store.evaluations", "tuner.store.tracking"]
WITHOUT_THE_SEARCH = f"import sys; sys.modules.update(dict.fromkeys({SEARCH + RECORDS}))"  # importing these then fails


def parsed(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"])
def test_every_row_and_column_comes_back_in_order(cli, saved, tmp_path, suffix):
    source, output = tmp_path / f"new{suffix}", tmp_path / "out" / f"labelled{suffix}"
    write_table(source, HEADER, ROWS)
    summary = cli("predict", "--classifier", saved.classifier, "--input", source, "-o", output, "--json").json
    with open_table(output) as table:
        rows = [list(row) for row in table.rows]
    assert table.columns == [*HEADER, "predicted_label", "confidence"]
    assert [[cell or "" for cell in row[:3]] for row in rows] == ROWS
    assert [rows[0][3], rows[3][3]] == ["sport", "money"]
    assert float(rows[1][4]) == float(rows[2][4]) < 0.4 < 0.7 < float(rows[0][4]) <= 1
    assert not rows[1][3] and (summary["rows"], sum(summary["labels"].values()), summary["refused"]) == (4, 3, 1)


def test_it_needs_only_its_folder_and_reads_standard_input(saved, tmp_path):
    shutil.copytree(saved.classifier, tmp_path / "copy")
    script = f"{WITHOUT_THE_SEARCH}; from tuner.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", "--classifier", "copy"],
        input="goal, referee, stadium\n\ndoctor nurse\n",
        cwd=tmp_path,
        env=os.environ | {"TUNER_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    _, first, blank, last = parsed(done.stdout)
    assert (first[:2], blank[0], last[:2]) == (["goal, referee, stadium", "sport"], "", ["doctor nurse", "health"])
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_loading_and_answering_in_python_import_nothing_of_the_search(saved):
    answer = "tuner.load_classifier(sys.argv[1]).predict(['goal referee'], abstain=0.01)"
    script = f"{WITHOUT_THE_SEARCH}; import tuner; print(*{answer})"
    assert subprocess.check_output([sys.executable, "-c", script, saved.classifier], text=True) == "sport\n"


def test_the_text_column_of_training_is_remembered_and_can_be_overruled(cli, saved, tmp_path):
    source = write_csv(tmp_path / "new.csv", [("goal referee", "bank loan")], ("story", "text"))
    flags = ("--classifier", saved.classifier, "--input", source)
    assert parsed(cli("predict", *flags).out)[1][2] == "sport"
    assert parsed(cli("predict", *flags, "--text-column", "text").out)[1][2] == "money"


def test_formulas_stay_text_and_earlier_predictions_are_kept(cli, saved, tmp_path):
    source = write_csv(tmp_path / "new.csv", [("=SUM(goal)", "0.5")], ("text", "confidence"))
    header, row = parsed(cli("predict", "--classifier", saved.classifier, "--input", source).out)
    assert header == ["text", "confidence", "predicted_label_2", "confidence_2"]
    assert row[:3] == ["'=SUM(goal)", "0.5", "sport"]


def test_rows_are_written_while_others_are_still_unread(saved, capsys, monkeypatch):
    monkeypatch.setattr("tuner.classifying.predicting.BATCH", 3)
    written = []

    def rows():
        for _ in range(7):
            written.append(capsys.readouterr().out.count("sport"))
            yield ["goal"], "goal"

    counts = write_labelled(tuner.load_classifier(saved.classifier), ["text"], rows(), Answers(), None)["labels"]
    assert written == [0, 0, 0, 3, 0, 0, 3]
    assert counts == {"health": 0, "money": 0, "sport": 7}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--classifier", "."], "has no classifier.json"),
        (["--classifier", "absent"], "is not a folder"),
        (["--input", "absent.csv"], "Cannot read absent.csv"),
        (["--text-column", "body"], "Its columns are 'id', 'text', 'label'"),
        (["-o", "new.csv"], "also an input"),
        (["-o", "out.docx"], "Unknown suffix"),
        (["--json"], "Give -o FILE"),
    ],
)
def test_bad_input_is_refused_before_the_classifier_is_loaded(cli, saved, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tuner.api.classifiers.load_classifier", pytest.fail)
    write_csv(tmp_path / "new.csv", ROWS, HEADER)
    usual = {"--classifier": saved.classifier, "--input": "new.csv"}
    result = cli("predict", *(word for pair in usual.items() if pair[0] not in flags for word in pair), *flags)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_bad_row_leaves_an_earlier_output_as_it_was(cli, saved, tmp_path):
    source, output = tmp_path / "new.jsonl", tmp_path / "out.csv"
    source.write_text(f"{json.dumps({'text': 'goal'})}\n{json.dumps({'text': ['a', 'list']})}\n")
    output.write_text("earlier")
    assert cli("predict", "--classifier", saved.classifier, "--input", source, "-o", output).code == 2
    assert output.read_text() == "earlier"


def test_apostrophes_are_counted_and_the_formats_without_them_are_named(cli, saved, tmp_path):
    (source := tmp_path / "tweets.txt").write_text("@ana what a goal\nplain\n@bo the bank\n")
    result = cli("predict", "--classifier", saved.classifier, "--input", source)
    assert result.out.count("'@") == 2
    assert "2 cell(s) got a leading apostrophe" in result.err and ".xlsx" in result.err
