"""Measure `fit`, `suggest`, `audit`, abstaining, several labels and answering, on public sets.

    python -m benchmarks.loop FOLDER [SECTION ...]

FOLDER holds the files that docs/data.md names, with the columns text, label and split. Only `train` rows are read.
No class names are used, except where a command is timed.
"""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.fitted import corpus_classes, fit_on, per_class, text_vectors, with_labels
from benchmarks.measuring import Row, command
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.data.reading.corpora import read_corpus
from graphs.data.writing import write_table
from graphs.resources.pretrained import load_encoder
from model.task import Rows
from tuner import ShortTextClassifier
from tuner.labelling.auditing import doubt_labels
from tuner.labelling.suggesting import choose_texts
from tuner.selection.space_files import load_space, load_strategy

_DRAWS = 3
_BARE = """
import csv, sys, torch
from sentence_transformers import SentenceTransformer
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8"))]
for name, revision, prompt in zip(sys.argv[2::3], sys.argv[3::3], sys.argv[4::3]):
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu.get_capabilities().get("avx512_bf16", False)):
        encoder = SentenceTransformer(name, revision=revision or None, local_files_only=True)
        encoder.encode(texts, prompt=prompt, batch_size=128)
"""


def train_rows(folder: Path, name: str) -> pd.DataFrame:
    """The texts and labels that defaults may be chosen on."""
    frame = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
    return frame[frame["split"] == "train"][["text", "label"]].reset_index(drop=True)


def _corpus(folder: Path, name: str) -> Corpus:
    return replace(read_corpus(train_rows(folder, name)), name=name)


def _accuracy(corpus: Corpus, labelled: Rows) -> tuple[float, list[float]]:
    """That of `fit` on the other rows, and the interval that it gave."""
    (trained, summary), rest = fit_on(corpus, labelled), np.setdiff1d(np.arange(len(corpus.texts)), labelled)
    right = corpus_classes(trained, corpus, rest) == corpus.labels[rest]
    return float(right.mean()), summary["estimate"]["accuracy"]["ci95"]


def speed(folder: Path) -> Iterator[Row]:
    """The whole command, against a process that only loads the encoders and encodes, as quickly as it can."""
    corpus, encoders = _corpus(folder, "banking77"), load_strategy("default", load_space("default")).encoders
    kept = set(per_class(corpus, 10, np.random.default_rng(0)).tolist())
    with tempfile.TemporaryDirectory() as scratch:
        file, cache = Path(scratch, "texts.csv"), {"TUNER_CACHE": f"{scratch}/cache"}
        labels = [corpus.classes[label] if row in kept else "" for row, label in enumerate(corpus.labels)]
        write_table(file, ["text", "label"], zip(corpus.texts, labels, strict=True))
        started = time.perf_counter()
        names = [word for encoder in encoders for word in (encoder.name, encoder.revision, encoder.prompt)]
        subprocess.run([sys.executable, "-c", _BARE, file, *names], check=True)
        bare, flags = time.perf_counter() - started, ("--dataset", file, "--save", f"{scratch}/saved")
        cold = command("fit", *flags, variables=cache).seconds
        for views in Path(scratch).glob("cache/artifacts-*/text-*"):
            views.unlink()
        cached = command("fit", *flags, variables=cache).seconds
    what = f"`fit` on {len(corpus.texts):,} texts and {len(kept)} labels"
    yield Row(f"{what}, cold", f"{cold:.1f} s, {cold / bare:.2f}× the bare encoders")
    yield Row(f"{what}, with cached vectors", f"{cached:.1f} s")


def estimates(folder: Path) -> Iterator[Row]:
    """How often the 95% interval holds the accuracy on the other rows, in 50 draws of random rows."""
    for name, count in (("trec", 120), ("emotion", 80), ("banking77", 385), ("clinc150", 600)):
        corpus, rng = _corpus(folder, name), np.random.default_rng(0)
        found = [_accuracy(corpus, rng.choice(len(corpus.texts), count, replace=False)) for _ in range(50)]
        held = sum(low <= accuracy <= high for accuracy, (low, high) in found)
        yield Row(f"The estimate holds, {name}, {count} labels", f"{held} of 50")


def suggestions(folder: Path) -> Iterator[Row]:
    """Five rounds of 77 from no label, against as many random rows."""
    corpus, found = _corpus(folder, "banking77"), []
    for draw in range(_DRAWS):
        order, labelled = np.random.default_rng(draw).permutation(len(corpus.texts)), np.empty(0, np.int64)
        own = replace(corpus, texts=[corpus.texts[row] for row in order], labels=corpus.labels[order])
        for _ in range(5):
            labelled = np.concatenate(
                [labelled, choose_texts(with_labels(own, labelled), partial(text_vectors, own), 77)]
            )
        found.append([_accuracy(own, rows)[0] for rows in (labelled, np.arange(len(labelled)))])
    suggested, random = np.mean(found, axis=0)
    yield Row("`suggest`, five rounds of 77 on banking77", f"{suggested:.1%}, against {random:.1%} at random")


