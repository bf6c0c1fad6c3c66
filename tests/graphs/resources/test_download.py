import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from graphs.resources.download import fetch
from graphs.resources.english import TAGGER_DATA, WORDNET_DATA
from graphs.support import InputError, MissingResourceError

CONTENT = b"short texts\n" * 500
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.cut = {"/data.json": CONTENT}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def url(server, cache, monkeypatch):
    monkeypatch.delenv("TUNER_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return server.url + "data.json"


def test_a_file_is_downloaded_once_and_again_when_damaged(server, url, capsys):
    path = fetch(url, SHA256)
    assert fetch(url, SHA256, offline=True).read_bytes() == CONTENT
    assert len(server.asked) == 1
    path.write_bytes(CONTENT[:-1])
    assert fetch(url, SHA256).read_bytes() == CONTENT
    printed = capsys.readouterr()
    assert "damaged" in printed.err and not printed.out


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"files": {"/data.json": b"a login page"}}, "wrong checksum"),
        ({"cut": 100}, "could not be downloaded"),
        ({"files": {}}, "could not be downloaded"),
    ],
)
def test_a_bad_download_is_refused_and_leaves_nothing(server, url, cache, fault, message):
    vars(server).update(fault)
    with pytest.raises(MissingResourceError, match=f"{message}.*TUNER_MIRROR"):
        fetch(url, SHA256)
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_offline_asks_nobody(server, url):
    with pytest.raises(MissingResourceError, match="without --offline"):
        fetch(url, SHA256, offline=True)
    assert not server.asked


def test_the_mirror_comes_first_and_is_checked_too(server, url, tmp_path, monkeypatch):
    monkeypatch.setenv("TUNER_MIRROR", str(tmp_path))
    (mirrored := tmp_path / "data.json").write_bytes(CONTENT)
    assert fetch(url, SHA256) == mirrored
    mirrored.write_bytes(b"other")
    with pytest.raises(MissingResourceError, match="wrong checksum"):
        fetch(url, SHA256)
    monkeypatch.setenv("TUNER_MIRROR", str(mirrored))
    with pytest.raises(InputError, match="not a folder"):
        fetch(url, SHA256)
    assert not server.asked


# NLTK's search path and the loaded resources are global, so this needs a process of its own.
USE_DOWNLOADED_NLTK_DATA = """
import pickle, sys, nltk.data
from graphs.resources import english
nltk.data.path.clear()
english._ADDRESS = sys.argv[1]
english._CHECKSUMS[english.WORDNET_DATA] = sys.argv[2]  # a mirror may have packed it again
pickled = pickle.dumps(english.load_tagger())
assert len(pickled) < 1000
print(*pickle.loads(pickled)(["the", "dog"]), english.load_wordnet().morphy("geese"))
english.find_nltk_data(english.WORDNET_DATA, offline=True)
"""


def test_nltks_downloaded_archives_are_read_unopened(server, cache, unavailable):
    folder = Path(os.environ.get("TUNER_MIRROR", cache), "nltk_data")
    archives = {f"/{package}.zip": folder / f"{package}.zip" for package in (TAGGER_DATA, WORDNET_DATA)}
    if not all(path.is_file() for path in archives.values()):
        unavailable("needs NLTK's archives; set TUNER_MIRROR")
    server.files = {address: path.read_bytes() for address, path in archives.items()}
    checksum = hashlib.sha256(server.files[f"/{WORDNET_DATA}.zip"]).hexdigest()
    done = subprocess.run(
        [sys.executable, "-c", USE_DOWNLOADED_NLTK_DATA, server.url, checksum],
        env=os.environ | {"TUNER_MIRROR": "", "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "DT NN goose\n", done.stderr
    assert done.returncode == 0 and server.asked == list(archives)
