"""Score a search's blend, its members and the baselines on development labels that the search never saw.

    python -m benchmarks.blends tagmynews mr
    python -m benchmarks.blends banking77-train.csv --labels-per-class 5

It runs the default search without class names, which resumes, and keeps each row in runs/blends.
No label of the evaluation part is read. Give a file only rows that you may choose on.
"""

import argparse
import json
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import unused_rows
from graphs.support import write_text
from graphs.views.builder import ArtifactBuilder
from model.blending import mix
from model.task import Task
from tuner import api
from tuner.evaluating.baselines import baselines
from tuner.experiment.config import Config
from tuner.experiment.members import BLEND
from tuner.experiment.protocol import Splitter
from tuner.experiment.provenance import training_code

_WORKDIR = Path("runs") / "blends"


def unused_scores(config: Config) -> dict[str, Any]:
    """Accuracy in percent, as means over the search's seeds. The baselines get the heaviest member's encoder."""
    corpus, members = config.dataset.load(), config.members()
    builder, splitter = ArtifactBuilder(corpus.texts), Splitter(corpus, config.protocol)
    splits = [replace(split, test=unused_rows(splitter, split)) for split in splitter.search_splits()]

    def accuracy(by_seed: list[Any]) -> float:
        right = (found == corpus.labels[split.test] for found, split in zip(by_seed, splits, strict=True))
        return round(100 * statistics.fmean(map(np.mean, right)), 1)

    answers: list[list[Any]] = [[] for _ in members]
    for member, own in zip(members, answers, strict=True):
        for split in splits:
            task = Task(builder.build(member.settings), len(corpus.classes), split.train, split.seed)
            fit = member.family.validate(task, member.settings, split.validation, split.second_fold)
            own.append(member.family.predict(task, member.settings, fit.weights, split.test))
    weights, sharpness = [member.weight for member in members], config.params["sharpness"]
    return {
        "texts": len(splits[0].test),
        BLEND: accuracy([mix(seed, weights, sharpness).argmax(axis=1) for seed in zip(*answers, strict=True)]),
        "members": [
            [member.family.name, member.settings.encoder, member.weight, accuracy([p.argmax(axis=1) for p in own])]
            for member, own in zip(members, answers, strict=True)
        ],
        "baselines": {
            baseline.name: accuracy([baseline.predict(features, split) for split in splits])
            for baseline in baselines(corpus.texts, builder, members[0].settings)
            for features in [baseline.features()]
        },
    }


def main() -> None:
    """Print a line of JSON for each dataset."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--labels-per-class", type=int, default=20)
    parser.add_argument("--model", dest="models", action="append", default=[], help="ridge alone takes seconds")
    options = vars(parser.parse_args())
    for dataset in options.pop("datasets"):
        name = "-".join([Path(dataset).stem, str(options["labels_per_class"]), *options["models"]])
        if not (kept := _WORKDIR / f"{name}-{training_code()}.json").exists():
            found = api.search(dataset, name=name, class_names=False, workdir=_WORKDIR, **options)
            scores = unused_scores(Config.read(Path(found["best"][BLEND]["config"])))
            write_text(kept, json.dumps({"format": 1, "search": name, "trials": found["budget"], **scores}))
        print(kept.read_text(), flush=True)


if __name__ == "__main__":
    main()
