"""Train one contender and let it predict: `python contenders.py CONTEST.json ANSWER.json`.

It also runs in the peers' environment, so each function imports what it needs and the file imports nothing of ours.
"""

import csv
import json
import math
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

__all__ = ["Contest"]

_WARM_UP_STEPS, _TIMED_STEPS = 5, 15

Predict = Callable[[list[str]], Iterable[Any]]


@dataclass
class Contest:
    """What a contender is given. It gets no test label.

    Attributes:
        tool: The name of one of this file's functions.
        started: When its process was started. Training is to end `cap` seconds later.
        notes: What it adds to its answer.
    """

    tool: str
    texts: list[str]
    labels: list[str]
    unlabelled: list[str]
    test: list[str]
    cap: float
    started: float
    encoder: str = ""
    prompt: str = ""
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def seconds_left(self) -> float:
        """Until the cap."""
        return self.started + self.cap - time.time()


def logistic_regression(contest: Contest) -> Predict:
    """On unit vectors, whose small spread needs a weaker penalty than scikit-learn's default."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegressionCV

    encoder = SentenceTransformer(contest.encoder)

    def encode(texts: list[str]) -> Any:
        return encoder.encode(texts, prompt=contest.prompt, normalize_embeddings=True)

    model = LogisticRegressionCV(Cs=[1, 10, 100, 1000], max_iter=1000).fit(encode(contest.texts), contest.labels)
    return lambda texts: model.predict(encode(texts))


def setfit(contest: Contest) -> Predict:
    """Where its epoch would pass the cap it gets the steps that fit, so its learning rate still rises and falls."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments
    from transformers import TrainerCallback

    def train(steps: int, *callbacks: Any) -> Any:
        model = SetFitModel.from_pretrained(contest.encoder)
        arguments = TrainingArguments(max_steps=steps, report_to="none", save_strategy="no")
        labelled = Dataset.from_dict({"text": contest.texts, "label": contest.labels})
        Trainer(model=model, args=arguments, train_dataset=labelled, callbacks=list(callbacks)).train()
        return model

    began, ticks, clock = time.time(), [], TrainerCallback()
    clock.on_step_end = lambda *_, **__: ticks.append(time.time())
    train(_WARM_UP_STEPS + _TIMED_STEPS, clock)
    contest.started += time.time() - began  # this trial run is ours, and is not charged to SetFit
    pace = (ticks[-1] - ticks[-1 - _TIMED_STEPS]) / _TIMED_STEPS
    # An epoch has each pair of unlike labels once, and as many pairs of like ones.
    unlike = math.comb(len(contest.labels), 2) - sum(math.comb(size, 2) for size in Counter(contest.labels).values())
    whole, fitting = math.ceil(2 * unlike / TrainingArguments().embedding_batch_size), int(contest.seconds_left / pace)
    if whole > fitting:
        contest.notes |= {"capped": True, "steps": fitting, "default_steps": whole, "seconds_per_step": pace}
    model = train(fitting if whole > fitting else -1)
    return lambda texts: model.predict(texts)


def autointent(contest: Contest) -> Predict:
    """The preset of its quick start."""
    from autointent import Dataset, Pipeline
    from autointent.configs import get_default_embedder_config

    classes = sorted(set(contest.labels))
    pairs = zip(contest.texts, contest.labels, strict=True)
    rows = [{"utterance": text, "label": classes.index(label)} for text, label in pairs]
    pipeline = Pipeline.from_preset("classic-light")
    pipeline.set_config(get_default_embedder_config(model_name=contest.encoder))
    pipeline.set_config(pipeline.hpo_config.model_copy(update={"timeout": contest.seconds_left}))
    pipeline.fit(Dataset.from_dict({"train": rows}))
    contest.notes["capped"] = contest.seconds_left < 0
    return lambda texts: [None if label is None else classes[label] for label in pipeline.predict(texts)]


def fit(contest: Contest) -> Predict:
    """With no flag."""
    from tuner import api, load_classifier

    api.fit(_users_file(contest), save="classifier")
    return load_classifier("classifier").predict


def search(contest: Contest) -> Predict:
    """With no flag and Ctrl-C at the cap, and then `final --save` on its winner."""
    from tuner import api, load_classifier

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(round(contest.seconds_left))
    try:
        api.search(_users_file(contest), name="contest")
    except KeyboardInterrupt:
        contest.notes["capped"] = True
    signal.alarm(0)
    api.export("contest", output="best.yaml")
    api.final("best.yaml", save="classifier")
    return load_classifier("classifier").predict


def _users_file(contest: Contest) -> Path:
    with (path := Path("texts.csv")).open("w", newline="", encoding="utf-8") as file:
        labelled = zip(contest.texts, contest.labels, strict=True)
        csv.writer(file).writerows([("text", "label"), *labelled, *((text, "") for text in contest.unlabelled)])
    return path


def main(asked: Path, answer: Path) -> None:
    """Write the predictions, the seconds until there was a classifier, and those of predicting."""
    contest = Contest(**json.loads(asked.read_text()))
    tools = {tool.__name__: tool for tool in (logistic_regression, setfit, autointent, fit, search)}
    predict = tools[contest.tool](contest)
    seconds = time.time() - contest.started
    predict(contest.texts[:1])  # whatever it loads lazily is no part of its rate
    began = time.perf_counter()
    predicted = list(map(str, predict(contest.test)))
    rate = len(predicted) / (time.perf_counter() - began)
    answer.write_text(
        json.dumps({"predicted": predicted, "seconds": seconds, "texts_per_second": rate} | contest.notes)
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
