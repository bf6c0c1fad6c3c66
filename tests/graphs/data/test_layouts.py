"""Texts and labels as tools lay them out. All texts and labels here are model-written."""

import csv
import io
import json
import re
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.corpus import UNLABELLED
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.data.reading.layouts.lists import as_list
from graphs.data.reading.tables import open_table
from graphs.support import InputError

CLASSES = ["fee", "line", "phone"]
SINGLE = [
    ("paid twice, for one call", ["fee"]),
    ("no signal at the café", ["line"]),
    ("cracked screen", ["phone"]),
    ("wrong sum", ["fee"]),
    ("slow line; again", ["line"]),
    ("dead battery", ["phone"]),
]
SEVERAL = [*SINGLE, ("billed for a dead line", ["fee", "line"]), ("nobody has looked at this", None)]
WITH_NONE = [*SEVERAL, ("good morning", [])]


def table(rows, separator=",", **dialect):
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def cells(spell, rows=WITH_NONE):
    return [("text", "label"), *((text, "" if labels is None else spell(labels)) for text, labels in rows)]


def hot(labels, yes=1, no=0):
    return [None if labels is None else yes if name in labels else no for name in CLASSES]


def class_columns(yes, no, rows=WITH_NONE, prefix=""):
    header = ["id", "text", *(prefix + name for name in CLASSES)]
    return [header, *([at, text, *hot(labels, yes, no)] for at, (text, labels) in enumerate(rows))]


def cats(labels):
    return {} if labels is None else dict(zip(CLASSES, hot(labels, 1.0, 0.0), strict=True))


def annotation(labels, **more):
    result = {"id": "x", "from_name": "about", "to_name": "t", "type": "choices", "value": {"choices": labels}}
    return {"id": 1, "completed_by": 1, "result": [result] if labels else [], "was_cancelled": False} | more


def tasks(rows):
    return [
        {
            "id": at,
            "annotations": [annotation(["phone"], was_cancelled=True) if labels is None else annotation(labels)],
            "predictions": [annotation(["phone"])],
            "data": {"ticket": text, "priority": at},
        }
        for at, (text, labels) in enumerate(rows)
    ]


def flat_tasks(rows):
    return [
        {"ticket": text, "id": at, "annotator": 1, "annotation_id": None if labels is None else at, "lead_time": 2.5}
        | ({"about": labels[0] if len(labels) == 1 else {"choices": labels}} if labels else {})
        for at, (text, labels) in enumerate(rows)
    ]


def flat_table(rows):
    records = flat_tasks(rows)
    names = sorted(records[0])
    values = ([record.get(name) for name in names] for record in records)
    return [names, *([json.dumps(cell) if isinstance(cell, dict) else cell for cell in row] for row in values)]


def survey(ids=True):
    names = ["StartDate", "Status", "Finished", "ResponseId", "UserLanguage", "Q1", "Theme"]
    wording = ["Start Date", "Response Type", "Finished", "Response ID", "User Language", "What is wrong?", "Theme"]
    imports = ["startDate", "status", "finished", "_recordId", "userLanguage", "QID1_TEXT", "Theme"]
    responses = [
        ["2024-05-01 10:00:00", 0, 1, f"R_{at}", "EN", text, label] for at, (text, (label,)) in enumerate(SINGLE)
    ]
    return [names, wording, *([[json.dumps({"ImportId": each}) for each in imports]] if ids else []), *responses]


def doccano(rows):
    return [
        ("id", "text", "label", "Comments"),
        *((at, text, "#".join(labels or ()), "") for at, (text, labels) in enumerate(rows)),
    ]


