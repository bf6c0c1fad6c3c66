"""SetFit on the labels and texts of a row of `benchmarks.blends`, which must have been run.

    python -m venv runs/setfit && runs/setfit/bin/pip install setfit
    python -m benchmarks.against_setfit runs/setfit/bin/python trec-train-20 --seeds 3

SetFit draws 20 pairs of each kind for a text, as in its paper, and otherwise keeps its defaults. It runs in an
environment of its own.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.blends import WORKDIR, scored_splits
from graphs.views.encoder import DEFAULT_ENCODER
from tuner.store.searches import Search

_SETFIT = """
import json, sys
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
asked = json.load(sys.stdin)
model = SetFitModel.from_pretrained(asked["encoder"])
arguments = TrainingArguments(seed=asked["seed"], num_iterations=20, report_to="none", save_strategy="no")
Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(asked["train"])).train()
print("\\n" + json.dumps(model.predict(asked["texts"]).tolist()))
"""


def main() -> None:
    """Print a line of JSON for each search, with each seed's accuracy in percent."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("searches", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    given = parser.parse_args()
    for name in given.searches:
        header, scores = Search(WORKDIR / name).header, []
        corpus = header.dataset.load()
        for split in scored_splits(corpus, header.protocol)[: given.seeds]:
            train = {"text": [corpus.texts[row] for row in split.train.rows], "label": split.train.labels.tolist()}
            texts = [corpus.texts[row] for row in split.test]
            asked = json.dumps({"encoder": given.encoder, "seed": split.seed, "train": train, "texts": texts})
            with tempfile.TemporaryDirectory() as scratch:
                words = [str(given.python.absolute()), "-c", _SETFIT]
                done = subprocess.run(words, input=asked, text=True, stdout=subprocess.PIPE, cwd=scratch, check=True)
            right = json.loads(done.stdout.splitlines()[-1]) == corpus.labels[split.test]
            scores.append(round(100 * float(np.mean(right)), 1))
        print(json.dumps({"search": name, "encoder": given.encoder, "setfit": scores}), flush=True)


if __name__ == "__main__":
    main()
