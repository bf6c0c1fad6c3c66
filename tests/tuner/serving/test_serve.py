"""`python serve.py`, in a process that cannot import shorttune or any heavy library."""

import asyncio
import http.client
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import tuner
from tests.mock_student import mock_teacher, save_topic_student
from tests.support import made_up_rows
from tuner.serving import serve
from tuner.serving.payloads import MAX_BYTES, MAX_CHARACTERS, MAX_TEXTS
from tuner.serving.student import Student

BARRED = "tuner graphs model torch ray mlflow transformers scipy sklearn pandas pydantic regex onnx"
BARE_PYTHON = f"""
import os, runpy, sys
sys.modules.update(dict.fromkeys({BARRED.split()}))
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""
TEXTS = [text for text, _ in made_up_rows(10)]


def command(folder, *flags):
    return [sys.executable, "-I", "-c", BARE_PYTHON, str(folder / "serve.py"), *flags]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    written = save_topic_student(tmp_path_factory.mktemp("serve") / "a", mock_teacher(text_column=["subject", "body"]))
    return written.rename(written.with_name("moved here"))


@pytest.fixture(scope="module")
def server(folder):
    with subprocess.Popen(
        command(folder, "--port", "0"), stderr=subprocess.PIPE, text=True, env={"WEB_CONCURRENCY": "2"}
    ) as process:
        try:
            ports = (re.search(r"running on http://\S+:(\d+)", line) for line in process.stderr)
            process.port = int(next(filter(None, ports))[1])
            yield process
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def connect(server):
    return closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30))


def ask(server, body=None, method="POST", path="/predict", **headers):
    with connect(server) as connection:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def test_it_listens_on_loopback_alone_and_states_its_limits(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
    status, health = ask(server, method="GET", path="/health")
    assert (status, health["status"], health["text_columns"]) == (200, "ok", ["subject", "body"])
    assert health["limits"]["texts"] == MAX_TEXTS


@pytest.mark.parametrize("asked", [{}, {"top": 2, "abstain": 0.2, "min_confidence": 0.6}, {"abstain": None}])
def test_it_answers_as_shorttune_does(server, folder, asked):
    texts = [*TEXTS, "", "qqq", "goal \0 😀", "привет"]
    expected = rows(tuner.load_classifier(folder).answer(texts, **asked))
    assert ask(server, {"texts": texts, **asked}) == (200, {"predictions": expected})


def test_a_text_may_come_in_the_fields_of_training(server):
    fields = [{"body": "loan", "subject": "bank", "id": 7}, {"subject": None, "body": "goal"}]
    answer = ask(server, {"texts": fields})
    assert answer == ask(server, {"texts": ["bank\nloan", "goal"]})
    assert [row["predicted_label"] for row in answer[1]["predictions"]] == ["money", "sport"]


@pytest.mark.parametrize("texts", [[], ["goal"] * MAX_TEXTS, ["goal " * (MAX_CHARACTERS // 5)]], ids=len)
def test_a_request_at_a_limit_is_answered(server, texts):
    status, answer = ask(server, json.dumps({"texts": texts}).ljust(MAX_BYTES))
    assert (status, [row["predicted_label"] for row in answer["predictions"]]) == (200, ["sport"] * len(texts))


REFUSED = [
    (b"", 400, "not JSON"),
    (b'{"texts": ["a"', 400, "not JSON"),
    (b'{"texts": ["\xff"]}', 400, "not UTF-8"),
    (b'{"texts": ["\xed\xa0\xbd"]}', 400, "not UTF-8"),
    (b'{"texts": ["a", "\\ud83d"]}', 400, "texts[1] holds a lone surrogate"),
    (b'{"texts": [{"subject": "\\ud83d", "body": "\\ude00"}]}', 400, "lone surrogate"),
    (b'{"texts": [], "\\ud83d": 1}', 400, "Unknown key"),
    (b'{"texts": ' + b"[" * 500_000, 400, "nested too deeply"),
    (b'{"texts": ' + b"[" * 300 + b"]" * 300 + b"}", 400, "should be a string"),
    (b'{"texts": [' + b"9" * 500_000 + b"]}", 400, "not JSON"),
    (b'["a"]', 400, 'no list under "texts"'),
    ({"texts": "a"}, 400, 'no list under "texts"'),
    ({"text": ["a"]}, 400, 'no list under "texts"'),
    ({"texts": ["a", None]}, 400, "texts[1] cannot be None"),
    ({"texts": [{"subject": "a", "bdy": "b"}]}, 400, "lacks 'body'"),
    ({"texts": [{"subject": "a", "body": 3}]}, 400, "'body' of texts[0] cannot be 3"),
    ({"texts": ["a"], "abstian": 0.1}, 400, "Valid: texts, top, abstain"),
    ({"texts": ["a"], "abstain": True}, 400, "should be a number"),
    ({"texts": ["a"], "abstain": float("nan")}, 400, "such as 0.05"),
    ({"texts": ["a"], "abstain": 5e-324}, 400, "0.005 or more"),
    ({"texts": ["a"], "top": 1.5}, 400, "whole number"),
    ({"texts": ["a"], "top": 4}, 400, "the 3 classes"),
    ({"texts": ["a"], "min_confidence": 80}, 400, "between 0 and 1"),
    ({"texts": ["a"] * (MAX_TEXTS + 1)}, 413, "at most 1,000"),
    ({"texts": ["a" * (MAX_CHARACTERS + 1)]}, 413, "Shorten it to 20,000"),
    (b" " * (8 * MAX_BYTES), 413, "over 1,048,576 bytes"),
]


@pytest.mark.parametrize(("body", "status", "words"), REFUSED, ids=[words for *_, words in REFUSED])
def test_a_bad_request_is_refused_in_a_few_words(server, body, status, words):
    given, answer = ask(server, body)
    assert given == status
    assert words in answer["error"]
    assert len(answer["error"]) < 300


@pytest.mark.parametrize(
    ("header", "value", "start"),
    [("Content-Length", 10**12, b""), ("Transfer-Encoding", "chunked", (b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 17)],
    ids=["declared", "chunked"],
)
def test_an_oversized_request_is_refused_before_its_end(server, header, value, start):
    with connect(server) as connection:
        connection.putrequest("POST", "/predict")
        connection.putheader(header, value)
        connection.endheaders(start)
        assert connection.getresponse().status == 413


def test_a_wrong_address_names_the_right_ones(server):
    for method, path, status in (("GET", "/predict", 405), ("POST", "/", 404)):
        given, answer = ask(server, method=method, path=path)
        assert (given, "POST /predict" in answer["error"]) == (status, True)


def test_sixteen_clients_get_their_own_answers_beside_one_that_hangs_up(server):
    together = ask(server, {"texts": TEXTS})[1]["predictions"]
    with connect(server) as stalled, ThreadPoolExecutor(16) as clients:
        stalled.request("POST", "/predict", b"{", {"Content-Length": "99"})
        alone = list(clients.map(lambda text: ask(server, {"texts": [text]})[1]["predictions"][0], TEXTS * 4))
    assert alone == together * 4


def test_stalled_requests_are_limited_in_number_and_in_time(folder, monkeypatch):
    monkeypatch.setattr(serve, "MAX_REQUESTS", 2)
    monkeypatch.setattr(serve, "BODY_SECONDS", 0.05)
    app = serve.create_app(Student.load(folder))

    async def stall():
        sent = asyncio.Queue()
        scope = {"type": "http", "method": "POST", "path": "/predict", "headers": []}
        await app(scope, asyncio.Queue().get, sent.put)
        return sent.get_nowait()["status"]

    async def three_then_one():
        return [*await asyncio.gather(stall(), stall(), stall()), await stall()]

    assert asyncio.run(three_then_one()) == [408, 408, 503, 408]


def test_a_damaged_folder_is_named_at_the_start(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "model.onnx").write_text("version https://git-lfs")
    done = subprocess.run(command(copy, "--port", "0"), capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "model.onnx is damaged" in done.stderr


def test_the_dockerfile_copies_all_that_the_folder_runs_on(folder, tmp_path):
    copied = re.findall(r"^COPY (?:--\S+ )?(.+) \S+$", (folder / "Dockerfile").read_text(), re.MULTILINE)
    for name in " ".join(copied).split():
        (shutil.copytree if (folder / name).is_dir() else shutil.copy)(folder / name, tmp_path / name)
    code = "import serve; print(serve.Student.load('.').answer(['goal'])['predicted_label'])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "['sport']\n"
    required = re.findall(r"^(\w+)==", (tmp_path / "requirements.txt").read_text(), re.MULTILINE)
    assert required == ["numpy", "onnxruntime", "tokenizers", "starlette", "uvicorn"]
