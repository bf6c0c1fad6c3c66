import contextlib
import io
import tracemalloc

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import open_table
from graphs.data.writing import write_table
from graphs.support import InputError

SUFFIXES = [".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=30)


def contents(path, text_column=None):
    with open_table(path, Hints(text_column=text_column)) as table:
        return table.columns, *table.text_indices, [list(row) for row in table.rows]


@pytest.mark.parametrize(
    ("piped", "expected"),
    [
        ("id, Text \n007, a \n\n,\n", (["id", "Text "], 1, [["007", "a "], ["", ""], ["", ""]])),
        ("id;text\n007; a \n", (["id", "text"], 1, [["007", " a "]])),
        ('text\nhello, you\n"a\nb"\n', (["text"], 0, [["hello, you"], ["a\nb"]])),
        ('one, two\n\n"three\r\nreview', (["text"], 0, [["one, two"], [""], ['"three'], ["review"]])),
        ("Message, then call\nme\n", (["text"], 0, [["Message, then call"], ["me"]])),
        ('{"text": "a"}\n{"text": "b", "n": [1]}\n', (["text", "n"], 0, [["a", None], ["b", [1]]])),
        ('{"text": "a", "replies": [{}]}', (["text", "replies"], 0, [["a", [{}]]])),
        ('["a", null]', (["text"], 0, [["a"], [None]])),
        ("", (["text"], 0, [])),
    ],
)
def test_standard_input_keeps_every_row_as_written(monkeypatch, piped, expected):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert contents(None) == expected


def test_a_lone_column_of_unknown_name_is_not_taken_for_a_header(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("words\nhello, you\nyes, me\n")
    with pytest.raises(InputError, match="--no-header --text-column 1"):
        contents(path)
    assert contents(path, text_column="words")[2] == [["hello, you"], ["yes, me"]]


@pytest.mark.parametrize("suffix", SUFFIXES)
@seeded
@given(st.lists(st.lists(st.text("ab ,;|\t\r\n\"'\\é😀\x01"), min_size=2, max_size=2), min_size=1, max_size=4))
def test_what_is_written_is_read_back(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.getbasetemp() / f"round_trip{suffix}"
    rows = [[f"row {i}", *row] for i, row in enumerate(cells)]
    write_table(path, ["id", "text", "note"], iter(rows))
    assert contents(path) == (["id", "text", "note"], 1, rows)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".txt"])
@seeded
@given(st.lists(st.binary(max_size=3) | st.sampled_from([b"text", b'"', b",", b"\t", b"\n", b"{", b"["])))
def test_any_bytes_give_full_rows_or_a_refusal(tmp_path_factory, suffix, pieces):
    path = tmp_path_factory.getbasetemp() / f"noise{suffix}"
    path.write_bytes(b"".join(pieces))
    with contextlib.suppress(InputError):
        columns, _, rows = contents(path)
        assert all(len(row) == len(columns) for row in rows)


@pytest.mark.parametrize(
    ("suffix", "header", "row"),
    [(".csv", "id,text\n", "1,%s\n"), (".jsonl", "", '{"text": "%s"}\n'), (".txt", "", "%s\n")],
)
def test_large_files_stream(tmp_path, suffix, header, row):
    source = tmp_path / f"in{suffix}"
    source.write_text(header + (row % ("word " * 4000)) * 600)
    tracemalloc.start()
    with open_table(source) as table:
        count = sum(1 for _ in table.rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 600
    assert peak < source.stat().st_size * 0.75


def test_stdout_is_utf8_csv_in_which_formulas_are_text_and_numbers_are_not(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", stdout)
    write_table(None, ["=é"], [["=1+1"], [" @x"], ["-1+2"], ["-1"], ["+1e-3"], [-0.93]])
    lines = stdout.buffer.getvalue().decode().splitlines()
    assert lines == ["'=é", "'=1+1", "' @x", "'-1+2", "-1", "+1e-3", "-0.93"]


def test_a_workbook_holds_formulas_and_long_ids_as_text(tmp_path):
    write_table(tmp_path / "a.xlsx", list("abcd"), [["=1+1", "#N/A", 2**60, -1]])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [(c.value, c.data_type) for c in cells] == [
        ("=1+1", "s"),
        ("#N/A", "s"),
        (str(2**60), "s"),
        (-1, "n"),
    ]


def test_parquet_types_fit_every_row(tmp_path):
    write_table(tmp_path / "a.parquet", list("abcd"), [[None, 1, 1, 1], [None, 2, 2, "x"], [3, 2.5, "x", 2]])
    expected = {"a": [None, None, 3], "b": [1, 2, 2.5], "c": ["1", "2", "x"], "d": ["1", "x", "2"]}
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == expected


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def rows():
        yield ["a"]
        raise KeyboardInterrupt

    path = tmp_path / f"a{suffix}"
    write_table(path, ["text"], [])
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], rows())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("a.cvs", ["a"], "Did you mean '.csv'"),
        ("a.jsonl", ["a", "b"], "two columns named 'text'"),
        ("a.xlsx", ["a" * 40_000], "at most 32,767 characters"),
        ("a.parquet", [{}], "Parquet cannot hold"),
        ("file/a.csv", ["a"], "Cannot write"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, row, message):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / name, ["text"] * len(row), [row])
