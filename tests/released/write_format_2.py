"""Writes format-2/, with the code that introduced that format: python -m tests.released.write_format_2"""

import json
import os
import shutil
from pathlib import Path

from tests.support import made_up_rows, run_module, write_csv

SEARCH = ("--dataset", "news.csv", "--model", "ridge", "--model", "propagate", "--encoder", "none", "--seeds", 2)
FINAL = ("--config", "best.yaml", "--seeds", 2)
ABLATE = (*FINAL, "--sweep", "text_smoothing=1")


def write_sample(name):
    shutil.rmtree(folder := Path(__file__).with_name(name), ignore_errors=True)
    folder.mkdir()
    os.environ["PYTHONPATH"] = str(folder.parents[2])
    os.chdir(folder)
    write_csv(Path("news.csv"), made_up_rows(15))
    write_csv(Path("new.csv"), made_up_rows(4, seed=1))
    answers = {
        "search": run_module("search", *SEARCH, "--trials", 1, "--local", "--json").json,
        "export": run_module("export", "--name", "news", "-o", "best.yaml", "--json").json,
        "final": run_module("final", *FINAL, "--save", "classifier", "--local", "--json").json,
        "ablate": run_module("ablate", *ABLATE, "--local", "--json").json,
    }
    assert run_module("predict", "--classifier", "classifier", "--input", "new.csv", "-o", "labelled.csv").code == 0
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    shutil.rmtree("runs/mlflow-artifacts")
    for derived in ("mlflow*", "driver.log", "sweep.png", "*.lock", ".*"):
        for path in Path("runs").rglob(derived):
            path.unlink()


if __name__ == "__main__":
    write_sample("format-2")
