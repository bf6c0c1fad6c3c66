"""Who meets whom, and how one contender is run and scored."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.peers import contenders
from benchmarks.peers.draws import Draw
from benchmarks.peers.environments import ROOT, peers_python, release_source
from benchmarks.results.records import Record
from graphs.support import cache_folder

__all__ = ["CONTENDERS", "Contender", "run"]

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


@dataclass(frozen=True)
class Contender:
    """A tool of `contenders`, and the code that it runs on.

    Attributes:
        unlabelled: Whether it also gets the draw's unlabelled texts.
        teacher: The contender whose classifier and cache of vectors it starts from.
    """

    title: str
    tool: str
    code: Literal["ours", "release", "peer"] = "ours"
    unlabelled: bool = False
    teacher: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


CONTENDERS = {
    "fit-unlabelled": Contender("`fit`", "fit", unlabelled=True),
    "distill": Contender("`distill`", "distill", teacher="fit-unlabelled"),
    "distill-quickest": Contender(
        "`distill --max-ms 0.3`", "distill", teacher="fit-unlabelled", options={"max_ms": 0.3}
    ),
    "fit": Contender("`fit`, labels only", "fit"),
    "release": Contender("`fit` of the previous release", "fit", "release", unlabelled=True),
    "setfit": Contender("SetFit", "setfit", "peer"),
    "model2vec": Contender("Model2Vec", "model2vec", "peer"),
    "logistic-regression": Contender("MiniLM + logistic regression", "logistic_regression"),
}


def run(name: str, draw: Draw, folder: Path) -> Record:
    """Run it in a process of its own, in `folder`/`name`. Only a student finds any vectors cached."""
    contender = CONTENDERS[name]
    own = (folder / name).absolute()
    shutil.rmtree(own, ignore_errors=True)
    own.mkdir(parents=True)
    contest = contenders.Contest(
        contender.tool,
        draw.labelled["text"].tolist(),
        draw.labelled["label"].tolist(),
        draw.unlabelled["text"].tolist() if contender.unlabelled else [],
        draw.test["text"].tolist(),
        contender.options | {"shared": str(own.parents[1]), "teacher": str(own.parent / (contender.teacher or ""))},
    )
    (own / "contest.json").write_text(json.dumps(asdict(contest)))
    cache = own / "cache"
    if contender.teacher:
        shutil.copytree(own.parent / contender.teacher / "cache", cache)
    elif (cache_folder() / "downloads").exists():
        shutil.copytree(cache_folder() / "downloads", cache / "downloads")
    variables = _ONE_THREAD | {"TUNER_CACHE": str(cache), "HF_HUB_CACHE": HF_HUB_CACHE}
    variables["PYTHONPATH"] = str(release_source() if contender.code == "release" else ROOT)
    python = peers_python() if contender.code == "peer" else sys.executable
    command = [str(python), contenders.__file__, "contest.json", "answer.json"]
    subprocess.run(command, cwd=own, env=os.environ | variables, stdout=sys.stderr, check=True)
    answer: Record = json.loads((own / "answer.json").read_text())
    right = draw.test["label"] == answer.pop("predicted")
    return {"right": int(right.sum()), "tested": len(right)} | answer
