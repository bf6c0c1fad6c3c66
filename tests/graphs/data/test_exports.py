"""Files as other tools export them. All texts and labels here are model-written."""

import bz2
import csv
import datetime
import io
import json
import lzma
import re
import shlex
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.class_names import name_classes
from graphs.data.reading.cells import clean_text
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import open_table
from graphs.support import InputError

ROWS = [
    ("paid twice for it", "money"),
    ("no signal at all", "network"),
    ("wrong sum", "money"),
    ("slow line", "network"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
CSV = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)


def lines(pattern, header=""):
    return header + "".join(pattern.format(n=n, text=text, label=label) + "\n" for n, (text, label) in enumerate(ROWS))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return content.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def rows_of(path, **hints):
    corpus = read_corpus(path, Hints(**hints))
    return [(t, corpus.classes[i] if i >= 0 else None) for t, i in zip(corpus.texts, corpus.labels, strict=True)]


def texts_of(path, **hints):
    with open_table(path, Hints(**hints)) as table:
        return [table.text(row) for row in table.rows]


SAME = {
    "counts.csv": lines("{text},1{n},{label}", "title,comments,label\n"),
    "dates.csv": lines("2024-01-0{n} 10:00,{text},{label}", "message,subject,label\n"),
    "beside.jsonl": jsonl(record | {"body": "<p>", "category": "x"} for record in RECORDS),
    "words.txt": lines("{n}\t{label}\t{text}", "Row id\tGold label\tTweet text\n"),
    "camel.csv": lines("{n},{text},{label}", "text_id,reviewText,label\n"),
    "lists.jsonl": jsonl({"text": text, "label": [label]} for text, label in ROWS),
    "wrapped.json": json.dumps({"nlu": {"patterns": [{"name": "zip"}], "examples": RECORDS}}),
    "orient.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "table.json": pd.DataFrame(RECORDS).to_json(orient="table"),
    "fasttext.txt": lines("__label__{label} {text}"),
    "fasttext.train": lines("{text} __label__{label}"),
    "a.csv.zip": zipped(a_csv=CSV, _DSStore=""),
    "b.zip": zipped(b_jsonl=jsonl(RECORDS)),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.csv.xz": lzma.compress(CSV.encode()),
}


@pytest.mark.parametrize("name", SAME)
def test_an_export_gives_the_rows_of_a_clean_file(write, name):
    assert rows_of(write(name, SAME[name])) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "choice"),
    [
        ("a.txt", lines("{label}\t{text}\t{n}"), 0),
        ("a.csv", lines("{n},{text},{label}"), 0),
        ("a.tsv", lines("{label}\t{text}", "what it is\twhat they wrote\n"), 1),
    ],
)
def test_the_flags_that_a_refusal_suggests_work(write, name, content, choice):
    with pytest.raises(InputError) as refusal:
        rows_of(path := write(name, content))
    *header, _, text, _, label = shlex.split(re.findall(r": (--.*)", str(refusal.value))[choice])
    assert rows_of(path, header=not header, text_column=text, label_column=label) == ROWS


@pytest.mark.parametrize(
    "texts",
    [
        ["Question, may I pay later", "Hello, is it open", "Ok, thanks"],
        ["Message, please", "Call, please"],
        ["Review", "of the week"],
        ['["good"] it was', "so it is"],
        ["{curly} words", "more"],
        ["a plain start", "comment, category", "an end"],
    ],
)
def test_a_list_of_texts_loses_no_line(write, texts):
    assert texts_of(write("a.txt", "\n".join(texts))) == texts


CELLS = st.sampled_from(
    ["question", "Y", "text", "label", "comment", "type", "7", "", "a, b", 'say "hi"', "x\ny", "Review"]
)


