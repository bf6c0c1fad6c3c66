"""What a search's screen found, and where its time went."""

from collections.abc import Sequence

from tuner.reporting.wording import duration, spread
from tuner.store.searches import Search, Trial

__all__ = ["screen_rows", "time_rows"]


def screen_rows(search: Search, trials: Sequence[Trial]) -> list[tuple[object, ...]]:
    """The screening trials, best first."""
    return [
        (
            each.name,
            each.params["encoder"],
            each.params.get("text_smoothing", ""),
            spread(each.mean, each.std, search.metric),
        )
        for each in search.ranked(trial for trial in trials if trial.screened)
    ]


def time_rows(trials: Sequence[Trial]) -> list[tuple[object, ...]]:
    """For the screen and each family: its trials, seed runs, training time, and share of all that time."""
    parts: dict[str, list[Trial]] = {}
    for trial in trials:
        parts.setdefault("the screen" if trial.screened else trial.family, []).append(trial)
    seconds = {part: sum(seed["seconds"] for each in own for seed in each.seeds) for part, own in parts.items()}
    total = sum(seconds.values())
    return [
        (part, len(own), sum(len(each.seeds) for each in own), duration(seconds[part]), f"{seconds[part] / total:.0%}")
        for part, own in parts.items()
        if total
    ]
