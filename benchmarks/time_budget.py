"""Wall times of whole searches: `python -m benchmarks.time_budget DATA [PART ...] [--release FOLDER]`.

DATA holds trec.csv and banking77.csv, as docs/data.md describes them. Each part's rows are kept in runs/benchmarks,
so an interrupted run goes on where it stopped. Naming a part measures it again. Use a quiet machine.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from joblib import cpu_count

from benchmarks.measuring import Row, command, processor
from graphs.support import say, unknown_name, write_text
from graphs.support.process import environment
from tuner.runtime.session import KEEP_MEMORY
from tuner.store.searches import Search

_KEPT = Path("runs") / "benchmarks"
_TEXTS = 900
_RELEASED_TRIALS = 10  # of each of the papers' families, at the least
_RELEASED_SCREENS = 6
# It times the release's default config and first start on one seed, in one thread, as a trial would run them.
_RELEASED_SEEDS = """
import json, sys, time, torch
from model.registry import find_family, make_settings
from model.task import Task
from tuner.experiment.config import Dataset
from tuner.experiment.protocol import Protocol, Splitter
from graphs.views.builder import ArtifactBuilder
source, protocol, fixed, seed = json.loads(sys.argv[1])
corpus = Dataset(source=source).load()
split = Splitter(corpus, Protocol(**protocol)).search_splits()[seed]
builder, seconds = ArtifactBuilder(corpus.texts), {}
for name in ("ridge", "mi-delight", "shine"):
    family = find_family(name)
    for values in ({}, *family.starts[:1]):
        settings = make_settings(name, dict(values) | ({"encoder": "none"} if fixed and name == "ridge" else fixed))
        task = Task(builder.build(settings), len(corpus.classes), split.train)
        torch.set_num_threads(1)
        family.validate(task, settings.model_copy(update={"max_steps": 1}), split.validation, split.second_fold)
        started = time.perf_counter()  # after the lazy imports
        family.validate(task, settings, split.validation, split.second_fold)
        seconds.setdefault(name, []).append(time.perf_counter() - started)
print(json.dumps(seconds))
"""


@dataclass(frozen=True)
class Setup:
    """A `rehearsal` is tiny and needs no encoder: it checks the parts, and its figures mean nothing."""

    data: Path
    release: Path | None
    rehearsal: bool

    @property
    def fixed(self) -> dict[str, object]:
        """The parameters that every config is given."""
        return {"encoder": "none", "max_steps": 2, "pos_graph": False, "entity_graph": False} if self.rehearsal else {}

    @property
    def flags(self) -> list[object]:
        """Those of every search."""
        fixed = [word for name, value in self.fixed.items() for word in ("--set", f"{name}={str(value).lower()}")]
        return [*fixed, "--seeds", 2, "--trials", 3] if self.rehearsal else []

    def sample(self, name: str, texts: int, folder: Path) -> Path:
        """A file of so many of a set's training rows."""
        with (self.data / name).open(encoding="utf-8", newline="") as file:
            rows = [(row["text"], row["label"]) for row in csv.DictReader(file) if row["split"] == "train"]
        chosen = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))[:texts]]
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *chosen])
        return folder / name

    def tagmynews(self, folder: Path) -> object:
        """The large corpus."""
        return self.sample("trec.csv", _TEXTS, folder) if self.rehearsal else "tagmynews"


def _search(setup: Setup, folder: Path, dataset: object, *flags: object) -> tuple[float, Search]:
    place = ("--workdir", folder / "runs", "--name", "timed", "--local", "--gpus-per-trial", 0)
    seconds = command("search", "--dataset", dataset, *place, *setup.flags, *flags).seconds
    return seconds, Search(folder / "runs" / "timed")


def _winner(search: Search) -> str:
    return f"validation accuracy {search.bests()[0].mean:.1%}" if search.bests() else "NO WINNER"


def budget_rows(corpus: str, minutes: int, setup: Setup, folder: Path) -> Iterator[Row]:
    """From a cold cache. Downloads are no part of it: the encoders and the mirror have to be on the machine."""
    dataset = setup.tagmynews(folder) if corpus == "TagMyNews" else setup.sample("trec.csv", _TEXTS, folder)
    budget = minutes * (10 if setup.rehearsal else 60)
    with environment({"TUNER_CACHE": str(folder / "cache")}):
        seconds, search = _search(setup, folder, dataset, "--time-budget", f"{budget}s")
    ended = [trial.family for trial in search.trials() if trial.state in ("complete", "pruned")]
    counts = ", ".join(f"{family} {ended.count(family)}" for family in search.families)
    measured = f"{seconds:.0f} s ({seconds / budget - 1:+.1%}); {_winner(search)}; trials of {counts}"
    yield Row(f"{corpus}, with a budget of {budget} s", measured)


def _prepared_search(setup: Setup, folder: Path, dataset: object, *flags: object) -> tuple[float, Search]:
    """With views cached. `prepare` cannot know which probes a search keeps, so a search of `ridge` builds theirs."""
    if not setup.rehearsal:
        command("prepare", "--dataset", dataset)
        _search(setup, folder / "screen", dataset, "--model", "ridge", "--trials", 1, *flags)
    return _search(setup, folder, dataset, *flags)


def slot_rows(setup: Setup, folder: Path) -> Iterator[Row]:
    """A screen that runs in the driver counts for one slot, although it uses every core."""
    seconds, search = _prepared_search(setup, folder, setup.tagmynews(folder))
    training = sum(seed["seconds"] for trial in search.trials() for seed in trial.seeds)
    yield Row(f"A default TagMyNews search ({search.budget} trials)", f"{seconds / 60:.1f} min; {_winner(search)}")
    yield Row("Its slots' time spent training, start-up included", f"{training / (cpu_count() * seconds):.1%}")


def banking_rows(labels: int | None, setup: Setup, folder: Path) -> Iterator[Row]:
    """The release's time is estimated from four seeds of each family, with no start-up, idle slot or `propagate`.

    At the least it runs all seeds of its screen, of each default config and of the first start, which beats that, and
    one seed of every other trial. The second estimate gives it as many seeds as today's search ran.
    """
    dataset = setup.sample("banking77.csv", 3000, folder) if setup.rehearsal else setup.data.resolve() / "banking77.csv"
    labels = labels and (1 if setup.rehearsal else labels)
    seconds, search = _prepared_search(setup, folder, dataset, *(("--labels-per-class", labels) if labels else ()))
    what = f"A default Banking77 search with {f'{labels} + {labels} labels a class' if labels else 'all labels'}"
    yield Row(what, f"{seconds / 60:.1f} min; {_winner(search)}")
    for family in search.families:
        seeds = [seed["seconds"] for trial in search.trials(family) for seed in trial.seeds]
        yield Row(f"Its seeds of {family}", f"{len(seeds)}, of {fmean(seeds):.1f} s each")
    if setup.release:
        costs = _released_seeds(setup.release, [str(dataset), {"labels_per_class": labels}, setup.fixed])
        every = search.header.protocol.seeds
        screen = _RELEASED_SCREENS * every * fmean(costs.pop("ridge"))
        yield Row("The release's seeds", ", ".join(f"{family} {fmean(own):.0f} s" for family, own in costs.items()))
        counts = {
            "at the least": dict.fromkeys(costs, 2 * every + _RELEASED_TRIALS - 2),
            "with as many seeds": {name: sum(len(each.seeds) for each in search.trials(name)) for name in costs},
        }
        for how, count in counts.items():
            estimate = (screen + sum(count[family] * fmean(own) for family, own in costs.items())) / cpu_count()
            yield Row(f"The release's search, {how}", f"{estimate / 60:.1f} min; today's is {seconds / estimate:.2f}")


def _released_seeds(release: Path, arguments: list[object]) -> dict[str, list[float]]:
    """Two seeds run at once, as in a search: a core is slower while its neighbour is busy."""

    def timed(seed: int) -> dict[str, list[float]]:
        words = [sys.executable, "-P", "-c", _RELEASED_SEEDS, json.dumps([*arguments, seed])]
        return dict(json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout))

    variables = KEEP_MEMORY | {"PYTHONPATH": str(release.resolve()), "OMP_NUM_THREADS": "1"}
    with environment(variables), ThreadPoolExecutor(2) as threads:
        first, second = threads.map(timed, range(2))
    return {family: first[family] + second[family] for family in first}


_PARTS: dict[str, Callable[[Setup, Path], Iterator[Row]]] = {
    **{f"file-{minutes}m": partial(budget_rows, f"{_TEXTS} TREC texts", minutes) for minutes in (2, 4, 5)},
    **{f"tagmynews-{minutes}m": partial(budget_rows, "TagMyNews", minutes) for minutes in (2, 5)},
    "slots": slot_rows,
    "banking-few": partial(banking_rows, 5),
    "banking-all": partial(banking_rows, None),
}


def main() -> None:
    """Print the table as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(_PARTS))
    parser.add_argument("--release", type=Path, help="a checkout of the release, to estimate its time on Banking77")
    parser.add_argument("--rehearsal", action="store_true")
    given = parser.parse_args()
    for name in set(given.parts) - _PARTS.keys():
        raise SystemExit(unknown_name("part", name, _PARTS))
    setup = Setup(given.data, given.release, given.rehearsal)
    print(f"{processor()}\n\n| What | Measured |\n|---|---|")
    for name in given.parts or _PARTS:
        kept = _KEPT / f"time-budget-{name}{'-rehearsal' * setup.rehearsal}.json"
        if given.parts or not kept.exists():
            say(f"Measuring {name}")
            with tempfile.TemporaryDirectory() as folder:
                rows = [asdict(row) for row in _PARTS[name](setup, Path(folder))]
            write_text(kept, json.dumps({"format": 1, "rows": rows}))
        for row in json.loads(kept.read_text())["rows"]:
            print("| {what} | {measured} |".format_map(row), flush=True)


if __name__ == "__main__":
    main()
