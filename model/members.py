"""What a config trains: a model, which is one member or a blend of several."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from graphs.support import validated
from graphs.views.encoder import with_changes
from model.blending import mix
from model.family import Family, Variant
from model.metrics import Probabilities, as_probabilities
from model.registry import Plugin, find_family, make_settings, plugins_of
from model.settings import Settings
from model.task import Fit, Rows, Split, Task, Weights

__all__ = ["BLEND", "Member", "Model", "TrainedModel", "encoder_of"]

BLEND = "blend"


class _StoredMember(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    model: str
    weight: float = Field(default=1.0, gt=0)
    params: dict[str, Any] = Field(default_factory=dict)


class _StoredBlend(BaseModel):
    model_config = _StoredMember.model_config

    members: list[_StoredMember] = Field(min_length=1)
    sharpness: float = Field(default=1.0, gt=0)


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


@dataclass(frozen=True)
class Model:
    """Only a blend has a `sharpness`; `model.blending` says what it means. A search lists the heaviest member first."""

    members: Sequence[Member]
    sharpness: float | None = None

    @classmethod
    def parse(cls, name: str, params: Mapping[str, Any]) -> "Model":
        """From a config's `model` and `params`, checked."""
        if name != BLEND:
            return cls([Member.parse(name, params)])
        blend = validated(_StoredBlend, params, BLEND)
        return cls([Member.parse(each.model, each.params, each.weight) for each in blend.members], blend.sharpness)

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
        return {"members": members, "sharpness": self.sharpness}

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
        yield from self.members[0].family.variants(self.members[0].settings)


@dataclass(frozen=True)
class TrainedModel:
    """A model, with each member's task and what it has learnt from it."""

    model: Model
    tasks: Sequence[Task]
    weights: Sequence[Weights]

    def predict(self, rows: Rows) -> Probabilities:
        """For rows of the corpus. [rows, classes]"""
        multi_label = self.tasks[0].train.multi_label
        answers = []
        for member, task, weights in zip(self.model.members, self.tasks, self.weights, strict=True):
            answer = member.family.predict(task, member.settings, weights, rows)
            answers.append(as_probabilities(answer, len(rows), task.classes, multi_label))
        return self.model.mix(answers, multi_label)


def encoder_of(params: Mapping[str, Any]) -> str:
    """What tables show as a member's encoder. For a text view of the user's own, that is the view's name."""
    own_view = params.get("text_view", True) and params.get("text_vectors", "encoder") != "encoder"
    return str(params["text_vectors"] if own_view else params.get("encoder", "none"))
