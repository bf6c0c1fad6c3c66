"""What a person has typed into an output is kept, and counts."""

import csv
import os
import shutil
from pathlib import Path

import pytest

from graphs.data.corpus import UNLABELLED
from graphs.data.reading.corpora import read_corpus
from graphs.data.writing import write_table
from graphs.support import InputError
from graphs.support.outputs import write_output
from tests.support import write_csv
from tuner import api


@pytest.mark.parametrize("command", ["suggest", "audit", "predict"])
def test_a_command_replaces_its_own_output_until_it_is_edited(command, data, cli):
    flags = ["--dataset", data, "--encoder", "none"]
    if command == "predict":
        api.fit(data, encoder="none", save="classifier")
        flags = ["--classifier", "classifier", "--input", data]
    output = Path("out.csv")
    assert cli(command, *flags, "-o", output).code == 0
    shutil.rmtree("cache", ignore_errors=True)  # knowing an output does not depend on it
    assert cli(command, *flags, "-o", output).code == 0
    typed = output.read_bytes() + b"typed,money\r\n"
    output.write_bytes(typed)
    refused = cli(command, *flags, "-o", output)
    assert (refused.code, "it was edited" in refused.err, output.read_bytes()) == (2, True, typed)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_an_output_is_known_after_a_move_and_an_edit_by_its_content(suffix, tmp_path):
    first, moved = tmp_path / f"first{suffix}", tmp_path / f"moved{suffix}"
    first.touch()  # as mktemp leaves it
    write_table(first, ["text"], [["one"]])
    first.rename(moved)
    write_table(moved, ["text"], [["two"]])
    before = moved.stat()
    moved.write_bytes(moved.read_bytes()[::-1])
    os.utime(moved, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="it was edited"):
        write_table(moved, ["text"], [["three"]])


def test_an_edit_during_the_command_is_kept(tmp_path):
    path = tmp_path / "out.csv"

    def rows():
        path.write_text("typed")
        yield ["late"]

    with pytest.raises(InputError, match="it was edited"):
        write_table(path, ["text"], rows())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["typed"]


def test_a_file_of_the_workdir_is_made_anew_and_an_edit_is_kept_beside_it(tmp_path):
    path = tmp_path / "blend.yaml"
    for text in "first", "second":
        write_output(path, text, set_aside=True)
    path.write_text("typed")
    write_output(path, "third", set_aside=True)
    assert [each.read_text() for each in sorted(tmp_path.iterdir())] == ["typed", "third"]


def test_blanking_a_label_in_the_file_of_audit_removes_it(data):
    audited = Path(api.audit(data, encoder="none", output="audit.csv")["output"])
    header, *rows = csv.reader(audited.read_text().splitlines())
    rows[0][1] = ""
    write_csv(audited, rows[:5], header)  # rows that are deleted keep their labels
    before, after = read_corpus(data), read_corpus(data, labels=[audited])
    assert [before.texts[row] for row in set(before.labelled) - set(after.labelled)] == [rows[0][0]]


@pytest.mark.parametrize(
    ("had", "returned", "column", "expected"),
    [
        (["a", "a"], ["a", ""], "likelier_label", None),
        (["a", "b"], ["a", ""], "likelier_label", "a"),
        (["a", "b"], ["", ""], "likelier_label_2", None),
        (["a", "a"], ["b", ""], "likelier_label", "b"),
        (["a"], [""], "note", "a"),  # as in a file of `suggest` that is only partly filled in
    ],
)
def test_what_a_blank_does_to_the_copies_of_a_text(had, returned, column, expected, tmp_path):
    data = write_csv(tmp_path / "data.csv", [*(("same text", label) for label in had), ("x y", "a"), ("y z", "b")])
    sheet = write_csv(tmp_path / "sheet.csv", [("same text", each, "") for each in returned], ("text", "label", column))
    corpus = read_corpus(data, labels=[sheet])
    assert {None if label == UNLABELLED else corpus.classes[label] for label in corpus.labels[: len(had)]} == {expected}
