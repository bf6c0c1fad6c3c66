"""Measure distilled folders where shorttune is not installed, on one thread. Needs git, npm and a package index."""

import argparse
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.measuring import processor
from benchmarks.results import records
from benchmarks.serving.environments import fit_release, install_node, install_python, megabytes, node_labels
from benchmarks.serving.servers import hold_load, serving
from benchmarks.serving.starts import median_start, start_release, start_server
from tuner.classifying.manifest import read_manifest
from tuner.serving.texts import clean_text

_TEXTS = 1000
_RELEASE_ROWS = 400  # a small corpus, which only makes the release's classifier start sooner


def measure(student: Path, python: Path, node: Path, texts: list[str], seconds: float) -> dict[str, Any]:
    """All figures of one folder, in the environment of this Python."""
    start = median_start(partial(start_server, python, student, texts[0]))
    with serving(python, student) as server:
        answers = server.predict(texts)
        load = hold_load(server, texts, answers, seconds)
    in_node = node_labels(node, student, texts)
    same = sum(label == answer["predicted_label"] for label, answer in zip(in_node, answers, strict=True))
    return {
        "name": (read_manifest(student).student or {})["name"],
        "folder_megabytes": megabytes(student),
        "total_megabytes": round(megabytes(student) + megabytes(python.parents[1]), 1),
        "first_answer": start,
        "load": load,
        "node": {"texts": len(texts), "same_labels": same},
    }


def main() -> None:
    """Print the record `serving`, and keep it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="what `distill` wrote")
    parser.add_argument("--dataset", type=Path, required=True, help="a CSV file with `text` and `label` on each row")
    parser.add_argument("--seconds", type=float, default=60, help="of load on each server (60)")
    args = parser.parse_args()
    if others := [str(folder) for folder in args.folders if not read_manifest(folder).student]:
        parser.error(f"`distill` did not write {', '.join(others)}.")
    if len({(folder / "requirements.txt").read_text() for folder in args.folders}) > 1:
        parser.error("The folders have different requirements, so they cannot share an environment.")
    table = pd.read_csv(args.dataset, keep_default_na=False).sample(frac=1, random_state=0)
    texts = [clean_text(text) for text in table["text"][:_TEXTS]]
    rows = list(table[["text", "label"]][:_RELEASE_ROWS].itertuples(index=False))

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        python = install_python(args.folders[0] / "requirements.txt", scratch / "venv")
        install_node(scratch / "node")
        students = []
        for at, folder in enumerate(args.folders):
            copy = shutil.copytree(folder, scratch / f"student-{at}")
            students.append(measure(copy, python, scratch / "node", texts, args.seconds))
        fit_release(rows, scratch / "release")
        record = {
            "processor": processor(),
            "dataset": args.dataset.stem,
            "environment_megabytes": megabytes(scratch / "venv"),
            "release_first_answer": median_start(partial(start_release, scratch / "release", texts[0])),
            "students": students,
        }
    records.write("serving", record)
    print(json.dumps(record, indent=2))


if __name__ == "__main__":
    main()