@given(
    st.sampled_from([["id", "text", "kind", "urgent"], ["text"], ["message", "note"], ["subject", "n", "label"]]),
    st.lists(st.lists(CELLS, min_size=4, max_size=4), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_the_rows_out_are_the_rows_in(tmp_path_factory, names, cells, separator, header):
    rows = [
        [
            f"{cell} words" if at == names.index(column) and cell == "7" else cell
            for at, cell in enumerate(row[: len(names)])
        ]
        for row in cells
        for column in [next(name for name in names if name != "id")]
    ]
    path, text = tmp_path_factory.getbasetemp() / "any.csv", str(1 + (names[0] == "id"))
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([names, *rows] if header else rows)
    try:
        found = texts_of(path) if header else texts_of(path, header=False, text_column=text)
    except InputError:
        assert not header  # which a table of blank cells, or a lone column with commas, may be
    else:
        assert len(found) == len(rows)
        assert not header or found == [row[int(text) - 1] for row in rows]


def test_an_unknown_header_is_not_swapped_for_a_row_of_data(write):
    with pytest.raises(InputError, match="'words', 'kind', 'urgent'"):
        texts_of(write("a.csv", "words,kind,urgent\nhello,praise,N\nwhere is it,question,Y\nbye,praise,N\n"))


def test_stray_quotes_in_a_tsv_with_a_short_row_stay_and_in_a_csv_are_pointed_out(write):
    found = rows_of(write("a.tsv", 'text\tlabel\n"Cracked\ta\nmiddle\tb\nit is 27"\tb\n"Fine" one\ta\nno label\n'))
    assert [text for text, _ in found] == ['"Cracked', "middle", 'it is 27"', '"Fine" one', "no label"]
    joined = read_corpus(write("a.csv", 'text,label\n"Cracked,a\nit is 27",b\nfine,a\n'))
    assert "stray quote" in joined.notices[0]


@pytest.mark.parametrize(
    ("label", "advice"),
    [("-1", "--unlabelled-value -1"), ("?", "--unlabelled-value '?'"), ("0|1", "--multi-label '|'")],
)
def test_a_label_that_may_be_none_or_several_is_kept_with_advice(write, label, advice):
    corpus = read_corpus(path := write("a.csv", f"text,label\na,0\nb,1\nc,{label}\n"))
    assert label in corpus.classes and advice in corpus.notices[0]
    assert rows_of(path, unlabelled_values=[label])[2] == ("c", None)
    assert not read_corpus(write("b.csv", "text,label\na,-1\nb,1\n")).notices


def test_only_accepted_answers_are_labels(write):
    answers = [
        record | {"answer": answer}
        for record, answer in zip(RECORDS, ["accept", "accept", "reject", "ignore"], strict=True)
    ]
    assert [label for _, label in rows_of(write("a.jsonl", jsonl(answers)))] == ["money", "network", None, None]


def test_keys_and_folders_named_train_and_test_are_the_split(write, tmp_path):
    for number, (text, label) in enumerate(ROWS):
        (folder := tmp_path / "mail" / ("test" if number > 2 else "train") / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text)
    write("mail/README", "about")
    for path in (
        write("a.json", json.dumps({"train": RECORDS[:2], "dev": RECORDS[2:3], "test": RECORDS[3:]})),
        tmp_path / "mail",
    ):
        corpus = read_corpus(path)
        assert sorted(rows_of(path)) == sorted(ROWS)
        assert [text for text, held in zip(corpus.texts, corpus.held_out, strict=True) if held] == ["slow line"]
    assert sorted(rows_of(tmp_path / "mail" / "train")) == sorted(ROWS[:3])


def test_hugging_faces_class_names_are_used_and_a_far_date_harms_nothing(tmp_path):
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["card_lost", "refund"]}}}}
    columns = {"text": list("abc"), "label": [1, 0, -1], "when": pa.array([2**55, 0, None], pa.timestamp("ms"))}
    pq.write_table(pa.table(columns, metadata={"huggingface": json.dumps(features)}), path := tmp_path / "a.parquet")
    assert rows_of(path) == [("a", "1"), ("b", "0"), ("c", None)]
    assert name_classes(corpus := read_corpus(path)) == {"0": "card lost", "1": "refund"}
    assert corpus.as_written([1])[1] == [["b", 0, datetime.datetime(1970, 1, 1)]]


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("old", "x"), ("older", "y")]:
        book.active.append(row)
    book.active.title, book.active.sheet_state, sheet = "Old", "hidden", book.create_sheet("New")
    for row in [("text", "label", "took"), *([*row, 1e15] for row in sorted(ROWS, key=lambda row: row[1]))]:
        sheet.append(row)
    sheet["C2"].number_format = "[h]:mm:ss"
    sheet.merge_cells("B2:B3")
    sheet.merge_cells("B4:B5")
    book.active = 1
    book.save(path := tmp_path / "a.xlsx")
    assert sorted(rows_of(path)) == sorted(ROWS)
    assert (
        read_corpus(path)
        .sheets[0]
        .account.endswith("sheet 'New', header in row 1, texts in 'text', labels in 'label'.")
    )
    assert rows_of(path, sheet="old") == [("old", "x"), ("older", "y")]


