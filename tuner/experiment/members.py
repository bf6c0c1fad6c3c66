"""What a config trains. A blend has several members, and any other config is its own only member."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from graphs.support import InputError, validated
from graphs.views.options import with_changes
from model.family import Family, Variant
from model.registry import find_family
from model.settings import Settings

__all__ = ["BLEND", "Member", "configured", "members_of", "variants_of"]

BLEND = "blend"


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    model: str
    weight: float = Field(default=1.0, gt=0)
    params: dict[str, Any] = Field(default_factory=dict)


class _Blend(BaseModel):
    """The `params` of a blend. `model.blending` says what the numbers mean."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    members: list[_Part] = Field(min_length=1)
    sharpness: float = Field(default=1.0, gt=0)


@dataclass(frozen=True)
class Member:
    """A family with its settings."""

    family: Family[Any]
    settings: Settings
    weight: float = 1.0


def members_of(model: str, params: Mapping[str, Any]) -> list[Member]:
    """A config's members, checked. A search lists the heaviest first."""
    parts = validated(_Blend, params, BLEND).members if model == BLEND else [_Part(model=model, params=dict(params))]
    return [Member(family := find_family(part.model), family.configure(part.params), part.weight) for part in parts]


def configured(
    model: str, params: Mapping[str, Any], changes: Mapping[str, Any] | None = None, missing: Collection[str] = ()
) -> dict[str, Any]:
    """All of a config's parameters, with `changes` and without the `missing` resources.

    In a blend a change goes to each member that can take it, and one that none can take is an error.
    """
    changes = changes or {}
    if model != BLEND:
        return dict(find_family(model).configure(with_changes(params, changes), missing).model_dump())
    blend = validated(_Blend, {**params, **{key: changes[key] for key in changes.keys() & _Blend.model_fields}}, BLEND)
    taken: list[dict[str, Any]] = [{} for _ in blend.members]
    for name in changes.keys() - _Blend.model_fields:
        refusals = []
        for part, own in zip(blend.members, taken, strict=True):
            try:
                own[name] = find_family(part.model).check(name, changes[name])
            except InputError as error:
                refusals.append(error)
        if len(refusals) == len(taken):
            raise refusals[0]
    for part, own in zip(blend.members, taken, strict=True):
        part.params = configured(find_family(part.model).name, part.params, own, missing)
    return blend.model_dump()


def variants_of(model: str, params: Mapping[str, Any]) -> Iterator[Variant]:
    """The rows of a config's ablation: one without each of several members, then the first member's own."""
    members = members_of(model, params)
    for place, member in enumerate(members if len(members) > 1 else (), 1):
        others = [part for at, part in enumerate(params["members"], 1) if at != place]
        yield Variant(f"no-member-{place}", f"without member {place} ({member.family.name})", {"members": others})
    yield from members[0].family.variants(members[0].settings)
