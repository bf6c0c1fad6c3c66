"""Keep each case's figures in a file of its own, RESULTS/CHECKOUT/CASE.json, and make tables of them."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.awkward.cases import Case
from benchmarks.awkward.drawing import PublicSet

__all__ = ["measure_missing", "tables"]


def measure_missing(cases: Iterable[Case], read: Callable[[str], PublicSet], folder: Path) -> None:
    """Measure the cases that `folder` lacks."""
    folder.mkdir(exist_ok=True)
    for place, case in enumerate(cases):
        path = folder / f"{case.part} {case.dataset} {case.setting} {case.draw}.json".replace(" ", "-")
        if path.exists():
            continue
        figures = case.measure(read(case.dataset), case.draw)
        record = {"part": case.part, "set": case.dataset, "setting": case.setting, "place": place, "figures": figures}
        scratch = path.with_suffix(".part")
        scratch.write_text(json.dumps(record), encoding="utf-8")
        scratch.replace(path)


def tables(results: Path) -> str:
    """For each part, the means over draws in percent. A cell has one for each checkout."""
    rows = []
    for path in sorted(results.glob("*/*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        for figure, value in record.pop("figures").items():
            rows.append(record | {"checkout": path.parent.name, "figure": figure, "percent": 100 * value})
    frame = pd.DataFrame(rows).sort_values("place", kind="stable")
    return "\n\n".join(_table(str(part), own) for part, own in frame.groupby("part"))


def _table(part: str, rows: pd.DataFrame) -> str:
    means = rows.pivot_table("percent", ["set", "setting"], ["figure", "checkout"], sort=False)
    means.loc[("Mean", ""), :] = means.mean()
    figures = rows["figure"].unique()
    checkouts = sorted(rows["checkout"].unique())
    lines = [["Set", "Setting", *figures], ["---"] * (2 + len(figures))]
    for names, row in means.iterrows():
        cells = [" / ".join(f"{row[figure, checkout]:.1f}" for checkout in checkouts) for figure in figures]
        lines.append([*names, *cells])
    return "\n".join([f"{part}: {' / '.join(checkouts)}", "", *(f"| {' | '.join(line)} |" for line in lines)])
