"""The commands that made the fixtures, and ways to describe what a release offers. It imports nothing that moves."""

import hashlib
import re

from tests.support import run_module

COMMANDS = ("prepare", "search", "status", "export", "final", "ablate", "predict", "report", "ui", "pull")
BENCHMARKS = ("twitter", "twitter-clean", "mr", "snippets", "ohsumed", "tagmynews")


def settings(**params):
    return [f"--set={name}={value}" for name, value in params.items()]


_SHORT = settings(max_steps=20, learning_rate=0.01)
_PLAIN = [*_SHORT, "--encoder", "none", "--no-english-resources"]
_SMALL = [*_SHORT, *settings(hidden_size=8, feature_size=8, text_view="true"), "--encoder", "none"]

SEARCH = ["search", "--dataset", "news.csv", *_PLAIN, *settings(hidden_size=8), "--seeds", 3, "--local"]
FINAL = ["final", "--config", "best.yaml", "--seeds", 2, "--local"]
ABLATE = ["ablate", "--dataset", "news.csv", "--model", "propagate", *_PLAIN, "--seeds", 2, "--local"]
CLASSIFIERS = {
    "mi-delight": ["--model", "mi-delight", *_SMALL],
    "shine": ["--model", "shine", *_SMALL],
    "single-gnn": ["--model", "shine", *_SMALL, *settings(document_layer="single_gnn")],
    "propagate": ["--model", "propagate", *_SHORT, *settings(word_graph="true", feature_size=8)],
}
# Run in a folder that holds the fixtures, these train nothing.
JSON_COMMANDS = {
    "prepare": ["prepare", "--dataset", "news.csv", *_PLAIN],
    "search": SEARCH,
    "search --dry-run": [*SEARCH, "--dry-run"],
    "status": ["status"],
    "status --name": ["status", "--name", "news"],
    "export": ["export", "--name", "news"],
    "export --top": ["export", "--name", "news", "--top", 2],
    "export --trials": ["export", "--name", "news", "--trials", "trials.csv"],
    "final": FINAL,
    "final --dry-run": [*FINAL, "--dry-run"],
    "ablate": ABLATE,
    "ablate --dry-run": [*ABLATE, "--dry-run"],
    "predict": ["predict", "--classifier", "classifiers/shine", "--input", "new.csv", "-o", "labelled.csv"],
    "report": ["report", "--name", "news"],
}


def flags_of(command):
    return sorted(set(re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", run_module(command, "--help").out)))


def rows_digest(*parts):
    return hashlib.sha256(repr([part.tolist() for part in parts]).encode()).hexdigest()[:16]


def split_digest(split):
    return rows_digest(split.train.rows, split.validation.rows, split.second_fold)