TABLES = {
    "json": (cells(json.dumps), WITH_NONE),
    "python": (cells(repr), WITH_NONE),
    "numpy": (cells(lambda labels: str(np.array(labels))), WITH_NONE),
    "tuples": (cells(lambda labels: repr(tuple(labels))), WITH_NONE),
    "sets": (cells(lambda labels: repr(set(labels))), WITH_NONE),
    "bare": (cells(lambda labels: f"[{', '.join(labels)}]"), WITH_NONE),
    "postgres": (cells(lambda labels: "{" + ",".join(labels) + "}"), WITH_NONE),
    "r": (cells(lambda labels: labels[0] if len(labels) == 1 else f"c({json.dumps(labels)[1:-1]})"), WITH_NONE),
    "scores": (cells(lambda labels: repr(cats(labels))), WITH_NONE),
    "zeros and ones": (class_columns(1, 0), WITH_NONE),
    "floats": (class_columns(1.0, 0.0), WITH_NONE),
    "dummies": (class_columns(True, False, SINGLE, "label_"), SINGLE),
    "exponents": (class_columns("1.0E+00", "0,0"), WITH_NONE),
    "crosses": (class_columns("x", "", SEVERAL), SEVERAL),
    "label studio": (flat_table(WITH_NONE), WITH_NONE),
    "label studio, with more data": ([[*row, "web", ""] for row in flat_table(WITH_NONE)], WITH_NONE),
    "doccano": (doccano(SEVERAL), SEVERAL),
    "doccano, cut down": ([row[:3] for row in doccano(SEVERAL)], SEVERAL),
    "qualtrics": (survey(), SINGLE),
    "no header": ([(label, text) for text, (label,) in SINGLE], SINGLE),
}
RASA = """version: "3.1"
nlu:
- intent: fee
  examples: |
    - paid [twice](count), for one call
    - wrong [sum]{"entity": "money", "value": "amount"}
- synonym: amount
  examples: |
    - sum
- intent: line
  examples:
  - text: |
      no signal at the café
    metadata: {sentiment: negative}
  - text: slow line; again
- intent: phone
  examples: |
    - cracked [screen][{"entity": "part"}, {"entity": "glass"}]

    - dead battery
"""
RASA_MARKDOWN = "".join(f"## intent:{label}\n- {text} <!-- new -->\n\n## lookup:x\n- y\n" for text, (label,) in SINGLE)
FILES = {
    "tasks.json": (json.dumps(tasks(WITH_NONE), indent=2), WITH_NONE),
    "one_choice.json": (json.dumps(tasks(SINGLE)), SINGLE),
    "min.json": (json.dumps(flat_tasks(WITH_NONE)), WITH_NONE),
    "doccano.jsonl": (
        jsonl({"id": 1, "text": t, "label": labels or [], "Comments": []} for t, labels in SEVERAL),
        SEVERAL,
    ),
    "old_doccano.jsonl": (jsonl({"id": 1, "data": t, "label": labels or []} for t, labels in SEVERAL), SEVERAL),
    "intents.jsonl": (
        jsonl({"id": 1, "text": t, "cats": c, "entities": [], "Comments": []} for t, c in SINGLE),
        SINGLE,
    ),
    "doccano.txt": (
        table(
            [
                [" ".join([*(f"__label__{each}" for each in labels or ()), text, "__comment__seen"])]
                for text, labels in SEVERAL
            ]
        ),
        SEVERAL,
    ),
    "late_label.txt": (
        "".join(f"{' '.join('__label__' + c for c in cs or ())} {t}\n" for t, cs in SEVERAL[::-1]),
        SEVERAL,
    ),
    "cats.jsonl": (jsonl({"text": text, "cats": cats(labels)} for text, labels in WITH_NONE), WITH_NONE),
    "pairs.json": (json.dumps([[text, {"cats": cats(labels)}] for text, labels in SINGLE]), SINGLE),
    "paragraphs.json": (
        json.dumps([{"id": 0, "paragraphs": [{"raw": t, "cats": [{"label": c, "value": 1.0}]} for t, (c,) in SINGLE]}]),
        SINGLE,
    ),
    "lists.jsonl": (jsonl({"text": text, "labels": labels} for text, labels in WITH_NONE), WITH_NONE),
    "nlu.yml": (RASA, SINGLE),
    "nlu.md": (RASA_MARKDOWN, SINGLE),
    "apostrophes.csv": (table([(label, text) for text, (label,) in SINGLE], ";", quotechar="'"), SINGLE),
    "fenced.csv": ("```csv\n" + table(cells("".join, SINGLE)) + "```\n", SINGLE),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write


def labels_of(source, **hints):
    corpus = read_corpus(source, Hints(**hints))
    marks = corpus.marks(np.arange(len(corpus.texts)))
    names = [[corpus.classes[at].lower() for at in np.flatnonzero(row)] for row in marks]
    return {
        text: None if first == UNLABELLED else row
        for text, first, row in zip(corpus.texts, corpus.labels, names, strict=True)
    }


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_export_needs_no_flag(write, name, encoding, newline):
    content, expected = FILES[name]
    assert labels_of(write(name, content.replace("\r\n", "\n").replace("\n", newline), encoding)) == dict(expected)


@pytest.mark.parametrize("name", TABLES)
@given(
    st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), st.booleans(), st.booleans()
)
def test_the_way_of_saving_a_table_changes_nothing(tmp_path_factory, name, separator, encoding, capitals, blank_rows):
    (first, *rest), expected = TABLES[name]
    if capitals and name != "no header":
        first = [cell.upper() for cell in first]
    rows = [each for row in (first, *rest) for each in ([row, [""] * len(row)] if blank_rows else [row])]
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(table(rows, separator).encode(encoding))
    assert labels_of(path) == dict(expected)
    assert bool(read_corpus(path).label_sets) == (expected is not SINGLE)


@pytest.mark.parametrize(("rows", "expected"), [(survey(ids=False), SINGLE), (class_columns(True, False), WITH_NONE)])
def test_so_does_a_workbook(tmp_path, rows, expected):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert labels_of(tmp_path / "a.xlsx") == dict(expected)