def audits(folder: Path) -> Iterator[Row]:
    """A tenth of the labels are changed at random."""
    for name, count in (("banking77", 10), ("trec", 40)):
        corpus, shares = _corpus(folder, name), []
        for rng in map(np.random.default_rng, range(10)):
            rows, labels = rng.permutation(per_class(corpus, count, rng)), corpus.labels.copy()
            changed = rows[: len(rows) // 10]
            labels[changed] = (labels[changed] + rng.integers(1, len(corpus.classes), len(changed))) % len(
                corpus.classes
            )
            ranked = doubt_labels(with_labels(replace(corpus, labels=labels), rows), text_vectors(corpus)).rows
            shares.append(np.isin(changed, ranked[: len(rows) // 5]).mean())
        yield Row(f"`audit`: changed labels in the top fifth, {name}, {count} per class", f"{np.mean(shares):.1%}")


def abstaining(folder: Path) -> Iterator[Row]:
    """1,500 texts that fit a class are kept out of the corpus, as are those that fit none."""
    whole = _corpus(folder, "clinc150")
    with (folder / "clinc-out-of-scope.csv").open(encoding="utf-8") as file:
        strangers = [row["text"] for row in csv.DictReader(file)]
    new, kept = np.split(np.random.default_rng(0).permutation(len(whole.texts)), [1500])
    corpus, found = replace(whole, texts=[whole.texts[row] for row in kept], labels=whole.labels[kept]), []
    for rng in map(np.random.default_rng, range(_DRAWS)):
        classifier = fit_on(corpus, per_class(corpus, 10, rng))[0]
        answers = (classifier.predict(texts, abstain=0.05) for texts in (strangers, [whole.texts[row] for row in new]))
        found.append([np.mean([label is None for label in labels]) for labels in answers])
    caught, refused = np.mean(found, axis=0)
    yield Row("`--abstain 0.05`, clinc150, 10 per class", f"catches {caught:.1%}, refuses {refused:.1%} of the rest")


def several_labels(folder: Path) -> Iterator[Row]:
    """The other texts are new to the classifier."""
    frame, scores = train_rows(folder, "nlupp-banking"), []
    marks = MultiLabelBinarizer().fit(frame["label"].str.split("|"))
    for draw in range(_DRAWS):
        train, rest = (shuffled := frame.sample(frac=1, random_state=draw))[:500], shuffled[500:]
        model = ShortTextClassifier(multi_label="|", class_names=False).fit(train["text"], train["label"])
        true, found = marks.transform(rest["label"].str.split("|")), marks.transform(model.predict(rest["text"]))
        scores.append(f1_score(true, found, average="micro"))
    yield Row("Micro-F1, nlupp-banking, 500 labelled texts", f"{np.mean(scores):.1%}")


def answering(folder: Path) -> Iterator[Row]:
    """One text at a time. The corpus grows by unlabelled texts of other sets."""
    corpus = _corpus(folder, "trec")
    others = [_corpus(folder, "clinc150"), _corpus(folder, "banking77"), *map(load_dataset, ("tagmynews", "snippets"))]
    texts, rows = [*corpus.texts, *(text for each in others for text in each.texts)], np.arange(120)
    for size in (1000, 10_000, len(texts)):
        classifier = fit_on(replace(corpus, texts=texts[:size]), rows)[0].prepared()
        encoders = [load_encoder(view.params.pinned_encoder) for view in classifier.views.values()]
        ours, bare = [], []
        for text in corpus.texts[-200:]:
            times = [time.perf_counter()]
            classifier.predict([text])
            times.append(time.perf_counter())
            for encoder in encoders:
                encoder.encode([text])
            ours.append(times[1] - times[0])
            bare.append(time.perf_counter() - times[1])
        own = statistics.median(ours)
        yield Row(
            f"One text, corpus of {size:,}", f"{1000 * own:.1f} ms, {own / statistics.median(bare):.2f}× the bare"
        )


_SECTIONS: dict[str, Callable[[Path], Iterator[Row]]] = {
    each.__name__: each for each in (speed, estimates, suggestions, audits, abstaining, several_labels, answering)
}


def main() -> None:
    """Print the rows of a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(_SECTIONS))
    given = parser.parse_args()
    for name in given.sections or _SECTIONS:
        for row in _SECTIONS[name](given.folder):
            print(f"| {row.what} | {row.measured} |", flush=True)


if __name__ == "__main__":
    main()
