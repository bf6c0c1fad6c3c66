import os
import subprocess
import sys
import time

import joblib
import pytest

from graphs.support import parallel

TEXTS = [[str(number), "x"] for number in range(25)]


@pytest.fixture(autouse=True)
def two_cores_and_few_timed_texts(monkeypatch):
    monkeypatch.setattr(parallel, "_TIMED_TEXTS", 4)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)


@pytest.fixture
def slow_work(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_SECONDS", 1e-12)
    monkeypatch.delattr(os, "fork")  # which is unsafe beside threads
    yield
    joblib.externals.loky.get_reusable_executor(reuse=True).shutdown()


@pytest.mark.parametrize("count", [0, 4, 25])
def test_quick_work_stays_in_this_process(count):
    results = parallel.map_texts("Signing", lambda text: [*text, os.getpid()], TEXTS[:count])
    assert results == [[*text, os.getpid()] for text in TEXTS[:count]]


def test_slow_work_goes_to_workers_and_keeps_its_order(slow_work, tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    monkeypatch.chdir(tmp_path)
    results = parallel.map_texts("Signing", lambda text: [*text, os.getpid()], TEXTS)
    assert [result[:-1] for result in results] == TEXTS
    assert results[-1][-1] != os.getpid()


def test_a_workers_error_reaches_the_caller(slow_work):
    with pytest.raises(IndexError):
        parallel.map_texts("Failing", lambda text: [text[1]], [*TEXTS, []])


BUSY_WORKERS = """
import os, time, joblib
from graphs.support import parallel
joblib.cpu_count = lambda: 2
parallel._TIMED_TEXTS = 1
parallel._CHUNK_SECONDS = 1e-12
parallel.map_texts("Waiting", lambda text: text and (os.write(1, b"busy\\n"), time.sleep(60)), [[], *"abc"])
"""


def test_workers_let_go_of_a_killed_parents_pipes():
    with subprocess.Popen([sys.executable, "-c", BUSY_WORKERS], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"busy\n"
        parent.kill()
        started = time.monotonic()
        parent.stdout.read()
        assert time.monotonic() - started < 20