def ods(path, tables):
    """As LibreOffice writes it: a run of like cells or rows is one element."""
    namespaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in tables.items())
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(namespaces)}><office:body><office:spreadsheet>{body}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(text, label=None, height=1):
    """After two empty columns. Without a label, that cell is covered by one above."""
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'.format
    last = cell(f'table:number-rows-spanned="{height}"', label) if label else "<table:covered-table-cell/>"
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    return f"<table:table-row>{margin}{cell('', text)}{last}</table:table-row>"


def test_a_merged_label_of_libreoffice_holds_for_all_of_its_rows(tmp_path):
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    money = ods_row("paid twice for it", "money", 2) + ods_row("wrong sum")
    network = ods_row("no signal at all", "network", 2) + ods_row("slow line")
    old = ods_row("a", "b") * 4 + ods_row("c", "d", 4)
    tables = {"Old": old, "New": gap + ods_row("text", "label") + money + network}
    assert sorted(rows_of(ods(tmp_path / "a.ods", tables), sheet="New")) == sorted(ROWS)


def test_a_given_encoding_is_used(write):
    assert rows_of(write("a.csv", "text,label\nżółć,a\nřeč,b\n".encode("cp1250")), encoding="cp1250")[1] == ("řeč", "b")


@pytest.mark.parametrize(
    ("name", "content", "hints", "message"),
    [
        ("a.csv", CSV, {"sheet": "One"}, "Drop --sheet"),
        ("a.csv", CSV, {"encoding": "klingon"}, "--encoding cannot be"),
        ("a.csv", "text,label\né,a".encode("cp1252"), {"encoding": "utf-8"}, "not text in utf-8"),
        ("a.csv", "comments,label\n1,a\n2,b\n", {}, "numbers or dates, not texts, in its column 'comments'"),
        ("a.zip", zipped(a_csv=CSV, b_csv=CSV), {}, "holds 2 files"),
        ("a.xls", b"\xd0\xcf\x11\xe0 cut short", {}, "not a readable xlsx or xls"),
    ],
)
def test_a_refusal_names_the_true_cause(write, name, content, hints, message):
    with pytest.raises(InputError, match=message):
        rows_of(write(name, content), **hints)


def test_every_kind_of_missing_value_is_empty():
    assert {clean_text(cell) for cell in (None, pd.NA, pd.NaT, float("nan"))} == {""}


def test_a_stray_full_stop_is_kept_and_a_fence_is_left_out_and_both_are_named(write):
    corpus = read_corpus(write("a.csv", "text,label\none,card\ntwo,card.\nthree,fee\n```\n"))
    assert (corpus.classes, len(corpus.texts)) == (["card", "card.", "fee"], 3)
    fence, stop = corpus.notices
    assert "data row 4: left out the Markdown fence" in fence and "'card.' and 'card'" in stop


@pytest.mark.parametrize(
    "top",
    [
        "Exported by,Anna\nquestion,topic\n",
        "Source,helpdesk\ntext,topic\n",
        "Document,Tickets Q3\ntext,label\n",
        "Comment,exported from the helpdesk\n\ntext,label\n",
        "Source,helpdesk,export\ntext,label,2024\n",
        "text,topic,accept\n",
    ],
)
def test_a_title_as_wide_as_the_table_is_skipped(write, top):
    assert rows_of(write("a.csv", lines("{text},{label}", top))) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "id,message\n1,12345\n", ["12345"]),
        ("a.csv", "subject,body\nInvoice,10/10\n", ["Invoice\n10/10"]),
        ("a.txt", "sentence\nwrong sum\n", ["wrong sum"]),
        ("a.txt", "Message\nwrong sum\n", ["Message", "wrong sum"]),
        ("a.txt", "ticket id, text, created at\n1, wrong sum, today\n", ["wrong sum"]),
        ("a.txt", "1\tWrong message\n2\twrong sum\n", ["1\tWrong message", "2\twrong sum"]),
    ],
)
def test_texts_that_look_like_numbers_or_headers(write, name, content, texts):
    with open_table(write(name, content)) as table:
        assert list(map(table.text, table.rows)) == texts


@pytest.mark.parametrize(
    "content", ["Great review\nwrong sum\n", "msg,kind,urgent\nwrong sum,praise,N\nwhy,question,Y\n"]
)
def test_a_row_of_data_is_not_taken_for_a_header(write, content):
    with pytest.raises(InputError, match="--no-header"), open_table(write("a.csv", content)):
        pass
