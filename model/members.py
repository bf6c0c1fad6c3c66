"""What a config trains: a model, which is one member or a blend of several."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from graphs.support import InputError, validated
from graphs.views.choice import VIEWS
from graphs.views.encoder import EncoderView, with_changes
from model.blending import mix
from model.family import Family, Variant
from model.metrics import Probabilities, as_probabilities
from model.registry import Plugin, find_family, make_settings, plugins_of
from model.settings import Settings
from model.task import Fit, Split, Task

__all__ = ["BLEND", "LEARN_UNLABELLED", "Member", "Model", "encoder_of"]

BLEND = "blend"
LEARN_UNLABELLED = "learn_unlabelled"  # a parameter of a blend


class _StoredMember(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    model: str
    weight: float = Field(default=1.0, gt=0)
    params: dict[str, Any] = Field(default_factory=dict)


class _StoredBlend(BaseModel):
    model_config = _StoredMember.model_config

    members: list[_StoredMember] = Field(min_length=1)
    sharpness: float = Field(default=1.0, gt=0)
    learn_unlabelled: bool = False


@dataclass(frozen=True)
class Member:
    """A family with its settings."""

    family: Family[Any]
    settings: Settings
    weight: float = 1.0

    @classmethod
    def parse(cls, model: str, params: Mapping[str, Any], weight: float = 1.0) -> "Member":
        """The family of this name, with these parameters checked."""
        return cls(find_family(model), make_settings(model, params), weight)

    def held_out(self, task: Task, splits: Sequence[Split]) -> Iterator[Fit]:
        """Train on each split, and predict its validation texts without their own labels."""
        if splits[0].leaves_one_out:
            fits = iter([self.family.fit_all(replace(task, train=splits[0].train), self.settings)])
        else:
            fits = self.family.validate_many(task, self.settings, splits)
        for split, fit in zip(splits, fits, strict=True):
            checked = as_probabilities(fit.cross_fitted, len(split.validation), task.classes, split.train.multi_label)
            yield replace(fit, cross_fitted=checked)

    def left_out(self, task: Task) -> Fit:
        """Train on all of the task's labels, and predict each of their texts without its own."""
        if task.train.weights is not None and not self.family.takes_weights:
            raise InputError(f"The family {self.family.name!r} takes no weights. Leave it out, or sample_weight.")
        split = Split(0, task.train, validation=task.train, second_fold=np.zeros(len(task.train), bool))
        return next(self.held_out(task, [split]))


@dataclass(frozen=True)
class Model:
    """A search lists the heaviest member first.

    Attributes:
        sharpness: Only a blend has one. `model.blending` says what it means.
        learn_unlabelled: Whether a blend goes on to learn from the unlabelled texts, as `model.self_training` does.
    """

    members: Sequence[Member]
    sharpness: float | None = None
    learn_unlabelled: bool = False

    @classmethod
    def parse(cls, name: str, params: Mapping[str, Any]) -> "Model":
        """From a config's `model` and `params`, checked."""
        if name != BLEND:
            return cls([Member.parse(name, params)])
        blend = validated(_StoredBlend, params, BLEND)
        members = [Member.parse(each.model, each.params, each.weight) for each in blend.members]
        return cls(members, blend.sharpness, blend.learn_unlabelled)

    @property
    def name(self) -> str:
        """As a config's `model`."""
        return BLEND if self.sharpness else self.members[0].family.name

    @property
    def params(self) -> dict[str, Any]:
        """As a config's `params`, with every parameter written out."""
        if not self.sharpness:
            return self.members[0].settings.model_dump()
        members = [
            {"model": member.family.name, "weight": member.weight, "params": member.settings.model_dump()}
            for member in self.members
        ]
        params = {"members": members, "sharpness": self.sharpness}
        return params | {LEARN_UNLABELLED: True} if self.learn_unlabelled else params

    @property
    def configs(self) -> list[Settings]:
        """The members' settings."""
        return [member.settings for member in self.members]

    def plugins(self) -> list[Plugin]:
        """The files that define its families and views, where those are not ours."""
        return plugins_of([member.family.name for member in self.members], self.configs)

    def mix(self, probabilities: Sequence[Probabilities], multi_label: bool) -> Probabilities:
        """The model's probabilities, from those of its members."""
        if not self.sharpness:
            return probabilities[0]
        return mix(probabilities, [member.weight for member in self.members], self.sharpness, multi_label)

    def changed(self, changes: Mapping[str, Any] | None = None, missing: Collection[str] = ()) -> "Model":
        """With `changes`, each in every member that can take it, and without the `missing` resources."""
        changes = dict(changes or {})
        of_blend = {name: changes.pop(name) for name in _StoredBlend.model_fields if self.sharpness and name in changes}
        model = Model.parse(BLEND, self.params | of_blend) if of_blend else self
        families = [member.family for member in model.members]
        members = [
            replace(member, settings=member.family.configure(with_changes(member.settings.model_dump(), own), missing))
            for member, own in zip(model.members, Family.share_out(families, changes), strict=True)
        ]
        return replace(model, members=members)

    def with_files(self, locate: Callable[[str], str]) -> "Model":
        """With each of the user's files where `locate` says it is."""
        members = []
        for member in self.members:
            moved = {name: locate(typed) for name, typed in member.settings.files().items()}
            members.append(replace(member, settings=member.settings.model_copy(update=moved)))
        return replace(self, members=members)

    def variants(self) -> Iterator[Variant]:
        """The rows of its ablation: one without each of several members, then the first member's own."""
        for place, member in enumerate(self.members if len(self.members) > 1 else (), 1):
            others = [each for at, each in enumerate(self.params["members"], 1) if at != place]
            yield Variant(f"no-member-{place}", f"without member {place} ({member.family.name})", {"members": others})
        if self.learn_unlabelled:
            yield Variant("no-unlabelled", "without learning from unlabelled texts", {LEARN_UNLABELLED: False})
        yield from self.members[0].family.variants(self.members[0].settings)


def encoder_of(params: Mapping[str, Any]) -> str:
    """What tables show as a member's encoder. For another kind of text view, that is what the view calls itself."""
    kind = params.get("text_vectors", EncoderView.name) if params.get("text_view", True) else EncoderView.name
    return VIEWS[kind].title(params) if kind in VIEWS else str(kind)
