"""Writes format-1/ with the code of the release that introduced that format, commit 45a920b:

git worktree add ../release 45a920b
cp -r tests/released ../release/tests
cd ../release && python -m tests.released.write_format_1
"""

import json
import os
import shutil
from pathlib import Path

from graphs.datasets import load_dataset
from tuner.protocol import Protocol, Splitter

import tuner
from model.settings import FAMILIES
from tests.released import surface
from tests.support import made_up_rows, run_module, write_csv


def run(command, *argv):
    result = run_module(command, *argv)
    assert result.code == 0, result.err
    return result


def write_records():
    rows = made_up_rows(20)
    write_csv(Path("news.csv"), [*rows[:54], *((text, "") for text, _ in rows[54:])])
    write_csv(Path("new.csv"), [*made_up_rows(4, seed=1), ("", ""), ("the striker scored twice", "sport")])
    run(*surface.SEARCH, "--trials", 6)
    run("export", "--name", "news", "--model", "shine", "-o", "best.yaml")
    run(*surface.FINAL)
    run(*surface.ABLATE)
    # What a driver leaves if it is killed after the first seed of its second trial.
    run(*surface.SEARCH, "--name", "half", "--trials", 4, "--max-concurrent", 1)
    lines = Path("runs/half/journal.jsonl").read_text().splitlines(keepends=True)
    cut = [number for number, line in enumerate(lines, 1) if '"seed 0"' in line][1]
    Path("runs/half/journal.jsonl").write_text("".join(lines[:cut]))
    for later in ("shine", "propagate"):
        Path(f"runs/half/configs/{later}.yaml").unlink()


def write_classifiers():
    for name, flags in surface.CLASSIFIERS.items():
        folder = f"classifiers/{name}"
        run("final", "--dataset", "news.csv", *flags, "--seeds", 2, "--local", "--workdir", name, "--save", folder)
        run("predict", "--classifier", folder, "--input", "new.csv", "-o", f"{folder}.csv")
    (logged,) = Path("shine").rglob("MLmodel")
    Path("MLmodel").write_text(logged.read_text().replace(str(Path.cwd()), ""))
    for name in surface.CLASSIFIERS:
        shutil.rmtree(name)


def cuts(name):
    corpus = load_dataset(name)
    splitter = Splitter(corpus, Protocol())
    final = splitter.final_splits(2)[1]
    return {
        "fingerprint": corpus.fingerprint,
        "development": surface.rows_digest(splitter.development_rows()),
        "search": surface.split_digest(splitter.search_splits()[1]),
        "final": surface.split_digest(final.split),
        "test": surface.rows_digest(final.test),
    }


def write_surface():
    described = {
        "names": tuner.__all__,
        "flags": {command: surface.flags_of(command) for command in surface.COMMANDS},
        "defaults": {family: kind().model_dump() for family, kind in FAMILIES.items()},
        "cuts": {name: cuts(name) for name in (*surface.BENCHMARKS, "news.csv")},
    }
    answers = {name: run(*words, "--json").json for name, words in surface.JSON_COMMANDS.items()}
    for path, values in (("surface.json", described), ("answers.json", answers)):
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
        Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path.cwd())
    folder = Path(__file__).resolve().with_name("format-1")
    folder.mkdir()
    os.chdir(folder)
    write_records()
    write_classifiers()
    write_surface()
    shutil.rmtree("runs/mlflow-artifacts")
    for pattern in ("*.log", "*.lock", "mlflow.db", "report.html", "trials.csv", "labelled.csv"):
        for path in folder.rglob(pattern):
            path.unlink()