@pytest.mark.parametrize("spell", [list, json.dumps, np.array, lambda marks: str(np.array(marks, float))])
def test_zeros_and_ones_are_places_and_other_numbers_are_labels(spell):
    def read(label_lists):
        return list(labels_of(pd.DataFrame({"text": list("abcd"), "labels": list(map(spell, label_lists))})).values())

    assert read([[1, 0, 0], [0, 1, 1], [0, 0, 0], [0, 0, 1]]) == [["0"], ["1", "2"], [], ["2"]]
    assert read([[1, 0, np.nan], [0, 1, 1], [0, np.nan, 0], [0, 0, 1]]) == [["0"], ["1", "2"], None, ["2"]]
    assert read([[1], [0, 1], [0], [1, 0]]) == [["1"], ["0", "1"], ["0"], ["0", "1"]]


@given(st.lists(st.text("ab ,;'\"\\[]é", min_size=1).map(str.strip).filter(bool), max_size=3))
def test_a_quoted_list_gives_back_any_labels(labels):
    assert as_list(json.dumps(labels)) == as_list(repr(labels)) == as_list(str(np.array(labels, object))) == labels


@pytest.mark.parametrize(
    "labels",
    [
        ["[0, 10]", "(10, 20]"],
        ["[deleted]", "fee", "line"],
        ["C#", "F#", "C"],
        ["(none)", "(other)"],
        ["issue #1", "issue"],
    ],
)
def test_labels_that_only_look_like_lists_stay(write, labels):
    rows = [("id", "text", "label", "Comments"), *((at, f"text {at}", each, "") for at, each in enumerate(labels))]
    for width in (3, 4):
        assert read_corpus(write("a.csv", table(row[:width] for row in rows))).classes == sorted(labels)


def test_annotators_who_differ_give_a_row_each_unless_one_is_the_ground_truth(write):
    differing = [annotation(["fee"]), annotation(["line"]), annotation(["fee"])]
    settled = [annotation(["fee"]), annotation(["phone"], ground_truth=True)]
    records = [
        {"data": {"text": "a", "label": "guess"}, "annotations": differing},
        {"data": {"text": "b"}, "annotations": settled},
    ]
    corpus = read_corpus(path := write("a.json", json.dumps(records)))
    assert (corpus.texts, corpus.classes, corpus.labels.tolist()) == (["a", "a", "b"], CLASSES, [0, 1, 2])
    with open_table(path) as to_predict:
        assert list(map(to_predict.text, to_predict.rows)) == ["a", "b"]


def advised(message):
    """The flags that a message gives, as `Hints`."""
    names = {"--unlabelled-value": "unlabelled_values"}
    pairs = re.findall(r"(--[a-z-]+) ('[^']*'|\w+)(?= --|\.|$)", message)
    return [{names.get(flag, flag[2:].replace("-", "_")): shlex.split(value)[0]} for flag, value in pairs]


def test_empty_lists_are_unlabelled_beside_single_labels_and_refused_where_they_are_most(write):
    def save(rows):
        return write("a.jsonl", jsonl({"text": text, "labels": labels} for text, labels in rows))

    path = save([*SINGLE, ("hello", [])])
    assert labels_of(path)["hello"] is None
    assert labels_of(path, **advised(read_corpus(path).notices[0])[0])["hello"] == []
    path = save([*SEVERAL, *((f"hello {name}", []) for name in "abcdefgh")])
    with pytest.raises(InputError, match="which is most") as refusal:
        read_corpus(path)
    assert [labels_of(path, **hints)["hello a"] for hints in advised(str(refusal.value))] == [None, []]


def test_none_applies_and_unlabelled_have_other_fingerprints(write):
    path = write("a.csv", table(class_columns(1, 0)))
    assert read_corpus(path).fingerprint != read_corpus(path, Hints(unlabelled_values="[]")).fingerprint


def test_a_survey_with_several_open_questions_is_refused_with_flags_that_work(write):
    added = ["Q2", "Anything else?", '{"ImportId":"QID2_TEXT"}', *["no"] * len(SINGLE)]
    path = write("a.csv", table([*row, more] for row, more in zip(survey(), added, strict=True)))
    with pytest.raises(InputError, match="more than one possible text column: 'Q1', 'Q2'") as refusal:
        read_corpus(path)
    text, label = advised(str(refusal.value))
    assert labels_of(path, **text, **label) == dict(SINGLE)


