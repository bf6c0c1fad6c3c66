"""What each searched parameter does to the score, and whether that can be told from noise.

It is a random-effects meta-regression over a family's trials, with the test of Knapp and Hartung (2003).
Parameters are taken up one by one, the clearest first, and each is judged with those others held equal.
"""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtrit

from tuner.searching.pruning import Race
from tuner.selection.space import Parameter
from tuner.store.searches import Search
from tuner.store.trials import Trial

__all__ = ["Effect", "estimated_scores", "find_effects", "in_order"]

_FALSE_ALARM = 0.05  # the chance of finding any effect in a family that has none
_LEAST_FREEDOM = 3
_FEWEST_FOR_CUBIC = 40  # trials
_GRID = 41
_UNUSED = object()  # a parameter whose condition did not hold, or whose default lies outside the space

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Effect:
    """One parameter's effect. Without enough trials to tell, it has no `values`.

    Attributes:
        scores: Those of the trials that have the parameter, by name, less the effects found of other parameters.
        values: Some across the range that was tried, with the `fitted` score and its 95% `margin` at each.
        most: The upper end of the 95% interval of the largest difference between two values.
        rivals: Parameters that moved with it from trial to trial, so that an effect could be theirs as well as its own.
    """

    scores: Mapping[str, float]
    values: Sequence[Any] = ()
    fitted: Sequence[float] = ()
    margin: Sequence[float] = ()
    most: float = 0
    found: bool = False
    rivals: Sequence[str] = ()


def estimated_scores(search: Search, trials: Sequence[Trial]) -> tuple[dict[str, float], float]:
    """What each complete or pruned one of a family's trials would score on all seeds, and the noise of a seed."""
    ended = [trial for trial in trials if trial.state in ("complete", "pruned") and trial.seeds]
    race = Race([trial.scores for trial in ended], search.header.protocol.seeds)
    return {trial.name: race.estimate(trial.scores) for trial in ended}, race.noise


def find_effects(search: Search, family: str, trials: Sequence[Trial]) -> dict[str, Effect]:
    """The effect of each parameter that varies among a family's trials, in the order of its space."""
    estimates, noise = estimated_scores(search, trials)
    trials = [trial for trial in trials if trial.name in estimates]
    # A screen with another encoder differs in something that is not searched.
    usual = search.ranked(trials)[:1]
    trials = [trial for trial in trials if not trial.screened or all(trial.views == each.views for each in usual)]
    terms = {}
    for name, domain in search.header.space[family].items():
        values = [trial.frozen.params.get(name, _UNUSED) for trial in trials]
        if len(set(values) - {_UNUSED}) > 1:
            terms[name] = _Term(Parameter(**domain), values)
    names = [trial.name for trial in trials]
    scores = np.array([estimates[name] for name in names])
    variances = np.array([noise**2 / len(trial.seeds) for trial in trials])

    def fit(name: str, beside: Collection[str]) -> _Fit:
        return _Fit(terms[name], [terms[other] for other in beside if other != name], scores, variances)

    chosen = _choose(list(terms), fit)
    rivals: dict[str, list[str]] = {name: [] for name in terms}
    for name, other in itertools.product(chosen, [other for other in terms if other not in chosen]):
        rest = [each for each in chosen if each != name]
        if fit(other, rest).p < _FALSE_ALARM < fit(name, [*rest, other]).p:
            rivals[name].append(other)
            rivals[other].append(name)
    effects = {}
    for name in terms:
        effect = fit(name, [other for other in chosen if other not in rivals[name]]).effect(names)
        effects[name] = replace(effect, found=name in chosen and not rivals[name], rivals=rivals[name])
    return effects


def _choose(names: Sequence[str], fit: Callable[[str, Collection[str]], "_Fit"]) -> list[str]:
    """Those that explain the scores, with Bonferroni's allowance for how many there are."""
    chosen: list[str] = []
    while len(chosen) < len(names):
        p, clearest = min((fit(name, chosen).p, name) for name in names if name not in chosen)
        if p > _FALSE_ALARM / len(names):
            break
        chosen.append(clearest)
    for name in list(chosen):  # an early one may only have stood in for a later one
        if fit(name, chosen).p > _FALSE_ALARM / len(names):
            chosen.remove(name)
    return chosen


