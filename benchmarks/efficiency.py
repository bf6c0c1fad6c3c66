"""What pruning and the sampler save, replayed on the surrogate. Training is the only thing left out."""

import statistics
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from ray.tune.search import Repeater
from ray.tune.search.optuna import OptunaSearch
from scipy.stats import wilcoxon

from benchmarks.measuring import Row
from benchmarks.surrogate import SEEDS, Surrogate, scripted_plan, stored_families
from tuner.searching.pruning import MARGIN, Race
from tuner.searching.sampling import sample, suggest
from tuner.searching.search_plan import TRIALS_PER_FAMILY
from tuner.selection.space_files import load_space
from tuner.store.record import Predictions

_REPEATS, _STOCK_RUNS = 21, 600
_OUR_LIMIT = 300  # a longer race takes minutes, and ours seldom needs it

Trials = list[list[float]]
Rule = Callable[[Sequence[float], Trials], bool]


def rows() -> Iterator[Row]:
    """For each family in the stored table: the pruning rules, then the race against stock Ray Tune."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for space in load_space("default", stored_families()):
        surrogate = Surrogate(space)
        yield from _pruning_rows(surrogate)
        yield from _race_rows(surrogate)


def _pruning_rows(surrogate: Surrogate) -> Iterator[Row]:
    """Every rule is applied to the same configs: those of default-sized searches without pruning."""
    searches = [_ours(surrogate, repeat, TRIALS_PER_FAMILY * SEEDS, prune=False) for repeat in range(_REPEATS)]
    rules: dict[str, Rule] = {
        "the race": partial(_raced, 0),
        f"the race with a margin of {MARGIN:g}": partial(_raced, MARGIN),
        "Wilcoxon, p < 0.1": _wilcoxon,
    }
    for name, rule in rules.items():
        pruned = [_replay(trials, rule) for trials in searches]
        saved = statistics.median(TRIALS_PER_FAMILY * SEEDS / sum(map(len, trials)) for trials in pruned)
        lost = 100 * statistics.fmean(_best(whole) - _best(cut) for whole, cut in zip(searches, pruned, strict=True))
        measured = f"{saved:.2f}× fewer seed runs, {lost:.2f} points lost"
        yield Row(f"{surrogate.space.family}: pruning, {name}", measured)


def _race_rows(surrogate: Surrogate) -> Iterator[Row]:
    """Seed runs until a ten-seed score is as good as the one that stock Tune ends with in the same repeat."""
    goals = [_best(_stock(surrogate, repeat)) for repeat in range(_REPEATS)]
    for name, method, limit in (("shorttune", _ours, _OUR_LIMIT), ("random search", _random, _STOCK_RUNS)):
        needed = [_runs_to(goal, method(surrogate, repeat, limit, goal=goal)) for repeat, goal in enumerate(goals)]
        median = statistics.median(needed)
        what = f"{surrogate.space.family}: seed runs that {name} needs to match stock Tune's {_STOCK_RUNS}"
        measured = f"{median:.0f}" if median <= limit else f"over {limit}"
        yield Row(what, measured)


def _ours(surrogate: Surrogate, repeat: int, runs: int, *, goal: float = 2, prune: bool = True) -> Trials:
    plan = scripted_plan(surrogate.space, repeat, runs, prune=prune)
    done: Trials = []
    with tempfile.TemporaryDirectory() as folder:
        queue = plan.queue(Path(folder))
        while sum(map(len, done)) < runs and _best(done) < goal and (job := queue.next_job()):
            done.append([])
            for seed, score in enumerate(surrogate.scores(job.params, repeat)):
                done[-1].append(score)
                if not queue.report(job, {"seed": seed, "accuracy": score}, Predictions()):
                    break
    return done


def _stock(surrogate: Surrogate, repeat: int) -> Trials:
    """`OptunaSearch` in `Repeater(10)`, given the default config first, as ours is."""
    space = surrogate.space

    def define(trial: optuna.Trial) -> dict[str, object]:
        return {"all": space.resolve(partial(sample, trial)).model_dump()}

    searcher = Repeater(OptunaSearch(define, "score", "max", seed=repeat), SEEDS)
    done = [surrogate.scores(space.default().model_dump(), repeat)]
    for number in range(1, _STOCK_RUNS // SEEDS):
        names = [f"{number}-{seed}" for seed in range(SEEDS)]
        configs = [searcher.suggest(name) for name in names]
        done.append(surrogate.scores(configs[0]["all"], repeat))
        for name, score in zip(names, done[-1], strict=True):
            searcher.on_trial_complete(name, {"score": score})
    return done


def _random(surrogate: Surrogate, repeat: int, runs: int, *, goal: float = 2) -> Trials:
    """With no history, the sampler draws at random."""
    done: Trials = []
    while SEEDS * len(done) < runs and _best(done) < goal:
        suggestion = suggest(surrogate.space, [], (), seed=1000 * repeat + len(done))
        assert suggestion is not None
        done.append(surrogate.scores(suggestion.settings.model_dump(), repeat))
    return done


def _replay(trials: Trials, is_losing: Rule) -> Trials:
    done = trials[:1]
    for scores in trials[1:]:
        stops = (count for count in range(1, SEEDS) if is_losing(scores[:count], done))
        done.append(scores[: next(stops, SEEDS)])
    return done


def _raced(margin: float, scores: Sequence[float], earlier: Trials) -> bool:
    return Race([*earlier, scores], SEEDS).is_losing(scores, margin)


def _wilcoxon(scores: Sequence[float], earlier: Trials) -> bool:
    """The test of Optuna's `WilcoxonPruner`, at its default level."""
    leader = max((past for past in earlier if len(past) == SEEDS), key=sum)
    with warnings.catch_warnings(action="ignore"):
        return bool(wilcoxon(np.subtract(scores, leader[: len(scores)]), alternative="less").pvalue < 0.1)


def _best(trials: Trials) -> float:
    return max((statistics.fmean(scores) for scores in trials if len(scores) == SEEDS), default=0.0)


def _runs_to(goal: float, trials: Trials) -> float:
    return sum(map(len, trials)) if _best(trials) >= goal else float("inf")
