"""How long the rest of a search will take. What has been measured in it replaces the usual costs below."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from graphs.views.artifacts import GRAPHS, NAMES, TEXT
from graphs.views.builder import ArtifactBuilder
from graphs.views.long_texts import size
from model.settings import Settings
from model.task import Split
from tuner.searching.affording import LARGER_BYTES_PER_SECOND

if TYPE_CHECKING:
    from tuner.store.trials import Trial

__all__ = ["building_seconds", "screening_seconds", "seconds_per_seed", "training_seconds", "usual_seconds_per_seed"]

# All on one core of a server.
_BYTES_PER_SECOND = 6000  # through a small encoder; a set of graphs takes about as long
_VECTOR_SEED_SECONDS = 0.5  # of a family that takes only whole-text vectors
_OTHER_SEED_SECONDS = 8.0
_SCREEN_SECONDS_PER_LABEL = 0.0006  # in one seed
_USUAL_SHARE_OF_SEEDS = 0.5  # that a trial runs before it is pruned
_WORTH_IN_TRIALS = 2  # of that usual share, beside those of the trials that have ended


def building_seconds(builder: ArtifactBuilder, configs: Sequence[Settings], larger: Sequence[Settings] = ()) -> float:
    """For one core to build what the cache lacks of these configs' views, and of those with `larger` encoders."""
    length = sum(map(size, set(builder.corpus.texts)))

    def passes(among: Sequence[Settings]) -> int:
        """One for each encoder's text views, and one for each set of graphs."""
        lacking = [(config, name) for config in among for name in builder.unbuilt(config)]
        return len({(getattr(config, "encoder", ""), name in GRAPHS) for config, name in lacking})

    return length * (passes(configs) / _BYTES_PER_SECOND + passes(larger) / LARGER_BYTES_PER_SECOND)


def usual_seconds_per_seed(config: Settings) -> float:
    """A guess, for a family that has not run yet."""
    return _VECTOR_SEED_SECONDS if config.views().keys() <= {TEXT, NAMES} else _OTHER_SEED_SECONDS


def seconds_per_seed(trials: Sequence["Trial"]) -> float | None:
    """Their mean, if they have run any."""
    seconds = [seed.get("seconds", 0.0) for trial in trials for seed in trial.seeds]
    return fmean(seconds) if seconds else None


def screening_seconds(trials: Sequence["Trial"], planned: int, splits: Sequence[Split]) -> float:
    """For one slot to end the screens among `trials`, and to run further ones until there are `planned`."""
    screens = [trial for trial in trials if trial.screened and not trial.is_preview]
    ahead = max(0, planned - len(screens)) * len(splits)
    ahead += sum(len(splits) - len(trial.seeds) for trial in screens if trial.state == "running")
    return ahead * (seconds_per_seed(screens) or _SCREEN_SECONDS_PER_LABEL * len(splits[0].train))


def training_seconds(
    trials: Sequence["Trial"], to_start: Mapping[str, int], usual: Mapping[str, float], seeds: int
) -> float:
    """For one slot to end the running `trials` and those `to_start`. `usual` is each family's guess for a seed."""
    raced = [len(trial.seeds) for trial in trials if trial.state in ("complete", "pruned") and not trial.is_default]
    length = fmean(raced + _WORTH_IN_TRIALS * [_USUAL_SHARE_OF_SEEDS * seeds])
    seconds = 0.0
    for family, usual_cost in usual.items():
        own = [trial for trial in trials if trial.family == family]
        ahead = to_start.get(family, 0) * length
        if ahead and not own:
            ahead += seeds - length  # its default config is never pruned
        for trial in own:
            if trial.state == "running":
                ahead += max(1, (seeds if trial.is_default else length) - len(trial.seeds))
        seconds += ahead * (seconds_per_seed(own) or usual_cost)
    return seconds
