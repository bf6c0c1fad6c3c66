"""Writes format-3/, with the code that introduced that format: python -m tests.released.write_format_3"""

from pathlib import Path

from tests.released.write_format_2 import write_sample
from tests.support import made_up_rows, run_module, write_csv

ASKED = ("--input", "new.csv", "--top", 2, "--abstain", 0.2)


def write_sample_with_fits(folder):
    write_sample(folder)
    rows = made_up_rows(15)
    write_csv(
        Path("several.csv"),
        [(f"{a} {b}", f"{one}|{other}") for (a, one), (b, other) in zip(rows, rows[::-1], strict=True)],
    )
    for name, flags in (("fitted", ("news.csv",)), ("several", ("several.csv", "--multi-label", "|"))):
        assert run_module("fit", "--dataset", *flags, "--encoder", "none", "--save", name).code == 0
        assert run_module("predict", "--classifier", name, *ASKED, "-o", f"{name}.jsonl").code == 0


if __name__ == "__main__":
    write_sample_with_fits("format-3")
