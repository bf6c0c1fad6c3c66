import gzip
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.data.writing import write_table
from graphs.support import InputError

ROWS = [("café, closed", "bad"), ('a "fine"\nday', "good"), ("NA", "good"), ("it’s £5; ok", None)]
CSV = 'text,label\n"café, closed",bad\n"a ""fine""\nday",good\nNA,good\nit’s £5; ok,\n'
SEMICOLONS = 'text;label\ncafé, closed;bad\n"a ""fine""\nday";good\nNA;good\n"it’s £5; ok";\n'
TABS = 'text\tlabel\ncafé, closed\tbad\n"a ""fine""\nday"\tgood\nNA\tgood\nit’s £5; ok\n'
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
FRAME = pd.DataFrame(RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", unlabelled=(), **hints):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(path, Hints(**hints), unlabelled)

    return read


def rows_of(corpus):
    return [(t, corpus.classes[i] if i >= 0 else None) for t, i in zip(corpus.texts, corpus.labels, strict=True)]


SAME_CORPUS = {
    "plain.csv": CSV,
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": TABS,
    "excel_unicode.txt": TABS.encode("utf-16"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "no_bom.csv": CSV.encode("utf-16-le"),
    "utf32.csv": CSV.encode("utf-32"),
    "windows.csv": CSV.encode("cp1252"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "decomposed.csv": CSV.replace("é", "e\u0301").replace("a ", "a\xa0"),
    "blank_rows.csv": "\n" + CSV.replace("NA", ",\n\n \nNA"),
    "title.csv": "Reviews\nExported by,Support\n\n" + CSV,
    "sep_line.csv": "sep=;\n" + SEMICOLONS,
    "padded.csv": CSV.replace("text,label", " Text , LABEL ").replace("bad", " bad\u200b "),
    "usual_names.csv": CSV.replace("text,label", "Message,Category"),
    "packed.CSV.gz": gzip.compress(CSV.encode()),
    "records.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"description": "Reviews", "data": RECORDS}),
    "by_id.json": FRAME.to_json(orient="index"),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "x_split.json": json.dumps({"train": dict(enumerate(RECORDS[:1])), "test": dict(enumerate(RECORDS[1:]))}),
}


@pytest.mark.parametrize("name", SAME_CORPUS)
def test_a_file_as_people_save_it_gives_the_same_corpus(read, name):
    corpus = read(SAME_CORPUS[name], name)
    assert rows_of(corpus) == ROWS
    assert corpus.held_out is None


def test_parquet_and_frames_give_the_same_corpus(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert rows_of(read_corpus(tmp_path / "a.parquet")) == ROWS
    for frame in (FRAME, FRAME.convert_dtypes(), FRAME.astype("category")):
        assert rows_of(read_corpus(frame)) == ROWS


def test_a_frames_missing_label_does_not_turn_the_others_into_floats():
    corpus = read_corpus(pd.DataFrame({0: list("abc"), "y": [1, None, 2]}), Hints(text_column="0"))
    assert (corpus.name, rows_of(corpus)) == ("dataframe", [("a", "1"), ("b", None), ("c", "2")])


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Tickets"], [], [None, "Text", "Label"], [None, 42, 1], [], [None, "007", "2.0"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    corpus = read_corpus(tmp_path / "a.xlsx")
    assert rows_of(corpus) == [("42", "1"), ("007", "2")]
    assert "Read the sheet 'Data'" in corpus.notices[0]
    assert "above the header" in corpus.notices[1]


def test_a_workbook_with_a_far_cell_is_refused_before_it_is_unpacked(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD5000"] = "text", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="reaches cell XFD5000"):
        read_corpus(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("è", "cp1252"),
        ("I was charged £5 twice and I don’t know why", "cp1252"),
        ("Moja paczka jeszcze nie dotarła, proszę o zwrot pieniędzy", "cp1250"),
        ("Můj balík ještě nedorazil, prosím o vrácení peněz", "cp1250"),
        ("A csomagom még nem érkezett meg, kérem a pénz visszatérítését, sürgős", "cp1250"),
        ("Siparişim hâlâ gelmedi, lütfen paramı iade edin, çok üzgünüm", "cp1254"),
        ("①番の商品が届いていません。㈱の髙橋です", "cp932"),
        ("똠방각하 주문한 상품이 아직 도착하지 않았습니다", "cp949"),
        ("我的訂單還沒有到，請問我應該怎麼辦呢，這個問題已經很久了", "cp950"),
        ("Η παραγγελία μου δεν έχει φτάσει ακόμα", "cp1253"),
        ("¿Dónde está mi pedido? Señor, más rápido", "cp1252"),
        ("Größe über alles – “schön” für 5 €…", "cp1252"),
        ("Привет, мой заказ до сих пор не пришёл, что мне делать", "cp1251"),
        ("注文した商品がまだ届いていません。どうすればいいですか", "cp932"),
        ("我的订单还没有到，请问我应该怎么办呢，这个问题已经很久了", "gb18030"),
    ],
)
def test_an_old_encoding_is_guessed_with_a_notice(read, text, encoding):
    corpus = read(f"text\tlabel\nplain\ta\n{text}\tb\n".encode(encoding))
    assert corpus.texts[1] == text
    assert "is not UTF-8 and was read as" in corpus.notices[0]


def test_an_accent_far_down_still_decides_the_encoding(read):
    corpus = read(("text,label\n" + f"{'x' * 999},a\n" * 1100 + "café,b\n").encode("cp1252"))
    assert corpus.texts[-1] == "café"


def test_quotes_in_a_tsv_without_quoting_swallow_no_rows(read):
    assert read('text\tlabel\n"open\ta\nmiddle\tb\nshut"\ta\n').texts == ['"open', "middle", 'shut"']
    assert read('text\tlabel\n"Hi" he said\ta\nb\tb\n').texts == ['"Hi" he said', "b"]


def test_labels_stay_as_written_but_for_case_and_a_trailing_zero(read):
    labels = ["1", "1.0", "007", "7", "null", "NA", "1.10", "Spam", "spam", "spam", "ｓpam"]
    corpus = read("text,label\n" + "".join(f"x,{label}\n" for label in labels))
    assert corpus.class_counts() == {"007": 1, "1": 2, "1.10": 1, "7": 1, "NA": 1, "null": 1, "spam": 4}
    assert "Merged the labels ['Spam', 'spam', 'ｓpam']" in corpus.notices[0]


def test_half_an_emoji_is_replaced_and_whole_ones_survive(read):
    corpus = read(json.dumps([{"text": "a\ud83d", "label": 0}, {"text": "好👩‍💻", "label": 1}]), "a.json")
    assert corpus.texts == ["a\ufffd", "好👩‍💻"]


def test_the_report_accounts_for_every_row(read):
    corpus = read("text,label\na,x\n a ,y\na,x\nb,x\nb,\n,y\n,y\n\n,\n")
    assert corpus.report == {
        "rows": 7,
        "blank_rows": 2,
        "empty_texts": 2,
        "repeats": 3,
        "conflicting_repeats": 1,
    }


@pytest.mark.parametrize(("file", "name"), [("a.b.csv", "a.b"), ("a.csv.gz", "a"), ("mr_split.csv", "mr")])
def test_the_name_is_the_stem(read, file, name):
    assert read(CSV, file).name == name


def test_unlabelled_files_are_appended_and_never_held_out(read, tmp_path):
    lines, table = tmp_path / "more.txt", tmp_path / "more.xlsx"
    lines.write_text("one, two\n\nthree\n")
    write_table(table, ["text", "label"], [["four", "x"]])
    content = "Words,label,Split\na,x,train\nb,y,dev\nc,x,TEST\nd,,\n"
    corpus = read(content, text_column="words", unlabelled=[lines, table])
    assert corpus.texts == ["a", "b", "c", "d", "one, two", "three", "four"]
    assert corpus.labels.tolist() == [0, 1, 0, -1, -1, -1, -1]
    assert corpus.held_out.tolist() == [False, False, True, False, False, False, False]
    assert "Ignored the labels" in corpus.notices[-1]


def test_columns_are_chosen_by_tier_or_by_the_user(read):
    content = "title,text,type,label\na,b,c,d\ne,f,g,h\n"
    assert rows_of(read(content))[0] == ("a\nb", "d")
    assert rows_of(read(content, text_column="Title", label_column="type"))[0] == ("a", "c")
    assert len(read("a,b\nwhy,question\nhi,other\n", text_column="a", label_column="b").texts) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n,a\n ,b\n", "no text in its column 'text'"),
        ("a.csv", "text,label\na,\n", "has no labels"),
        ("a.csv", "text,label\na,x\nb,X\n", "only one class, 'x'"),
        ("a.csv", "a,b\nwhy,question\n", "columns are 'a', 'b'. If that row is data"),
        ("a.csv", "text,b\nx,y\n", "--label-column"),
        ("a.csv", "body,message,label\n", "more than one possible text column: 'body', 'message'"),
        ("a.csv", "text,label\na,x\nb, c,y\n", "line 3: 3 cells, but the header has 2"),
        ("a.csv", 'text,label\na,x\n"b,y\nc,x\n', "line 3: a quote is unclosed"),
        ("a.csv", "text,label,split\na,x,train\nb,y,later\n", "holds 'later'"),
        ("a.csv", "text,label,split\na,x,train\nb,y,\n", "each labelled row needs"),
        ("a.csv", "text,label,split\na,x,test\nb,y,test\n", "both train and test"),
        ("a.csv", "text,label\né,a\nè,b\n".encode() + b"\xe9,a\n", "line 4: UTF-8 is mixed"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-9], "damaged gzip"),
        ("a.jsonl", '{"text": "a"}\n{"text": }\n', "line 2, column 10"),
        ("a.json", '[{"text": "a", "text": "b"}]', "the key 'text' is repeated"),
        ("a.json", '[{"text": "a", "label": [{"x": "y"}]}]', "one plain label"),
        ("a.json", '[{"text": {"en": "a"}, "label": 1}]', "not one text"),
        ("a.json", '{"text": ["a", "b"], "label": [1]}', "differ in length"),
        ("a.json", '{"a": [], "b": []}', "no clear list"),
        ("a.json", "[1]", "record 1"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a.json", '{"b": 1, "a":' * 3000 + "1" + "}" * 3000, "nested too deeply", id="deep-wrappers"),
        ("a.xlsx", CSV, "not a readable xlsx"),
        ("a.parquet", CSV, "not a readable Parquet"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content, name)
    assert name in str(refusal.value)


def test_wrong_paths_and_column_names_are_refused(read, tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_corpus(path)
    with pytest.raises(InputError, match="no column 'words'"):
        read(CSV, text_column="words")
    with pytest.raises(InputError, match="both texts and labels"):
        read(CSV, text_column="label")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("corpora.MAX_BYTES", 50, "more than the limit"),
        ("corpora.MAX_ROWS", 3, "past 3 rows"),
        ("labels.MAX_CLASSES", 1, "has 2 classes"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_limits(read, monkeypatch, limit, value, message, pack):
    monkeypatch.setattr(f"graphs.data.reading.{limit}", value)
    with pytest.raises(InputError, match=message):
        read(pack(CSV.encode()))


def test_reading_a_csv_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(CSV, encoding="utf-8")
    script = (
        "import sys, pathlib, graphs.data.reading.corpora as r; r.read_corpus(pathlib.Path(sys.argv[1]));"
        "print({'pandas', 'pyarrow', 'openpyxl', 'python_calamine', 'chardet'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.csv"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True) == "set()\n"
