"""A download or a cache file is cut short."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graphs.resources.download import fetch
from graphs.support import MissingResourceError

pytestmark = pytest.mark.faults

CONTENT = bytes(range(256)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[: self.server.sends])


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.sends, server.url = len(CONTENT), f"http://127.0.0.1:{server.server_port}/data.bin"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_breaks_off_is_reported_and_not_kept(server, cache):
    server.sends = 1000
    with pytest.raises(MissingResourceError, match=r"data\.bin could not be downloaded"):
        fetch(server.url, SHA256)
    assert not list(cache.rglob("data.bin"))
    server.sends = len(CONTENT)
    assert fetch(server.url, SHA256).read_bytes() == CONTENT


def test_a_truncated_download_is_fetched_again(server, capsys):
    fetch(server.url, SHA256).write_bytes(CONTENT[:1000])
    assert fetch(server.url, SHA256).read_bytes() == CONTENT
    assert "data.bin is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("share_left", [0, 0.5])
@pytest.mark.parametrize("suffix", [".npz", ".parquet"])
def test_truncated_cache_files_are_rebuilt(lab, cli, cache, suffix, share_left):
    lab.write_space(word_graph=True)
    flags = ("--dataset", lab.dataset, "--space", lab.space, "--json")
    before = cli("prepare", *flags).json
    sizes = {path: path.stat().st_size for path in cache.rglob(f"*{suffix}")}
    assert sizes
    for path, size in sizes.items():
        path.write_bytes(path.read_bytes()[: int(size * share_left)])
    again = cli("prepare", *flags)
    assert again.json == before
    assert "is damaged" in again.err
    assert {path: path.stat().st_size for path in sizes} == sizes
