"""What near copies do to `fit`: python benchmarks/near_copies.py FOLDER RESULTS.jsonl

FOLDER holds the public sets of docs/datasets.md, of which only `train` rows are read. Each result is appended as it
comes, so the same command resumes. It needs only the estimator, and so also runs against an earlier release.
"""

import argparse
import json
import random
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from tuner import ShortTextClassifier

_LABELS_PER_CLASS = {"trec": 20, "emotion": 20, "banking77": 8, "clinc150": 8, "sentiment-spanish": 20}
_MOST_CLASSES = 15
_TEST_TEXTS = 400
_COPIES = 2
_GREETINGS = ("Hi, ", "Hello team, ", "Good morning. ", "Quick question: ", "Fwd: ")
_ENDINGS = ("", " Thank you!", " Sent from my phone", " Kind regards")


def _with_typo(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text) - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def _without_a_word(text: str, rng: random.Random) -> str:
    words = text.split()
    if len(words) > 3:
        words.pop(rng.randrange(len(words)))
    return " ".join(words)


_KINDS: dict[str, Callable[[str, random.Random], str]] = {
    "ticket": lambda text, rng: f"[{rng.getrandbits(32):08x}] {text} (ticket {rng.randrange(10**5)})",
    "greeting": lambda text, rng: rng.choice(_GREETINGS) + text + rng.choice(_ENDINGS),
    "typo": _with_typo,
    "lost word": _without_a_word,
}


def measure(table: pd.DataFrame, per_class: int, kind: str, draw: int) -> dict[str, Any]:
    """The estimate of `fit` on one draw with copies of this kind, and its accuracy on other texts."""
    table = table[table["split"] == "train"].drop_duplicates("text")
    table = table[table["label"].isin(table["label"].unique()[:_MOST_CLASSES])]
    test = table.sample(_TEST_TEXTS, random_state=0)
    train = table.drop(test.index).groupby("label").sample(per_class, random_state=draw)
    rows = list(zip(train["text"], train["label"], strict=True))
    rng = random.Random(draw)
    if kind in _KINDS:
        rows += [(_KINDS[kind](text, rng), label) for text, label in rows for _ in range(_COPIES)]
    rng.shuffle(rows)
    classifier = ShortTextClassifier().fit(*zip(*rows, strict=True))
    return {**classifier.estimate_["accuracy"], "accuracy": classifier.score(test["text"], test["label"])}


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """For each kind: the estimate, the accuracy, what the copies cost, and how often the interval holds."""
    clean = results[results["kind"] == "none"].set_index(["dataset", "draw"])["accuracy"]
    results = results.join(clean.rename("clean"), on=["dataset", "draw"])
    holds = results["accuracy"].between(results["ci95"].str[0], results["ci95"].str[1])
    results = results.assign(estimate=results["mean"], cost=results["clean"] - results["accuracy"], holds=holds)
    return (100 * results.groupby("kind")[["estimate", "accuracy", "cost", "holds"]].mean()).round(1)


def main() -> None:
    """Measure what RESULTS lacks, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    args = parser.parse_args()
    args.results.touch()
    stored = map(json.loads, args.results.read_text().splitlines())
    done = {(each["draw"], each["dataset"], each["kind"]) for each in stored}
    for draw, dataset, kind in product(range(args.draws), _LABELS_PER_CLASS, ["none", *_KINDS]):
        if (draw, dataset, kind) not in done:
            table = pd.read_csv(args.folder / f"{dataset}.csv", keep_default_na=False)
            result = measure(table, _LABELS_PER_CLASS[dataset], kind, draw)
            with args.results.open("a") as file:
                print(json.dumps({"draw": draw, "dataset": dataset, "kind": kind, **result}), file=file)
    print(summarise(pd.read_json(args.results, lines=True)).to_string())


if __name__ == "__main__":
    main()
