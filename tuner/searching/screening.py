"""A search's first stages, which screen its representations, and what they pass on to the tuning."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.data.corpus import Corpus
from graphs.views.artifacts import TEXT
from graphs.views.builder import ArtifactBuilder
from model.registry import make_settings
from model.settings import SmoothingSettings
from model.task import Split
from tuner.searching.preview import can_preview
from tuner.searching.resuming import begun_search
from tuner.selection.candidates import SearchSpace, as_members
from tuner.selection.probing import probe
from tuner.selection.space import FamilySpace

if TYPE_CHECKING:
    from tuner.store.searches import Search
    from tuner.store.trials import Trial

__all__ = ["after_screens", "previews_to_run", "screens_to_run"]


def previews_to_run(space: SearchSpace, corpus: Corpus, folder: Path) -> Iterator[list[FamilySpace]]:
    """For each representation: those of its screen that can do with the labelled texts, unless they are done."""
    for values in space.strategy.representations():
        trials = _trials(folder)
        done = [trial.params for trial in trials if trial.screened and trial.state == "complete"]
        possible = [each for each in space.screen(corpus, values) if can_preview(each.default())]
        waiting = [each for each in possible if each.default().model_dump() not in done]
        if waiting and all(trial.screened for trial in trials):
            yield waiting


def screens_to_run(
    space: SearchSpace, corpus: Corpus, builder: ArtifactBuilder, split: Split, metric: str, folder: Path
) -> Iterator[list[FamilySpace]]:
    """For each representation that is not done: its screen, with its encoder's probes that the labelled pool keeps."""
    trials = _trials(folder)
    if any(not trial.screened for trial in trials) and all(each.state == "complete" for each in _screened(folder)):
        return
    for representations in (space.strategy.representations(), space.strategy.larger_representations()):
        screens = [space.screen(corpus, values) for values in representations]
        probes = space.probes(representations)
        rivals = as_members([each for screen in screens for each in screen])
        kept = probe(as_members(probes), rivals, corpus, builder.corpus, split.pool, metric).kept
        waiting = [each for each in probes if as_members([each])[0] in kept]
        for values, screen in zip(representations, screens, strict=True):
            own = [each for each in waiting if each.defaults.get("encoder") == values.get("encoder")]
            waiting = [each for each in waiting if each not in own]
            done = [trial.params for trial in _screened(folder) if trial.state == "complete"]
            if any(each.default().model_dump() not in done for each in (*screen, *own)):
                yield [*screen, *own]


def after_screens(space: SearchSpace, folder: Path) -> SearchSpace:
    """Each family starts from a screened view. A larger encoder would slow every trial, and is in the blend already.

    The screened family starts from its leader, which its trials must beat. The others start from the blend's heaviest
    member: on a few labels the leader is often just lucky, whereas the weights also draw on other datasets.
    """
    search = begun_search(folder)
    too_slow = space.strategy.only_screened()
    screened = [trial for trial in _screened(folder) if trial.params.get("encoder") not in too_slow]
    by_score = search.ranked(screened) if search else []
    weights = _weights_of_screens(search) if search else {}
    by_weight = sorted(by_score, key=lambda trial: -weights.get(trial.name, 0))
    families = []
    for family in space.families:
        is_screened = any(trial.family == family.family for trial in screened)
        leaders = by_score if is_screened else by_weight
        views = [space.strategy.representations()[0], *map(_text_view_of, reversed(leaders))]
        families.append(reduce(FamilySpace.starting_from, views, family))  # the first leader has the last word
    return replace(space, families=families)


def _weights_of_screens(search: "Search") -> dict[str, float]:
    """By trial, in the last blend before any tuning, so that a resumed search starts from the same view."""
    screened = {trial.name for trial in search.trials() if trial.screened}
    for blend in reversed(search.blends()):
        if screened.issuperset(blend.frozen.user_attrs["candidates"]):
            return {name: member["weight"] for name, member in blend.members.items()}
    return {}


def _trials(folder: Path) -> list["Trial"]:
    search = begun_search(folder)
    return search.trials() if search else []


def _screened(folder: Path) -> list["Trial"]:
    return [trial for trial in _trials(folder) if trial.screened and not trial.is_preview]


def _text_view_of(trial: "Trial") -> dict[str, Any]:
    """What a screen passes on to the other families: its text view, and how far it smoothed that."""
    view = make_settings(trial.family, trial.params).views().get(TEXT)
    names = {"text_vectors", *SmoothingSettings.__annotations__, *(view.parameters.model_fields if view else ())}
    return {name: trial.params[name] for name in names & trial.params.keys()}
