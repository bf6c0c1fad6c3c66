"""Search spaces: validated YAML with ranges, choices, fixed values and conditions."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphs.errors import InputError, unknown_name
from graphs.locations import find_user_file
from graphs.options import GraphOptions
from graphs.storage import check_format
from model.settings import FAMILIES, Settings, check_parameter, family_settings, make_settings
from tuner.preparing import leave_out
from tuner.safe_yaml import read_yaml

__all__ = ["SHIPPED", "FamilySpace", "Parameter", "load_space", "space_file"]

SPACE_FORMAT = 1
SHIPPED = Path(__file__).resolve().parents[2] / "search_spaces"
_KEYS = ("low", "high", "log", "choices", "value", "when")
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
    """The parameters of one family, in order, and the resources that its configs must do without."""

    family: str
    parameters: Mapping[str, Parameter]
    left_out: Collection[str] = ()

    def resolve(self, pick: Callable[[str, Parameter], Any]) -> Settings:
        """The config in which `pick` chooses each searched parameter whose condition holds."""
        values = self._family_defaults()
        for name, parameter in self.parameters.items():
            if all(values[other] in allowed for other, allowed in (parameter.when or {}).items()):
                values[name] = parameter.choices[0] if parameter.choices and parameter.fixed else pick(name, parameter)
        return leave_out(make_settings(self.family, values), self.left_out)

    def default(self) -> Settings:
        """The family's defaults with this space's fixed values."""
        defaults = self._family_defaults()
        return self.resolve(lambda name, _: defaults[name])

    def graph_variants(self) -> list[Settings]:
        """One config for each combination of graph options that the search can meet, the default first."""
        deciding = set(GraphOptions.model_fields) & self.parameters.keys()
        for name in reversed(list(self.parameters)):
            if name in deciding:
                deciding |= (self.parameters[name].when or {}).keys() & self.parameters.keys()
        domains: dict[str, Sequence[Any]] = {
            name: parameter.choices or range(int(parameter.low), int(parameter.high) + 1)
            for name, parameter in self.parameters.items()
            if name in deciding
        }
        if (count := math.prod(map(len, domains.values()))) > _MOST_COMBINATIONS:
            raise InputError(f"{self.family}: its graph options have {count:,} combinations. Give fewer choices.")
        variants = [self.default()]
        for combination in itertools.product(*domains.values()):
            values = self._family_defaults() | dict(zip(domains, combination, strict=True))
            try:
                variants.append(self.resolve(lambda name, _: values[name]))  # noqa: B023  It is called at once.
            except InputError:  # such as every view switched off; the sampler skips it too
                continue
        return list(dict.fromkeys(variants))

    def _family_defaults(self) -> dict[str, Any]:
        return {name: field.default for name, field in family_settings(self.family).model_fields.items()}


def space_file(name: str) -> Path:
    """The file of a shipped space, or the user's."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if path := shipped.get(name) or find_user_file(name):
        return path
    raise InputError(unknown_name("space", name, shipped) + " Or give the path of a YAML file.")


def load_space(name: str, families: Sequence[str] = (), fixed: Mapping[str, Any] | None = None) -> list[FamilySpace]:
    """Read a space, keep `families` (default: all that it has), and impose the `fixed` values."""
    for family in families:
        family_settings(family)
    path = space_file(name)
    blocks = read_yaml(path)
    check_format({"format": blocks.pop("format", SPACE_FORMAT)}, SPACE_FORMAT, path)
    try:
        spaces = [_parse_family(family, block) for family, block in blocks.items()]
        if not spaces:
            raise InputError(f"It has no model. Add a block for one of {', '.join(FAMILIES)}.")
        if absent := [family for family in families if family not in blocks]:
            raise InputError(f"It has no block for {absent[0]}. Add one, or choose among {', '.join(blocks)}.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    spaces = _impose([space for space in spaces if not families or space.family in families], fixed or {})
    for space in spaces:
        space.graph_variants()
    return spaces


def _impose(spaces: list[FamilySpace], fixed: Mapping[str, Any]) -> list[FamilySpace]:
    """Fix each value in every family that can take it. One that none can take is an error."""
    for name, value in fixed.items():
        refusals = []
        for index, space in enumerate(spaces):
            try:
                imposed = Parameter([check_parameter(space.family, name, value)])
                others = {other: domain for other, domain in space.parameters.items() if other != name}
                spaces[index] = replace(space, parameters={name: imposed} | others)
            except InputError as error:
                refusals.append(error)
        if len(refusals) == len(spaces):
            raise refusals[0]
    return spaces


def _parse_family(family: str, block: Any) -> FamilySpace:
    family_settings(family)
    if not isinstance(block, dict | None):
        raise InputError(f"{family} must map parameters to values or ranges, not be {block!r}.")
    parameters = {name: _parse_parameter(family, name, entry) for name, entry in (block or {}).items()}
    names = list(parameters)
    for name, parameter in parameters.items():
        for other, allowed in (parameter.when or {}).items():
            if other in names[names.index(name) :]:
                raise InputError(f"{family}: {name} depends on {other}, so {other} must stand above it.")
            possible = (
                parameters[other].choices if other in names else [family_settings(family).model_fields[other].default]
            )
            if possible is None or not any(value in possible for value in allowed):
                raise InputError(f"{family}: {name} needs {other} in {allowed}, which is not among its choices.")
    return FamilySpace(family, parameters)


def _parse_parameter(family: str, name: str, entry: Any) -> Parameter:
    if not isinstance(entry, dict):
        entry = {"choices": entry} if isinstance(entry, list) else {"value": entry}
    where = f"{family}: {name}"
    for key in entry:
        if key not in _KEYS:
            raise InputError(f"{where}: {unknown_name('key', key, _KEYS)}")
    if not isinstance(entry.get("when", {}), dict):
        raise InputError(f"{where}: 'when' must map parameters to values, as in {{text_view: true}}.")
    when = {
        other: [check_parameter(family, other, value) for value in (values if isinstance(values, list) else [values])]
        for other, values in entry.get("when", {}).items()
    }
    keys = entry.keys() - {"when"}
    if keys in ({"value"}, {"choices"}):
        choices = entry["choices"] if "choices" in keys else [entry["value"]]
        if not isinstance(choices, list) or not choices:
            raise InputError(f"{where}: 'choices' must be a list with at least one value.")
        return Parameter(list(dict.fromkeys(check_parameter(family, name, value) for value in choices)), when=when)
    if keys - {"log"} != {"low", "high"}:
        raise InputError(f"{where}: give either 'low' and 'high', or 'choices', or 'value'.")
    return replace(_parse_range(family, name, entry), when=when)


def _parse_range(family: str, name: str, entry: Mapping[str, Any]) -> Parameter:
    where = f"{family}: {name}"
    low, high = (check_parameter(family, name, entry[end]) for end in ("low", "high"))
    log = entry.get("log", False)
    if not {type(low), type(high)} <= {int, float} or not isinstance(log, bool):
        raise InputError(f"{where}: a range needs two numbers, and 'log' is true or false. Otherwise use 'choices'.")
    if low >= high:
        raise InputError(f"{where}: low ({low}) must be below high ({high}). To fix it, give one value.")
    if log and low <= 0:
        raise InputError(f"{where}: a log range needs a low above 0, not {low}.")
    return Parameter(low=low, high=high, log=log, integer=isinstance(low, int))
