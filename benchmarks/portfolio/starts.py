"""Choose a network's starts among random configs, so that on any set one of the starts is nearly the best of them."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray

from benchmarks.few_labels.drawing import SETS, read_set
from benchmarks.portfolio.trials import stored_accuracy
from model.members import Member
from model.settings import SmoothingSettings
from tuner.experiment.strategy import Encoder
from tuner.options import Candidates
from tuner.searching.quick_values import for_classes, quickened
from tuner.searching.sampling import sample, start_suggestion
from tuner.selection.candidates import SearchSpace

__all__ = ["STARTS", "Field", "choose", "stored_field"]

STARTS = {"mi-delight": 3, "shine": 2}  # how many each has; for `propagate`, learnt ones did no better than chance
_CONFIGS = 20
_DRAWS = 2
_DIGITS = 2

Config = dict[str, Any]
Accuracies = NDArray[np.float64]  # [sets, configs]


@dataclass(frozen=True)
class Field:
    """Some configs of one family, and the accuracy of each on each set."""

    configs: list[Config]
    accuracies: Accuracies

    def starts(self, count: int) -> list[Config]:
        """In the order in which a search should try them."""
        return [self.configs[place] for place in choose(self.accuracies, count)]

    def left_out(self, count: int) -> NDArray[np.float64]:
        """On each set, the best accuracy among starts that the other sets chose."""
        chosen = [choose(np.delete(self.accuracies, place, axis=0), count) for place in range(len(self.accuracies))]
        return np.array([own[places].max() for own, places in zip(self.accuracies, chosen, strict=True)])

    def by_chance(self, count: int) -> NDArray[np.float64]:
        """On each set, the best accuracy to expect among as many random configs."""
        groups = list(combinations(range(len(self.configs)), count))
        return np.array(self.accuracies[:, groups].max(axis=2).mean(axis=1))


def choose(accuracies: Accuracies, count: int) -> list[int]:
    """One by one, the config that most raises the mean over the sets of the best accuracy so far."""
    chosen: list[int] = []
    best = np.zeros((len(accuracies), 1))
    for _ in range(count):
        means = np.maximum(best, accuracies).mean(axis=0)
        means[chosen] = -np.inf
        chosen.append(int(means.argmax()))
        best = accuracies[:, chosen].max(axis=1, keepdims=True)
    return chosen


def stored_field(family: str, encoder: Encoder, folder: Path, store: Path) -> Field:
    """Each config is trained as a default search on that encoder would train it."""
    space = SearchSpace.load(Candidates(dataset=""))
    space = quickened(space.starting_from(encoder.parameters()))
    configs = _random_configs(space, family)
    space = replace(space, families=[replace(each, starts=configs) for each in space.families if each.family == family])
    accuracies = np.empty((len(SETS), len(configs), _DRAWS))
    for row, name in enumerate(SETS):
        (own,) = for_classes(space, read_set(name, folder).query("label != ''")["label"].nunique()).families
        for column, start in enumerate(own.starts):
            member = Member.parse(family, start_suggestion(own, start).settings.model_dump())
            accuracies[row, column] = [stored_accuracy(member, name, seed, folder, store) for seed in range(_DRAWS)]
    return Field(configs, accuracies.mean(axis=2))


def _random_configs(space: SearchSpace, family: str) -> list[Config]:
    """All have the text view, without which a blend has no use for a network. The screens say how to smooth it."""
    (own,) = (each for each in space.families if each.family == family)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    configs = []
    for _ in range(_CONFIGS):
        pick = partial(sample, study.ask())
        values = {name: _rounded(pick(name, parameter)) for name, parameter in own.parameters.items()}
        values["text_view"] = True
        configs.append({name: value for name, value in values.items() if name not in SmoothingSettings.__annotations__})
    return configs


def _rounded(value: Any) -> Any:
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
