"""A Hugging Face hub on loopback, and tiny untrained encoders to put on it."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

from tests.support import FILLER, TOPICS

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join([*TOPICS.values(), FILLER]).split()]


def tiny_encoder(folder, seed=0, *, static=False, layers=1, **settings):
    """Pools by the first token, so that it differs from what the libraries make of a bare network."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, StaticEmbedding, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(seed)
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(WORDS)}, model_max_length=32)
    if static:
        modules = [StaticEmbedding(tokenizer, embedding_dim=16)]
    else:
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": layers, "num_attention_heads": 1}
        no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
        bare = folder.with_name(f"{folder.name}-bare")
        BertModel(BertConfig(vocab_size=len(WORDS), initializer_range=0.3, **sizes, **no_dropout)).save_pretrained(bare)
        tokenizer.save_pretrained(bare)
        modules = [Transformer(str(bare)), Pooling(16, "cls")]
    SentenceTransformer(modules=modules, device="cpu", **settings).save(str(folder), create_model_card=False)
    return folder


class MockHub(ThreadingHTTPServer):
    """It notes all `requests`, and refuses the files in `failing`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}
        self.requests = []
        self.failing = set()
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, repo, folder):
        """Make a folder the repository's latest commit, and return that."""
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.commits[repo, "main"] = self.commits[repo, commit] = commit, files
        return commit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        asked = re.fullmatch(r"/api/models/(.+?)(?:/(revision|tree)/([^/]+)/?(.*))?", path)
        asked = asked or re.fullmatch(r"/(.+?)/(resolve)/([^/]+)/(.+)", path)
        repo, kind, revision, file = asked.groups() if asked else (None,) * 4
        if (repo, revision or "main") not in self.server.commits:
            return self._send(404, b"", {"X-Error-Code": "RepoNotFound"})
        commit, files = self.server.commits[repo, revision or "main"]
        tags = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if kind == "tree":
            listing = [{"type": "file", "path": name, "size": len(files[name]), "oid": tags[name]} for name in files]
            return self._send(200, json.dumps(listing).encode(), {})
        if kind != "resolve":
            about = {"id": repo, "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            return self._send(200, json.dumps(about).encode(), {})
        if file in self.server.failing:
            return self._send(403, b"", {})
        if file not in files:
            return self._send(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        return self._send(200, files[file], {"X-Repo-Commit": commit, "ETag": f'"{tags[file]}"'})

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
