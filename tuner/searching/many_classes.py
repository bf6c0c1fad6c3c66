"""The papers' defaults suit a few classes. With dozens, they take hundreds of steps more, each over more texts."""

from dataclasses import replace

from model.registry import find_family
from tuner.selection.candidates import SearchSpace
from tuner.selection.space import FamilySpace

__all__ = ["for_classes"]

_MOST_USUAL = 30  # the papers' datasets have up to 23


def for_classes(space: SearchSpace, classes: int) -> SearchSpace:
    """With each family's `for_many_classes`, if there are many. What the space fixes or rules out stays so."""
    return replace(space, families=list(map(_for_many, space.families))) if classes > _MOST_USUAL else space


def _for_many(space: FamilySpace) -> FamilySpace:
    values = space.inside(find_family(space.family).for_many_classes)
    return replace(space.starting_from(values), starts=[{**start, **values} for start in space.starts])
