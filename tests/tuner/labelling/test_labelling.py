import csv
import json

import pytest

from tests.support import TOPICS, made_up_rows, write_csv

ROWS, PLAIN = made_up_rows(40), ("--encoder", "none")


def read(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("header", [True, False])
def test_the_loop_from_no_labels_never_offers_a_text_twice(cli, tmp_path, header):
    truth = {f"@you {text}": label for text, label in ROWS}  # which gets an apostrophe in CSV
    rows = [(f"T{row}", text) for row, text in enumerate([*truth, *map(str.upper, truth), ""])]
    dataset = write_csv(tmp_path / "pile.csv", rows[1:], ("id", "text") if header else rows[0])
    before, offered = dataset.read_bytes(), []
    flags = ["--dataset", dataset, *PLAIN, *(() if header else ("--no-header", "--text-column", 2))]
    for turn in range(3):
        sheet = tmp_path / f"{turn}.csv"
        assert cli("suggest", *flags, "-n", 12, "-o", sheet, "--json").json["rows"] == 12
        columns, *found = read(sheet)
        assert columns[1:] == ["text", "label"] and not any(label for *_, label in found)
        offered += [text.lower().lstrip("'") for _, text, _ in found]
        write_csv(sheet, [(key, text, truth[text.lower().lstrip("'")]) for key, text, _ in found], columns)
        flags += ["--labels", sheet]
    assert len(set(offered)) == 36 and {truth[text] for text in offered[:12]} == set(TOPICS)
    summary = cli("fit", *flags, "--json").json
    assert (summary["texts"], summary["labelled"], dataset.read_bytes()) == (len(rows) - header, 72, before)


def test_few_or_no_texts_are_left(cli, tmp_path):
    dataset = write_csv(tmp_path / "a.csv", [*ROWS, (ROWS[0][0], "?"), ("the last one", "?")])
    assert cli("suggest", "--dataset", dataset, *PLAIN, "--unlabelled-value", "?").out.split("\r\n")[1:] == [
        "the last one,",
        "",
    ]
    assert "no text left to label" in cli("suggest", "--dataset", dataset, *PLAIN).err


def test_audit_puts_conflicts_and_changed_labels_first_and_takes_corrections(cli, tmp_path):
    wrong = [("goal referee stadium", "money"), *[("doctor nurse clinic", "sport")] * 3]
    conflict = [("bank loan profit", "money"), ("Bank loan  profit", "money"), ("bank loan profit", "health")]
    dataset = write_csv(tmp_path / "a.csv", [*ROWS, *wrong, *conflict, ("no label", "")])
    summary = cli("audit", "--dataset", dataset, *PLAIN, "-o", sheet := tmp_path / "doubts.csv", "--json").json
    columns, *found = read(sheet)
    assert (columns, summary["rows"]) == (["text", "label", "likelier_label", "doubt"], 127)
    assert found[0] == ["bank loan profit", "health", "money", "1.0"]
    assert {(text, likelier) for text, _, likelier, _ in found[1:7]} >= {
        (wrong[0][0], "sport"),
        (wrong[1][0], "health"),
    }
    assert summary["doubtful"] == sum(float(row[3]) > 0.5 for row in found) < 30
    assert summary["conflicts"] == [{"text": "bank loan profit", "labels": {"money": 2, "health": 1}}]
    write_csv(sheet, [(text, likelier) for text, _, likelier, _ in found[:7]])
    assert (
        cli("audit", "--dataset", dataset, "--labels", sheet, *PLAIN, "-o", again := tmp_path / "b.csv", "--json").json[
            "conflicts"
        ]
        == []
    )
    assert [wrong[0][0], "sport", ""] in [row[:3] for row in read(again)]


def classes_after(cli, dataset, sheet, tmp_path):
    assert cli("fit", "--dataset", dataset, "--labels", sheet, *PLAIN, "--save", tmp_path / "saved").code == 0
    return json.loads((tmp_path / "saved" / "classifier.json").read_text())["classes"]


def test_an_audit_that_comes_back_unedited_changes_nothing_and_one_edit_reaches_all_copies(cli, tmp_path):
    rows = [(text, "+ve" if label == "sport" else "-ve") for text, label in ROWS]
    more = [("hello there", "+ve"), ("hello there", "-ve"), *[("goal referee", "-ve")] * 2]
    dataset = write_csv(tmp_path / "a.csv", [*rows, *more])
    sheet = tmp_path / "doubts.csv"
    assert cli("audit", "--dataset", dataset, *PLAIN, "-o", sheet).code == 0
    assert classes_after(cli, dataset, sheet, tmp_path) == {"+ve": 41, "-ve": 83}
    sheet.write_text(sheet.read_text().replace("goal referee,'-ve", "goal referee,+ve", 1))
    assert classes_after(cli, dataset, sheet, tmp_path) == {"+ve": 43, "-ve": 81}
    write_csv(sheet, [("goal referee", "one"), ("goal referee", "other")])
    refused = cli("fit", "--dataset", dataset, "--labels", sheet, *PLAIN)
    assert refused.code == 2 and "'one' and 'other'" in refused.err


def test_a_row_whose_label_was_rejected_can_be_labelled_anew(cli, tmp_path):
    rows = [*((*row, "accept") for row in ROWS), ("goal referee", "money", "reject")]
    dataset = write_csv(tmp_path / "a.csv", rows, ("text", "label", "answer"))
    sheet = tmp_path / "next.csv"
    assert cli("suggest", "--dataset", dataset, *PLAIN, "-o", sheet).code == 0
    sheet.write_text(sheet.read_text().replace("goal referee,", "goal referee,sport"))
    assert classes_after(cli, dataset, sheet, tmp_path)["sport"] == 41