def test_flags_beside_texts_without_labels_are_no_classes(write):
    rows = [("text", "urgent", "solved"), *((text, at == 0, at < 2) for at, (text, _) in enumerate(SINGLE))]
    assert read_corpus(path := write("a.csv", table(rows)), needs_classes=False).classes == []
    assert read_corpus(path, labels=[write("more.csv", table(cells("".join, SINGLE)))]).classes == CLASSES
    assert read_corpus(path, Hints(known_labels=frozenset({"Urgent"})), needs_classes=False).classes == [
        "solved",
        "urgent",
    ]
    assert read_corpus(write("b.csv", table(class_columns(1, 0))), needs_classes=False).classes == CLASSES


@pytest.mark.parametrize(
    ("header", "read"),
    [
        ("title,body", ["title", "body"]),
        ("Description,Subject", ["Subject", "Description"]),
        ("Summary,Description,Comment", ["Summary", "Description"]),
        ("Ticket Subject,ticketDescription", ["Ticket Subject", "ticketDescription"]),
        ("title,text,subject", ["title", "text"]),
        ("title,summary", ["title", "summary"]),
        ("title,label_text", ["title"]),
        ("product_title,review", ["review"]),
    ],
)
def test_a_title_is_read_with_its_body(write, header, read):
    names = header.split(",")
    corpus = read_corpus(
        write("a.csv", table([[*names, "label"], [*(f"the {each}" for each in names), "a"], [*names, "b"]]))
    )
    assert corpus.texts[0] == "\n".join(f"the {name}" for name in read)
    assert any("Both" in notice for notice in corpus.notices) == (len(read) == 2)


def test_named_text_columns_are_read_in_their_order_and_a_subject_may_be_the_label(write):
    path = write("a.csv", "text,subject,note\nsums,maths,one\nverbs,french,\nroots,maths,three\n")
    assert list(labels_of(path, text_column=["note", "text"], label_column="subject")) == [
        "one\nsums",
        "verbs",
        "three\nroots",
    ]
    assert list(labels_of(path, label_column="subject")) == ["sums", "verbs", "roots"]


@pytest.mark.parametrize(
    ("name", "content", "hints", "message"),
    [
        ("a.csv", table(class_columns(1, 0)).replace("battery,0", "battery,o"), {}, "'fee' holds 'o'"),
        ("a.csv", table([("text", "label"), *((f"text {n}", f"T{n}") for n in range(9))]), {}, "a class of its own"),
        ("a.csv", "title,body,label\na,b,c\n", {"text_column": ["title", "boddy"]}, "no column 'boddy'"),
        ("a.csv", "title,body,label\na,b,c\n", {"text_column": ["body", "body"]}, "one column twice"),
        ("a.csv", "text,label\na,b\n", {"separator": "::"}, "Give one character"),
        ("a.jsonl", jsonl({"text": "a", "labels": hot} for hot in [[1, 0, 0]] * 5 + [[0, 1]]), {}, r"but \[0, 1\] for"),
        ("a.yml", "stories: []\n", {}, "no list under `nlu`"),
        ("a.yml", "nlu:\n- intent: a\n examples: b\n", {}, "line 3"),
    ],
)
def test_a_refusal_names_the_cause(write, name, content, hints, message):
    with pytest.raises(InputError, match=message):
        labels_of(write(name, content), **hints)


def test_one_example_of_each_named_class_is_no_mistake(write):
    names = ["fee", "line", "phone", "lost card", "new_plan", "moving", "roaming", "praise", "other"]
    assert len(labels_of(write("a.csv", table([("text", "intent"), *((f"on {name}", name) for name in names)])))) == 9


def test_a_given_separator_is_used_and_other_files_may_have_their_own(write):
    more = [write("b.csv", "text^n\none, more^1\n"), write("c.csv", "text;n\nand another;2\n")]
    corpus = read_corpus(write("a.csv", table(cells("".join, SINGLE), "^")), Hints(separator="^"), more)
    assert corpus.texts == [*dict(SINGLE), "one, more", "and another"]


def test_partitioned_parquet_is_one_table_and_splits_are_not_mixed(tmp_path):
    frame = pd.DataFrame({"text": list("abc"), "label": ["007", "x y", "007"]})
    frame.to_parquet(folder := tmp_path / "a.parquet", partition_cols=["label"])
    (folder / "_SUCCESS").touch()
    assert labels_of(folder) == {"a": ["007"], "b": ["x y"], "c": ["007"]}
    for name in ("train-00000.parquet", "test-00000.parquet"):
        frame.to_parquet(tmp_path / name)
    with pytest.raises(InputError, match="several splits"):
        read_corpus(tmp_path)


def test_spacys_own_file(tmp_path):
    spacy = pytest.importorskip("spacy")
    language = spacy.blank("en")
    documents = spacy.tokens.DocBin()
    for text, labels in WITH_NONE:
        document = language(text)
        document.cats = cats(labels)
        documents.add(document)
    documents.to_disk(tmp_path / "train.spacy")
    assert labels_of(tmp_path / "train.spacy") == dict(WITH_NONE)
