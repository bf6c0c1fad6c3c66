"""Where a search departs from the families' defaults, to spend less time on each seed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from model.registry import find_family
from tuner.selection.candidates import SearchSpace
from tuner.selection.space import FamilySpace

__all__ = ["for_classes", "quickened"]

_MOST_USUAL = 30  # the papers' datasets have up to 23


def quickened(space: SearchSpace) -> SearchSpace:
    """With each family's `quick_values`, if the space asks for them."""
    if not space.strategy.quick:
        return space
    return replace(space, families=[_with(each, find_family(each.family).quick_values) for each in space.families])


def for_classes(space: SearchSpace, classes: int) -> SearchSpace:
    """With each family's `for_many_classes`, if there are many: its defaults then take hundreds of steps more."""
    if classes <= _MOST_USUAL:
        return space
    return replace(space, families=[_with(each, find_family(each.family).for_many_classes) for each in space.families])


def _with(space: FamilySpace, values: Mapping[str, Any]) -> FamilySpace:
    """What the space fixes or rules out stays so."""
    values = space.inside(values)
    return replace(space.starting_from(values), starts=[{**start, **values} for start in space.starts])
