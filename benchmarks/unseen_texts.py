"""Is a text that the graphs never held labelled as well as one that they did?

    python -m benchmarks.unseen_texts [--dataset tagmynews] [--seeds 3] [--model M] [--kept-out 5000]

Each default config is trained twice per final seed with the same labels: on the whole corpus, and on the
corpus without some test texts. Both are scored on those texts. The control is their difference on the other
test texts, which both corpora hold. Last, a classifier is refitted as by `final --save`, to see how well its
confidences hold. It prints a Markdown table.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import torch

from benchmarks.networks import family_of, network_families, refit, train
from graphs.data.corpus import Corpus
from graphs.data.datasets import load_dataset
from graphs.views.artifacts import Artifacts
from graphs.views.builder import ArtifactBuilder
from model.calibration import fit_temperature
from model.metrics import Labels, Probabilities
from model.nn.network import Network
from model.registry import make_settings
from model.settings import Settings
from model.task import Labelled, Rows, Split
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import Manifest, SavedMember
from tuner.experiment.protocol import Protocol, Splitter

_BINS = 10


def choose_kept_out(corpus: Corpus, finals: Sequence[Split], count: int) -> Rows:
    """Texts that every seed tests on, and of which the corpus has no second copy."""
    copies = Counter(corpus.texts)
    tested = reduce(np.intersect1d, (final.test for final in finals))
    single = [row for row in tested if copies[corpus.texts[row]] == 1]
    return np.sort(np.random.default_rng(0).choice(single, count, replace=False))


def renumbered(split: Split, kept_out: Rows) -> Split:
    """The same labels in the corpus that lacks the rows `kept_out`."""
    train_part, validation = (
        Labelled(part.rows - np.searchsorted(kept_out, part.rows), part.labels)
        for part in (split.train, split.validation)
    )
    return replace(split, train=train_part, validation=validation)


def as_classifier(
    network: Network[Any], artifacts: Artifacts, settings: Settings, classes: dict[str, int], temperature: float = 1
) -> Classifier:
    """What `load_classifier` would return for this network. `classes` has the number of labels of each."""
    keys = {name: view.key for name, view in artifacts.views.items()}
    views = {view.key: view.for_classifier(artifacts.texts) for view in artifacts.views.values()}
    manifest = Manifest(
        model=family_of(settings).name,
        params=settings.model_dump(),
        members=[SavedMember(weights="member-1.safetensors", views=keys, revision=None)],
        classes=classes,
        temperature=temperature,
        texts=artifacts.texts,
    )
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return Classifier(manifest, views, [weights], {})


def accuracy(probabilities: Probabilities, labels: Labels) -> float:
    """In percent."""
    return float(100 * (probabilities.argmax(axis=1) == labels).mean())


def calibration_error(probabilities: Probabilities, labels: Labels) -> float:
    """The mean gap between confidence and accuracy over equally wide bins, in points."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), confidence - right)
    return float(100 * np.abs(gaps).sum() / len(labels))


def measure(settings: Settings, corpus: Corpus, finals: Sequence[Split], kept_out: Rows) -> list[str]:
    """One family's row of the table."""
    texts, labels, classes = [corpus.texts[row] for row in kept_out], corpus.labels[kept_out], len(corpus.classes)
    counts = dict.fromkeys(corpus.classes, 1)
    whole = ArtifactBuilder(corpus.texts).build(settings)
    rest = np.setdiff1d(np.arange(len(corpus.texts)), kept_out)
    reduced = ArtifactBuilder([corpus.texts[row] for row in rest]).build(settings)
    splits = [renumbered(final, kept_out) for final in finals]
    runs = [train(reduced, settings, classes, split) for split in splits]
    inside, outside, control = [], [], []
    for final, run in zip(finals, runs, strict=True):
        transductive = train(whole, settings, classes, final).network
        inside.append(accuracy(transductive.probabilities(kept_out), labels))
        outside.append(accuracy(as_classifier(run.network, reduced, settings, counts).predict_proba(texts), labels))
        others = np.setdiff1d(final.test, kept_out)
        control.append(
            accuracy(run.network.probabilities(np.searchsorted(rest, others)), corpus.labels[others])
            - accuracy(transductive.probabilities(others), corpus.labels[others])
        )
    gaps = np.subtract(outside, inside)

    parts = splits[0].train, splits[0].validation
    drawn = Labelled(np.concatenate([part.rows for part in parts]), np.concatenate([part.labels for part in parts]))
    steps = round(statistics.median(run.fit.steps for run in runs))
    network = refit(reduced, settings, classes, drawn, steps=steps, seed=splits[0].seed)
    temperature = fit_temperature(
        [run.fit.cross_fitted.astype(np.float32) for run in runs], [split.validation.labels for split in splits]
    )
    started = time.process_time()
    saved = as_classifier(network, reduced, settings, counts, temperature).predict_proba(texts)
    speed = len(texts) / (time.process_time() - started)
    return [
        family_of(settings).name,
        f"{np.mean(inside):.1f}",
        f"{np.mean(outside):.1f}",
        f"{gaps.mean():+.1f} ({', '.join(f'{gap:+.1f}' for gap in gaps)})",
        f"{np.mean(control):+.1f}",
        f"{accuracy(saved, labels):.1f}",
        f"{100 * saved.max(axis=1).mean():.1f}",
        f"{calibration_error(saved, labels):.1f}",
        f"{speed:,.0f}",
    ]


def main() -> None:
    """Print a row for each family."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", default="tagmynews")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--model", action="append", choices=network_families())
    parser.add_argument("--kept-out", type=int, default=5000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    corpus = load_dataset(args.dataset)
    finals = Splitter(corpus, Protocol()).final_splits(args.seeds)
    kept_out = choose_kept_out(corpus, finals, args.kept_out)
    header = ["Family", "In the graphs", "Kept out", "Difference (by seed)", "Control"]
    header += ["Refit's accuracy", "Mean confidence", "Calibration error", "Texts per CPU second"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for family in args.model or network_families():
        row = measure(make_settings(family, {}), corpus, finals, kept_out)
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
