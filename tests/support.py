"""Small made-up data, and ways to run commands on it."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

EXAMPLE_PLUGIN = Path(__file__).parents[1] / "examples" / "nearest_centroid.py"
EXAMPLE_VIEW = EXAMPLE_PLUGIN.with_name("character_ngrams.py")
TOPICS = {
    "sport": "match goal team coach league player score season stadium referee",
    "money": "bank loan market stock profit price trade tax budget investor",
    "health": "doctor nurse virus clinic patient surgery vaccine diet fever therapy",
}
FILLER = "the new big today report says after over local week plan year"

# Needs no download, and trains a seed in a fraction of a second.
QUICK = {"encoder": "none", "pos_graph": False, "entity_graph": False, "max_steps": 20, "learning_rate": 0.01}
# A Ray worker takes far longer to import torch than to train such seeds, so a second one only costs time.
ONE_WORKER = ("--local", "--max-concurrent", "1")
QUICK_SPACE = """
mi-delight:
  <<: &quick {encoder: none, pos_graph: false, entity_graph: false, max_steps: 20, learning_rate: 0.01}
  augmentation: deletion
  contrast_batch: 32
  hidden_size: [8, 16]
  temperature: {low: 0.1, high: 1.0, log: true}
shine:
  <<: *quick
  hidden_size: [8, 16]
  edge_threshold: {low: 2.0, high: 2.9}
propagate:
  <<: *quick
  text_smoothing: {low: 0, high: 8}
  dropout: {low: 0.0, high: 0.5}
"""


def made_up_rows(per_class=60, seed=0):
    """(text, label) pairs that are learnable but not trivial: a quarter of the topic words are off topic."""
    rng = np.random.default_rng(seed)
    everything = " ".join(TOPICS.values()).split()
    rows = []
    for label, words in TOPICS.items():
        for _ in range(per_class):
            chosen = [rng.choice(everything if rng.random() < 0.25 else words.split()) for _ in range(3)]
            rows.append((" ".join(rng.permutation([*chosen, *rng.choice(FILLER.split(), 3)])), label))
    return [rows[index] for index in rng.permutation(len(rows))]


def rows_by_first_word(count, labelled):
    """Every text has the same words in another order, so that only its start tells the class."""
    rng = np.random.default_rng(0)
    markers = ["match", "bank", "doctor"]
    rows = []
    for row in range(count):
        marker = markers[row % 3]
        rest = rng.permutation([*(each for each in markers if each != marker), *FILLER.split()[4:]])
        start = rng.permutation([marker, *rng.choice(FILLER.split()[:4], 2)])
        rows.append((" ".join([*start, *rest]), marker if row < labelled else ""))
    return rows


def misspelt_rows(per_class):
    """Rows in which no topic word is written the same way twice, so that only its letters tell the class."""
    rng = np.random.default_rng(0)

    def misspelt(word):
        return word if word in FILLER.split() else word + "".join(rng.choice(list("qxzjkvw"), 4))

    return [(" ".join(map(misspelt, text.split())), label) for text, label in made_up_rows(per_class)]


def forget_plugins():
    """As in a new process."""
    from graphs.views.choice import VIEWS
    from model import registry

    for name in registry._plugins:
        VIEWS.pop(name, None)
    registry._families.clear()
    registry._plugins.clear()


def write_csv(path, rows, header=("text", "label")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def run_module(command, *argv, cwd=None, env=None):
    """`python -m tuner.COMMAND` in a process of its own."""
    done = subprocess.run(
        [sys.executable, "-m", f"tuner.{command}", *map(str, argv)], cwd=cwd, env=env, capture_output=True, text=True
    )
    return Result(done.returncode, done.stdout, done.stderr)
