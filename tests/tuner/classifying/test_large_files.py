"""`predict` on a large file: several processes, and memory that does not grow."""

import os
import tracemalloc

import psutil
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.writing import write_table
from tests.mock_student import save_topic_student
from tests.support import made_up_rows, write_csv
from tuner import api
from tuner.classifying import spreading

TEXTS = [text for text, _ in made_up_rows(100)]


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return save_topic_student(tmp_path_factory.mktemp("large") / "student")


def write_rows(path, count):
    return write_csv(path, ((row, TEXTS[row % len(TEXTS)]) for row in range(count)), ("id", "text"))


@pytest.mark.parametrize("loses_a_worker", [False, True])
def test_workers_write_the_file_that_one_process_does(student, tmp_path, cli, monkeypatch, loses_a_worker):
    monkeypatch.setattr("tuner.classifying.predicting.BATCH", 64)
    flags = ("--classifier", student, "--input", write_rows(tmp_path / "rows.csv", 3000), "--top", 2)
    alone = cli("predict", *flags)
    monkeypatch.setattr(spreading, "usable_cores", lambda: 2)
    monkeypatch.setattr(spreading, "_WORTHWHILE_SECONDS", 0)
    monkeypatch.setattr(spreading, "_WORTHWHILE_LOADS", 0)
    wait = spreading.wait
    others = set(psutil.Process().children())

    def wait_for_their_start(loading, timeout):
        loaded = wait(loading)
        if loses_a_worker:
            new = set(psutil.Process().children()) - others
            os.kill(next(each.pid for each in new if "popen_loky" in " ".join(each.cmdline())), 9)
        return loaded

    monkeypatch.setattr(spreading, "wait", wait_for_their_start)
    spread = cli("predict", *flags)
    assert "Labelling in 2 processes." in spread.err
    assert ("A worker died" in spread.err) == loses_a_worker
    assert spread.out == alone.out and len(alone.out.splitlines()) == 3001


@given(st.integers(1, 200), st.integers(1, 200))
def test_workers_never_ask_for_more_cores_than_there_are(cores, most):
    workers, threads = spreading.divide_cores(cores, most)
    assert 1 <= workers <= most
    assert cores / 2 < workers * threads <= cores


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_memory_does_not_grow_with_the_file(student, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("tuner.classifying.predicting.BATCH", 100)
    monkeypatch.setattr("graphs.data.writing_parquet._GROUP_ROWS", 100)
    peaks = []
    for count in (100, 2000, 12_000):  # the first loads the libraries
        source = write_rows(tmp_path / f"{count}.csv", count)
        tracemalloc.start()
        api.predict(student, input=source, output=tmp_path / f"labelled-{count}{suffix}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 150 * 10_000  # a row that was kept would take over 300 bytes


def test_a_parquet_columns_type_fits_its_last_rows_too(tmp_path, monkeypatch):
    monkeypatch.setattr("graphs.data.writing_parquet._GROUP_ROWS", 2)
    rows = [(None, 1, 1, 2**60 + 1), (None, 2, 2, 1), ("late", 2.5, "three", 0.5)]
    write_table(tmp_path / "rows.parquet", ["empty", "numbers", "mixed", "exact"], rows)
    assert pq.read_table(tmp_path / "rows.parquet").to_pydict() == {
        "empty": [None, None, "late"],
        "numbers": [1.0, 2.0, 2.5],
        "mixed": ["1", "2", "three"],
        "exact": [str(2**60 + 1), "1", "0.5"],
    }
