"""Train one contender and let it predict: `python contenders.py CONTEST.json ANSWER.json`.

It also runs in the peers' environment, so each function imports what it needs and the file imports nothing of ours.
Every time is the processor's, which other work on the machine hardly changes.
"""

import csv
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

__all__ = ["Contest"]

_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SINGLE_TEXTS = 50
_PAIRS_PER_TEXT = 20  # SetFit's `num_iterations`, as in its paper
_MOST_STEPS = 500

Predict = Callable[[list[str]], Iterable[Any]]


@dataclass
class Contest:
    """What a contender is given. It gets no test label.

    Attributes:
        tool: The name of one of this file's functions.
        options: That function's own.
        notes: What it adds to its answer.
    """

    tool: str
    texts: list[str]
    labels: list[str]
    unlabelled: list[str]
    test: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)


def logistic_regression(contest: Contest) -> Predict:
    """On unit vectors, whose small spread needs a weaker penalty than scikit-learn's default."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegressionCV

    encoder = SentenceTransformer(_ENCODER)

    def encode(texts: list[str]) -> Any:
        return encoder.encode(texts, normalize_embeddings=True)

    model = LogisticRegressionCV(Cs=[1, 10, 100, 1000], max_iter=1000).fit(encode(contest.texts), contest.labels)
    return lambda texts: model.predict(encode(texts))


def setfit(contest: Contest) -> Predict:
    """Its default epoch holds every pair of texts, which would take days on the sets with many classes."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    epoch = 2 * _PAIRS_PER_TEXT * len(contest.texts) // TrainingArguments().embedding_batch_size
    contest.notes["steps"] = min(epoch, _MOST_STEPS)
    arguments = TrainingArguments(
        num_iterations=_PAIRS_PER_TEXT, max_steps=contest.notes["steps"], report_to="none", save_strategy="no"
    )
    model = SetFitModel.from_pretrained(_ENCODER)
    labelled = Dataset.from_dict({"text": contest.texts, "label": contest.labels})
    Trainer(model=model, args=arguments, train_dataset=labelled).train()
    return lambda texts: model.predict(texts)


def model2vec(contest: Contest) -> Predict:
    """Its own classifier, on static vectors that it has distilled from the encoder once for all sets."""
    from model2vec import StaticModel
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    vectors = Path(contest.options["shared"], "model2vec")
    if not vectors.exists():
        began = time.process_time()
        distill(_ENCODER, device="cpu").save_pretrained(vectors)
        contest.notes["not_charged"] = time.process_time() - began  # users download such vectors
    model = StaticModelForClassification.from_static_model(model=StaticModel.from_pretrained(vectors))
    model.fit(contest.texts, contest.labels, device="cpu")
    pipeline = model.to_pipeline()
    return lambda texts: pipeline.predict(texts, use_multiprocessing=False)


def fit(contest: Contest) -> Predict:
    """With no flag."""
    from tuner import api, load_classifier

    with Path("texts.csv").open("w", newline="", encoding="utf-8") as file:
        labelled = zip(contest.texts, contest.labels, strict=True)
        csv.writer(file).writerows([("text", "label"), *labelled, *((text, "") for text in contest.unlabelled)])
    api.fit("texts.csv", save="classifier")
    return load_classifier("classifier").predict


def distill(contest: Contest) -> Predict:
    """From the classifier and the file that a `fit` has left in the folder `teacher`, which keeps the students."""
    from tuner import api, load_classifier

    teacher = Path(contest.options["teacher"])
    how = {"save": "classifier", "workdir": teacher / "runs", "max_ms": contest.options.get("max_ms")}
    summary = api.distill(teacher / "classifier", teacher / "texts.csv", **how)
    contest.notes |= {key: summary[key] for key in ("students", "chosen")}
    return load_classifier("classifier").predict


def _seconds(predict: Predict, texts: list[str]) -> tuple[list[str], float]:
    began = time.process_time()
    predicted = list(map(str, predict(texts)))
    return predicted, time.process_time() - began


def main(asked: Path, answer: Path) -> None:
    """Write the predictions, the seconds until there was a classifier, and the speed of predicting."""
    contest = Contest(**json.loads(asked.read_text()))
    tools = {tool.__name__: tool for tool in (logistic_regression, setfit, model2vec, fit, distill)}
    predict = tools[contest.tool](contest)
    seconds = time.process_time() - contest.notes.pop("not_charged", 0)
    predict(contest.texts[:1])  # whatever it loads lazily is no part of its rate
    predicted, for_all = _seconds(predict, contest.test)
    for_one = statistics.median(_seconds(predict, [text])[1] for text in contest.test[:_SINGLE_TEXTS])
    measured = {
        "predicted": predicted,
        "seconds": seconds,
        "texts_per_second": len(predicted) / for_all,
        "ms": 1000 * for_one,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    answer.write_text(json.dumps(measured | contest.notes))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
