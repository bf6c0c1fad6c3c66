"""Banking77 with each text put at random in the subject or in the body."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.awkward.drawing import per_class, read_set
from tuner import api

__all__ = ["measure"]

_FILLERS = ("", "Help", "Question", "Please see my message", "Thanks in advance")


def measure(folder: Path, encoder: str) -> Iterator[str]:
    """Test accuracy with ten labels a class."""
    public = read_set(folder / "banking77.csv")
    parts = per_class(public.train, 10, 0, draw=0), public.test
    cases = {
        "plain": (parts, None),
        "the other column blank": ([_scattered(rows, _FILLERS[:1]) for rows in parts], None),
        "a stock phrase or nothing in the other": ([_scattered(rows, _FILLERS) for rows in parts], None),
        "the body alone": ([_scattered(rows, _FILLERS[:1]) for rows in parts], "body"),
    }
    for name, ((train, test), column) in cases.items():
        with TemporaryDirectory() as scratch:
            train.to_csv(Path(scratch, "train.csv"), index=False)
            test.to_csv(Path(scratch, "test.csv"), index=False)
            saved = Path(scratch, "saved")
            api.fit(Path(scratch, "train.csv"), encoder=encoder, text_column=column, save=saved)
            accuracy = api.evaluate(saved, input=Path(scratch, "test.csv"))["accuracy"]["mean"]
        yield f"{name}: {accuracy:.1%}"


def _scattered(rows: pd.DataFrame, fillers: tuple[str, ...]) -> pd.DataFrame:
    rng = np.random.default_rng(len(rows))
    in_subject = rng.random(len(rows)) < 0.5
    other = rng.choice(fillers, len(rows))
    subject, body = np.where(in_subject, rows["text"], other), np.where(in_subject, other, rows["text"])
    return pd.DataFrame({"subject": subject, "body": body, "label": rows["label"].to_numpy()})