def in_order(choices: Sequence[Any]) -> list[Any]:
    """Numbers by size, and then the rest by name."""
    numbers = sorted(choice for choice in choices if isinstance(choice, int | float))
    return numbers + sorted((choice for choice in choices if not isinstance(choice, int | float)), key=str)


class _Term:
    """A parameter as columns of a regression: a level for each choice, or a polynomial over a range."""

    def __init__(self, domain: Parameter, values: Sequence[Any]) -> None:
        self._domain = domain
        self.used = np.array([value is not _UNUSED for value in values])
        tried = [value for value in values if value is not _UNUSED]
        self.grid = in_order(list(set(tried)))
        self._degree = min(len(self.grid) - 1, 3 if len(tried) >= _FEWEST_FOR_CUBIC else 2)
        if domain.choices is None:
            low, high = self.grid[0], self.grid[-1]
            self.grid = (np.geomspace(low, high, _GRID) if domain.log else np.linspace(low, high, _GRID)).tolist()
        features = self._features(tried)
        self.on_grid = self._features(self.grid) - features.mean(axis=0)
        self.columns = np.zeros((len(values), features.shape[1]))
        self.columns[self.used] = features - features.mean(axis=0)

    def _features(self, values: Sequence[Any]) -> Array:
        if self._domain.choices is not None:
            return np.array([[value == choice for choice in self.grid[1:]] for value in values], float)
        places = np.array([self.grid[0], self.grid[-1], *values], float)
        low, high, *rest = np.log(places) if self._domain.log else places
        return np.vander(2 * (np.array(rest) - low) / (high - low) - 1, self._degree + 1)[:, :-1]


class _Fit:
    """The scores on one term, beside `others`. `p` is 1 if the trials cannot tell it from those."""

    def __init__(self, term: _Term, others: Sequence[_Term], scores: Array, variances: Array) -> None:
        self._term = term
        self._scores = scores
        # That a parameter is used at all is the effect of its condition, not its own.
        rest = np.column_stack([term.used, ~term.used, *(other.columns for other in others)])
        design = np.column_stack([term.columns, rest])
        width = term.columns.shape[1]
        rank = np.linalg.matrix_rank(design)
        self._freedom = len(scores) - rank
        self._can_tell = self._freedom >= _LEAST_FREEDOM and rank == width + np.linalg.matrix_rank(rest)
        self.p = 1.0
        if not self._can_tell:
            return
        # Configs differ in more than the fit explains. That adds to each trial's noise, and evens out the weights.
        residuals = scores - design @ np.linalg.lstsq(design, scores)[0]
        between = max(0, residuals @ residuals / self._freedom - variances.mean())
        roots = (variances + between) ** -0.5
        inverse = np.linalg.pinv(design * roots[:, None], 1e-10)
        coefficients = inverse @ (scores * roots)
        self._residuals = scores - design @ coefficients
        covariance = max(1, np.sum((self._residuals * roots) ** 2) / self._freedom) * inverse @ inverse.T
        own = coefficients[:width]
        self.p = fdtrc(width, self._freedom, own @ np.linalg.solve(covariance[:width, :width], own) / width)
        self._coefficients = coefficients
        self._covariance = covariance
        self._typical = rest[term.used].mean(axis=0)

    def effect(self, names: Sequence[str]) -> Effect:
        """With the other terms at their means."""
        term = self._term
        used = [name for name, is_used in zip(names, term.used, strict=True) if is_used]
        if not self._can_tell:
            return Effect(dict(zip(used, self._scores[term.used].tolist(), strict=True)))
        scores = self._residuals + self._at(term.columns) @ self._coefficients
        grid = self._at(term.on_grid)
        pairs = (grid[:, None] - grid).reshape(-1, grid.shape[1])
        return Effect(
            dict(zip(used, scores[term.used].tolist(), strict=True)),
            term.grid,
            (grid @ self._coefficients).tolist(),
            self._margin(grid).tolist(),
            float(np.max(pairs @ self._coefficients + self._margin(pairs))),
        )

    def _at(self, columns: Array) -> Array:
        return np.column_stack([columns, np.tile(self._typical, (len(columns), 1))])

    def _margin(self, rows: Array) -> Array:
        variances = np.einsum("ij,jk,ik->i", rows, self._covariance, rows)
        return np.asarray(stdtrit(self._freedom, 0.975) * np.sqrt(variances.clip(0)))
