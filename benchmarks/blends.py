"""Score a search's blend, its members and the baselines on development labels that the search never saw.

    python -m benchmarks.blends tagmynews mr
    python -m benchmarks.blends banking77-train.csv --labels-per-class 5

It runs the default search without class names, which resumes, and keeps each row in runs/blends. `saved` is the
blend refitted on the whole pool, and `fit` is that command on the same labels.
No label of a benchmark's evaluation part is read. Give a file only rows that you may choose on.
"""

import argparse
import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.fitted import corpus_classes, fit_on
from benchmarks.measuring import unused_rows
from graphs.data.corpus import Corpus
from graphs.support import write_text
from graphs.views.builder import ArtifactBuilder
from model.blending import mix
from model.members import BLEND, Member, encoder_of
from model.metrics import Probabilities
from model.task import Split, Task
from tuner import api
from tuner.evaluating.baselines import baselines, text_only
from tuner.experiment.protocol import Protocol, Splitter
from tuner.experiment.provenance import training_code
from tuner.store.searches import Search

WORKDIR = Path("runs") / "blends"


def scored_splits(corpus: Corpus, protocol: Protocol) -> list[Split]:
    """A search's seeds, with the development texts outside their pool as `test`. All of a file counts as such."""
    splits = (splitter := Splitter(corpus, protocol)).search_splits()
    rows = unused_rows(splitter, splits[0])
    if not corpus.draw:
        texts, pool = corpus.first_copies, splits[0].pool.rows
        rows = np.flatnonzero((texts >= 0) & ~np.isin(texts, texts[pool]))
    return [replace(split, test=rows) for split in splits]


def unused_scores(search: Search) -> dict[str, Any]:
    """Accuracy in percent, as means over the search's seeds. The baselines get the heaviest member's encoder."""
    config = search.config(search.leaders(BLEND)[0])
    corpus, members = config.dataset.load(), config.to_model().members
    builder, splits = ArtifactBuilder(corpus.texts), scored_splits(corpus, config.protocol)
    rows = splits[0].test

    def accuracy(by_seed: Iterable[Any]) -> float:
        return round(100 * statistics.fmean(np.mean(found == corpus.labels[rows]) for found in by_seed), 1)

    def blended(answers: Iterable[Any]) -> Any:
        return mix(list(answers), [member.weight for member in members], config.params["sharpness"]).argmax(axis=1)

    runs = [_run(member, builder, corpus, splits) for member in members]
    fitted = fit_on(corpus, splits[0].pool.rows)[0]
    return {
        "texts": len(rows),
        BLEND: accuracy(by_seed := list(map(blended, zip(*(seeds for seeds, _ in runs), strict=True)))),
        "seeds": [accuracy([found]) for found in by_seed],
        "members": [
            [
                member.family.name,
                encoder_of(dict(member.settings)),
                member.weight,
                accuracy(p.argmax(axis=1) for p in seeds),
            ]
            for member, (seeds, _) in zip(members, runs, strict=True)
        ],
        "baselines": {
            baseline.name: accuracy(baseline.predict(features, split) for split in splits)
            for baseline in baselines(corpus.texts, builder, text_only(config.to_model().configs))
            for features in [baseline.features()]
        },
        "saved": accuracy([blended(refitted for _, refitted in runs)]),
        "fit": accuracy([corpus_classes(fitted, corpus, rows)]),
    }


def _run(
    member: Member, builder: ArtifactBuilder, corpus: Corpus, splits: Sequence[Split]
) -> tuple[list[Probabilities], Probabilities]:
    """Each seed's answers, and those after a refit on the whole pool as in `final --save`."""
    family, settings, rows = member.family, member.settings, splits[0].test
    task = Task(builder.build(settings), len(corpus.classes))
    fits = list(family.validate_many(task, settings, splits))
    task = replace(task, train=splits[0].pool, steps=round(np.median([f.steps for f in fits])))
    answers = [family.predict(task, settings, each, rows) for each in [f.weights for f in fits]]
    return answers, family.predict(task, settings, family.fit(task, settings), rows)


def main() -> None:
    """Print a line of JSON for each dataset."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--labels-per-class", type=int, default=20)
    parser.add_argument("--split-seed", type=int, default=0, help="another pool of labels")
    parser.add_argument("--model", dest="models", action="append", default=[], help="ridge alone takes seconds")
    options = vars(parser.parse_args())
    for dataset in options.pop("datasets"):
        pool = [f"pool{options['split_seed']}"] if options["split_seed"] else []
        name = "-".join([Path(dataset).stem, str(options["labels_per_class"]), *pool, *options["models"]])
        if not (kept := WORKDIR / f"{name}-{training_code()}.json").exists():
            found = api.search(dataset, name=name, class_names=False, workdir=WORKDIR, **options)
            scores = unused_scores(Search(WORKDIR / name))
            write_text(kept, json.dumps({"format": 1, "search": name, "trials": found["budget"], **scores}))
        print(kept.read_text(), flush=True)


if __name__ == "__main__":
    main()
