"""One family's search space: ranges, choices, fixed values and conditions."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from graphs.support import InputError
from graphs.views.choice import VIEWS, TextVectors, ViewChoice
from graphs.views.encoder import EncoderView, with_changes
from model.registry import find_family
from model.settings import Settings

__all__ = ["FamilySpace", "Parameter"]

_MOST_COMBINATIONS = 1024


@dataclass(frozen=True)
class Parameter:
    """One parameter's domain: a range, or choices. A single choice is a fixed value.

    Attributes:
        when: The parameter keeps its default unless each of these has one of the listed values.
    """

    choices: list[Any] | None = None
    low: float = 0
    high: float = 0
    log: bool = False
    integer: bool = False
    when: Mapping[str, list[Any]] | None = None

    @property
    def fixed(self) -> bool:
        """Whether there is nothing to search."""
        return self.choices is not None and len(self.choices) == 1

    def __contains__(self, value: Any) -> bool:
        if self.choices is not None:
            return value in self.choices
        return isinstance(value, int | float) and self.low <= value <= self.high


@dataclass(frozen=True)
class FamilySpace:
    """The parameters of one family, in order.

    Attributes:
        left_out: The resources that its configs must do without.
        defaults: Take the place of the family's own: those that a stored search began with, or a screen found.
        starts: What a search tries after the default config.
    """

    family: str
    parameters: Mapping[str, Parameter]
    left_out: Collection[str] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    starts: Sequence[Mapping[str, Any]] = ()

    def fixing(self, values: Mapping[str, Any]) -> "FamilySpace":
        """With these values fixed. They go first, so that any condition can depend on them."""
        fixed = {name: Parameter([value]) for name, value in reversed(list(values.items()))}
        return replace(
            self, parameters=fixed | {name: each for name, each in self.parameters.items() if name not in fixed}
        )

    def inside(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values that the space does not rule out."""
        return {name: value for name, value in values.items() if value in self.parameters.get(name, [value])}

    def starting_from(self, values: Mapping[str, Any]) -> "FamilySpace":
        """With these as defaults, as far as the family takes them. One with its own encoder or text view keeps it."""
        family = find_family(self.family)
        own = {"encoder", "encoder_prompt", "encoder_revision"} if "encoder" in self.parameters else set()
        if "text_vectors" in family.parameters and family.default("text_vectors") != EncoderView.name:
            own.add("text_vectors")
        taken = {}
        for name in (values.keys() & family.parameters) - own:
            with suppress(InputError):
                taken[name] = family.check(name, values[name])
        return replace(self, defaults=with_changes(self.defaults, taken))

    def default_of(self, name: str, parameter: Parameter | None = None) -> Any:
        """What a parameter is unless it is searched."""
        return self.defaults[name] if name in self.defaults else find_family(self.family).default(name)

    def resolve(self, pick: Callable[[str, Parameter], Any]) -> Settings:
        """The config in which `pick` chooses each searched parameter whose condition holds."""
        values = dict(self.defaults)
        for name, parameter in self.parameters.items():
            conditions = (parameter.when or {}).items()
            if all(values.get(other, self.default_of(other)) in allowed for other, allowed in conditions):
                values[name] = parameter.choices[0] if parameter.choices and parameter.fixed else pick(name, parameter)
        settings: Settings = find_family(self.family).configure(values, self.left_out)
        return settings

    def default(self) -> Settings:
        """The family's defaults with this space's fixed values."""
        return self.resolve(self.default_of)

    def view_variants(self) -> list[Settings]:
        """One config for each combination of views' parameters that the search can meet, the default first."""
        groups: list[Any] = [ViewChoice, TextVectors, *(kind.parameters for kind in VIEWS.values())]
        deciding = {name for group in groups for name in group.model_fields} & self.parameters.keys()
        for name in reversed(list(self.parameters)):
            if name in deciding:
                deciding |= (self.parameters[name].when or {}).keys() & self.parameters.keys()
        domains = {name: self._values(name) for name in self.parameters if name in deciding}
        count = math.prod(map(len, domains.values()))
        if count > _MOST_COMBINATIONS:
            raise InputError(f"{self.family}: its views' parameters have {count:,} combinations. Give fewer choices.")
        variants = [self.default()]
        for combination in itertools.product(*domains.values()):
            defaults = {**self.defaults, **dict(zip(domains, combination, strict=True))}
            with suppress(InputError):  # such as every view switched off; the sampler skips it too
                variants.append(replace(self, defaults=defaults).default())
        return list(dict.fromkeys(variants))

    def _values(self, name: str) -> Sequence[Any]:
        parameter = self.parameters[name]
        if not (parameter.choices or parameter.integer):
            raise InputError(f"{self.family}: each value of {name} builds a view, so give choices and not a range.")
        return parameter.choices or range(int(parameter.low), int(parameter.high) + 1)
