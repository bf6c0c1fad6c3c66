"""Who meets whom on which labels, and how one contender is run and scored."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import psutil
from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.peers import contenders
from benchmarks.results.records import Record
from graphs.support import cache_folder
from graphs.support.process import environment
from graphs.views.encoder import DEFAULT_ENCODER

__all__ = ["CAP_SECONDS", "CONTENDERS", "LABELS_PER_CLASS", "Contender", "run"]

CAP_SECONDS = 240
LABELS_PER_CLASS = {"banking77": 10, "clinc150": 10, "trec": 20, "emotion": 20}
_POLL_SECONDS = 1


@dataclass(frozen=True)
class Contender:
    """A tool of `contenders`. A `peer` runs in the peers' environment; `unlabelled` adds the other training texts."""

    tool: str
    encoder: str = ""
    prompt: str = ""
    peer: bool = False
    unlabelled: bool = False


CONTENDERS = {
    "`fit`": Contender("fit"),
    "`fit`, with unlabelled texts": Contender("fit", unlabelled=True),
    "`search`, with unlabelled texts": Contender("search", unlabelled=True),
    "SetFit": Contender("setfit", DEFAULT_ENCODER, peer=True),
    "AutoIntent": Contender("autointent", DEFAULT_ENCODER, peer=True),
    "MiniLM + logistic regression": Contender("logistic_regression", DEFAULT_ENCODER),
    "E5 + logistic regression": Contender("logistic_regression", "intfloat/e5-small-v2", "query: "),
}


def run(contender: Contender, file: Path, per_class: int, peers_python: Path, cap: float = CAP_SECONDS) -> Record:
    """In a process of its own with empty caches of vectors. Every contender gets the same draw of labels."""
    rows = pd.read_csv(file, dtype=str, keep_default_na=False)
    train, test = (rows[rows["split"] == part] for part in ("train", "test"))
    labelled = train.sample(frac=1, random_state=0).groupby("label").head(per_class)
    unlabelled = train.drop(labelled.index)["text"].tolist() if contender.unlabelled else []
    given = labelled["text"].tolist(), labelled["label"].tolist(), unlabelled, test["text"].tolist()
    with tempfile.TemporaryDirectory() as scratch, environment(_cold(Path(scratch))):
        asked, answer = Path(scratch, "contest.json"), Path(scratch, "answer.json")
        contest = contenders.Contest(contender.tool, *given, cap, time.time(), contender.encoder, contender.prompt)
        asked.write_text(json.dumps(asdict(contest)))
        python = peers_python.absolute() if contender.peer else sys.executable
        peak = _peak_bytes([str(python), contenders.__file__, str(asked), str(answer)], scratch)
        found: Record = json.loads(answer.read_text())
    right = test["label"] == found.pop("predicted")
    return {"right": int(right.sum()), "tested": len(right), "megabytes": peak / 2**20} | found


def _cold(scratch: Path) -> dict[str, str]:
    """Downloads stay, and whatever is computed goes."""
    if (downloads := cache_folder() / "downloads").exists():
        shutil.copytree(downloads, scratch / "shorttune" / "downloads")
    return {"XDG_CACHE_HOME": str(scratch), "TUNER_CACHE": str(scratch / "shorttune"), "HF_HUB_CACHE": HF_HUB_CACHE}


def _peak_bytes(command: list[str], folder: str) -> int:
    """Run it. Its children count too, and pages that they share count once."""
    peak = 0
    with psutil.Popen(command, cwd=folder, stdout=sys.stderr) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(True))))
            time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak
