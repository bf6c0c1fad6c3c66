"""Searches in which one parameter is planted to matter and the rest do nothing. Does the report tell them apart?"""

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.measuring import Row
from benchmarks.surrogate import scripted_plan
from tuner.reporting.effects import find_effects
from tuner.selection.space_files import load_space
from tuner.store.record import Predictions
from tuner.store.searches import Search

__all__ = ["FAMILY", "IDLE", "PLANTED", "SHAPES", "planted_search", "rows", "tally"]

FAMILY, PLANTED, IDLE = "mi-delight", "temperature", "ccl_weight"
# Deviations of a seed's ease and of one score, as MI-DELIGHT has them in seed_scores.csv, and of a config's own luck.
_OF_SEED, _OF_SCORE, _OF_CONFIG = 0.015, 0.025, 0.005

# The points that are lost at a place from 0 to 1 in the planted parameter's range.
Shape = Callable[[float], float]
SHAPES: dict[str, Shape] = {
    "a slope of 10 points": lambda place: 10 * place,
    "a peak of 10 points": lambda place: 10 * (2 * place - 1) ** 2,
    "a slope of 5 points": lambda place: 5 * place,
}


def planted_search(folder: Path, shape: Shape, trials: int, repeat: int) -> Search:
    """A search of the family's whole space, with the real sampler and the real race, on invented scores."""
    (space,) = load_space("default", [FAMILY])
    domain = space.parameters[PLANTED]
    rng = np.random.default_rng(repeat)
    ease = rng.normal(0, _OF_SEED, 10)
    queue = scripted_plan(space, repeat, trials).queue(folder)
    while job := queue.next_job():
        place = math.log(job.params[PLANTED] / domain.low, domain.high / domain.low)
        scores = rng.normal(rng.normal(0.75 - shape(place) / 100, _OF_CONFIG) + ease, _OF_SCORE)
        for seed in job.splits:
            if not queue.report(job, {"seed": seed, "accuracy": float(scores[seed])}, Predictions()):
                break
    return queue.record


def tally(shape: Shape, trials: int, searches: int) -> Counter[str]:
    """In how many searches the two were told `apart`, and in how many any idle parameter raised a false `alarm`."""
    counts: Counter[str] = Counter()
    for repeat in range(searches):
        with tempfile.TemporaryDirectory() as folder:
            search = planted_search(Path(folder), shape, trials, repeat)
            found = {name for name, effect in find_effects(search, FAMILY, search.trials()).items() if effect.found}
        counts["apart"] += PLANTED in found and IDLE not in found
        counts["alarm"] += bool(found - {PLANTED})
    return counts


def rows() -> Iterator[Row]:
    """For the trials that a family gets in a default search, and when it is searched alone."""
    for trials in (10, 30):
        for name, shape in SHAPES.items():
            counts = tally(shape, trials, 20)
            yield Row(
                f"Planted: {name}, {trials} trials",
                f"of 20: {counts['apart']} told apart, {counts['alarm']} false alarms",
            )
