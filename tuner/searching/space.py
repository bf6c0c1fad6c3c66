"""Search spaces: validated YAML with ranges, choices, fixed values and conditions."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from graphs.support import InputError, check_format, find_user_file, unknown_name, validated
from graphs.support.yaml_files import read_yaml
from graphs.views.options import GraphOptions, with_changes
from model.registry import all_families, find_family
from model.settings import Settings
from tuner.experiment.strategy import Strategy
from tuner.version import FORMAT

__all__ = ["SHIPPED", "FamilySpace", "Parameter", "load_space", "load_strategy", "space_file", "space_record"]

SHIPPED = Path(__file__).resolve().parents[2] / "search_spaces"
_ALL, _OWN = "all", "default"  # `all: default` gives every family the space that it brings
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

    def starting_from(self, values: Mapping[str, Any]) -> "FamilySpace":
        """With these as defaults, as far as the family has them. One that names its own encoder keeps it."""
        own = "encoder" in self.parameters
        taken = {
            name: value
            for name, value in values.items()
            if name in find_family(self.family).settings.model_fields and not (own and name.startswith("encoder"))
        }
        return replace(self, defaults=with_changes(self.defaults, taken))

    def resolve(self, pick: Callable[[str, Parameter], Any]) -> Settings:
        """The config in which `pick` chooses each searched parameter whose condition holds."""
        values = self._family_defaults()
        for name, parameter in self.parameters.items():
            if all(values[other] in allowed for other, allowed in (parameter.when or {}).items()):
                values[name] = parameter.choices[0] if parameter.choices and parameter.fixed else pick(name, parameter)
        settings: Settings = find_family(self.family).configure(values, self.left_out)
        return settings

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
        return {name: each.default for name, each in find_family(self.family).settings.model_fields.items()} | dict(
            self.defaults
        )


def space_file(name: str) -> Path:
    """The file of a shipped space, or the user's."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if path := shipped.get(name) or find_user_file(name):
        return path
    raise InputError(unknown_name("space", name, shipped) + " Or give the path of a YAML file.")


def load_space(
    name: str, families: Sequence[str] = (), fixed: Mapping[str, Any] | None = None, *, on_gpu: bool = False
) -> list[FamilySpace]:
    """Read a space, keep `families` (default: all that it has), and impose the `fixed` values."""
    for family in families:
        find_family(family)
    path, blocks, _ = _read(name)
    if blocks.get(_ALL) == _OWN:
        del blocks[_ALL]
        wanted = families or [name for name, family in all_families().items() if on_gpu or not family.needs_gpu]
        blocks |= {family: _OWN for family in all_families() if family not in blocks and family in wanted}
    try:
        spaces = [_parse_family(family, block) for family, block in blocks.items()]
        if not spaces:
            raise InputError(f"It has no model. Add a block for one of {', '.join(all_families())}.")
        if absent := [family for family in families if family not in blocks]:
            raise InputError(f"It has no block for {absent[0]}. Add one, or choose among {', '.join(blocks)}.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    spaces = _impose([space for space in spaces if not families or space.family in families], fixed or {})
    for space in spaces:
        space.graph_variants()
    return spaces


def load_strategy(name: str, spaces: Sequence[FamilySpace]) -> Strategy:
    """The strategy of that space's file, for what `load_space` kept of it. It needs a family that screens."""
    path, blocks, strategy = _read(name)
    screening = [space for space in spaces if find_family(space.family).screens]
    if (strategy.encoders or strategy.multilingual) and not screening:
        if _ALL in blocks or any(find_family(family).screens for family in blocks):
            return Strategy()  # --model has left it out
        screener = next(name for name, family in all_families().items() if family.screens)
        raise InputError(f"{path} lists encoders, but no model that screens them. Add `{screener}: default`.")
    return Strategy(blend=strategy.blend) if any("encoder" in space.parameters for space in screening) else strategy


def space_record(spaces: Sequence[FamilySpace]) -> dict[str, dict[str, Any]]:
    """The spaces as JSON values."""
    return {space.family: {name: asdict(each) for name, each in space.parameters.items()} for space in spaces}


def _read(name: str) -> tuple[Path, dict[str, Any], Strategy]:
    blocks = read_yaml(path := space_file(name))
    check_format({"format": blocks.pop("format", FORMAT)}, FORMAT, path)
    said: dict[str, Any] = {key: blocks.pop(key) for key in ("encoders", "multilingual", "blend") if key in blocks}
    return path, blocks, validated(Strategy, said, path)


def _impose(spaces: list[FamilySpace], fixed: Mapping[str, Any]) -> list[FamilySpace]:
    """Fix each value in every family that can take it. One that none can take is an error."""
    for name, value in fixed.items():
        refusals = []
        for index, space in enumerate(spaces):
            try:
                imposed = Parameter([find_family(space.family).check(name, value)])
                others = {other: domain for other, domain in space.parameters.items() if other != name}
                spaces[index] = replace(space, parameters={name: imposed} | others)
            except InputError as error:
                refusals.append(error)
        if len(refusals) == len(spaces):
            raise refusals[0]
    return spaces


def _parse_family(family: str, block: Any) -> FamilySpace:
    own = find_family(family)
    block, starts = (dict(own.space), own.starts) if block == _OWN else (block, ())
    if not isinstance(block, dict | None):
        raise InputError(f"{family} must map parameters to values or ranges, not be {block!r}.")
    parameters = {name: _parse_parameter(family, name, entry) for name, entry in (block or {}).items()}
    names = list(parameters)
    for name, parameter in parameters.items():
        for other, allowed in (parameter.when or {}).items():
            if other in names[names.index(name) :]:
                raise InputError(f"{family}: {name} depends on {other}, so {other} must stand above it.")
            possible = (
                parameters[other].choices
                if other in names
                else [find_family(family).settings.model_fields[other].default]
            )
            if possible is None or not any(value in possible for value in allowed):
                raise InputError(f"{family}: {name} needs {other} in {allowed}, which is not among its choices.")
    return FamilySpace(family, parameters, starts=starts)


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
        other: [find_family(family).check(other, value) for value in (values if isinstance(values, list) else [values])]
        for other, values in entry.get("when", {}).items()
    }
    keys = entry.keys() - {"when"}
    if keys in ({"value"}, {"choices"}):
        choices = entry["choices"] if "choices" in keys else [entry["value"]]
        if not isinstance(choices, list) or not choices:
            raise InputError(f"{where}: 'choices' must be a list with at least one value.")
        return Parameter(list(dict.fromkeys(find_family(family).check(name, value) for value in choices)), when=when)
    if keys - {"log"} != {"low", "high"}:
        raise InputError(f"{where}: give either 'low' and 'high', or 'choices', or 'value'.")
    return replace(_parse_range(family, name, entry), when=when)


def _parse_range(family: str, name: str, entry: Mapping[str, Any]) -> Parameter:
    where = f"{family}: {name}"
    low, high = (find_family(family).check(name, entry[end]) for end in ("low", "high"))
    log = entry.get("log", False)
    if not {type(low), type(high)} <= {int, float} or not isinstance(log, bool):
        raise InputError(f"{where}: a range needs two numbers, and 'log' is true or false. Otherwise use 'choices'.")
    if low >= high:
        raise InputError(f"{where}: low ({low}) must be below high ({high}). To fix it, give one value.")
    if log and low <= 0:
        raise InputError(f"{where}: a log range needs a low above 0, not {low}.")
    return Parameter(low=low, high=high, log=log, integer=isinstance(low, int))
