"""Read a search space from its YAML file, and check it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphs.support import InputError, check_format, find_user_file, unknown_name, validated
from graphs.support.yaml_files import read_yaml
from graphs.views.choice import plugin_vector_views
from model.family import Family
from model.registry import all_families, find_family
from tuner.experiment.strategy import Strategy
from tuner.selection.space import FamilySpace, Parameter
from tuner.version import FORMAT

__all__ = ["SHIPPED", "load_space", "load_strategy", "space_file"]

SHIPPED = Path(__file__).resolve().parents[2] / "search_spaces"
_ALL, _OWN = "all", "default"  # `all: default` gives every family the space that it brings
_STRATEGY_KEYS = ("encoders", "multilingual", "larger", "probe", "quick", "blend", "learn_unlabelled")
_KEYS = ("low", "high", "log", "choices", "value", "when")


def space_file(name: str) -> Path:
    """The file of a shipped space, or the user's."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if path := shipped.get(name) or find_user_file(name):
        return path
    raise InputError(unknown_name("space", name, shipped) + " Or give the path of a YAML file.")


def load_space(
    name: str,
    named: Sequence[str] = (),
    fixed: Mapping[str, Any] | None = None,
    usable: Collection[str] | None = None,
    only_usable: bool = False,
) -> list[FamilySpace]:
    """Read a space, keep the `named` families (default: all that it has), and impose the `fixed` values.

    `all: default` stands for the `usable` families. With `only_usable`, the blocks of others are left out too.
    """
    for family in named:
        find_family(family)
    path, blocks, _ = _read(name)
    wanted = named or (
        [name for name, each in all_families().items() if not (each.needs_gpu or each.loads_encoder)]
        if usable is None
        else usable
    )
    if blocks.get(_ALL) == _OWN:
        del blocks[_ALL]
        blocks |= {family: _OWN for family in all_families() if family not in blocks and family in wanted}
    try:
        spaces = [_parse_family(find_family(family), block) for family, block in blocks.items()]
        if absent := [family for family in named if family not in blocks]:
            raise InputError(f"It has no block for {absent[0]}. Add one, or choose among {', '.join(blocks)}.")
        spaces = [space for space in spaces if space.family in wanted or not (named or only_usable)]
        if not spaces:
            raise InputError(f"It has no model for this. Add a block for one of {', '.join(wanted)}.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    shares = Family.share_out([find_family(space.family) for space in spaces], fixed or {})
    spaces = [space.fixing(values) for space, values in zip(spaces, shares, strict=True)]
    for space in spaces:
        space.view_variants()
    return spaces


def load_strategy(name: str, spaces: Sequence[FamilySpace]) -> Strategy:
    """The strategy of that space's file, for what `load_space` kept of it. It needs a family that screens."""
    path, blocks, strategy = _read(name)
    screening = [space for space in spaces if find_family(space.family).screens]
    if (strategy.encoders or strategy.multilingual) and not screening:
        if _ALL in blocks or any(find_family(family).screens for family in blocks):
            # --model has left it out. The families keep their own encoders, unless the texts are not English.
            has_encoder = any("encoder" in space.parameters for space in spaces)
            return Strategy(multilingual=[] if has_encoder else strategy.multilingual[:1])
        screener = next(name for name, family in all_families().items() if family.screens)
        raise InputError(f"{path} lists encoders, but no model that screens them. Add `{screener}: default`.")
    if any("encoder" in space.parameters for space in screening):
        strategy = strategy.model_copy(update={"encoders": [], "multilingual": [], "larger": []})
    return strategy.model_copy(update={"views": plugin_vector_views() if screening else []})


def _read(name: str) -> tuple[Path, dict[str, Any], Strategy]:
    path = space_file(name)
    blocks = read_yaml(path)
    check_format({"format": blocks.pop("format", FORMAT)}, FORMAT, path)
    said: dict[str, Any] = {key: blocks.pop(key) for key in _STRATEGY_KEYS if key in blocks}
    return path, blocks, validated(Strategy, said, path)


def _parse_family(family: Family[Any], block: Any) -> FamilySpace:
    if block == _OWN:
        return replace(_parse_family(family, dict(family.space)), starts=family.starts)
    if not isinstance(block, dict | None):
        raise InputError(f"{family.name} must map parameters to values or ranges, not be {block!r}.")
    entries = dict(block or {})
    starts = entries.pop("starts", [])
    parameters = {name: _parse_parameter(family, name, entry) for name, entry in entries.items()}
    names = list(parameters)
    for name, parameter in parameters.items():
        for other, allowed in (parameter.when or {}).items():
            if other in names[names.index(name) :]:
                raise InputError(f"{family.name}: {name} depends on {other}, so {other} must stand above it.")
            possible = parameters[other].choices if other in names else [family.default(other)]
            if possible is None or not any(value in possible for value in allowed):
                raise InputError(f"{family.name}: {name} needs {other} in {allowed}, which is not among its choices.")
    # A block may be shared by several families, of which only some take a view.
    used = {name: parameter for name, parameter in parameters.items() if not family.ignores(name)}
    return FamilySpace(family.name, used, starts=_parse_starts(family, starts, parameters))


def _parse_starts(family: Family[Any], starts: Any, parameters: Mapping[str, Parameter]) -> list[dict[str, Any]]:
    if not (isinstance(starts, list) and all(isinstance(start, dict) for start in starts)):
        raise InputError(f"{family.name}: 'starts' must be a list of configs, as in [{{dropout: 0.5}}].")
    checked = [{name: family.check(name, value) for name, value in start.items()} for start in starts]
    for name, value in (pair for start in checked for pair in start.items()):
        if value not in parameters.get(name, ()):
            raise InputError(f"{family.name}: a start has {name} {value}, which the space does not. Widen its values.")
    return checked


def _parse_parameter(family: Family[Any], name: str, entry: Any) -> Parameter:
    if not isinstance(entry, dict):
        entry = {"choices": entry} if isinstance(entry, list) else {"value": entry}
    where = f"{family.name}: {name}"
    for key in entry:
        if key not in _KEYS:
            raise InputError(f"{where}: {unknown_name('key', key, _KEYS)}")
    if not isinstance(entry.get("when", {}), dict):
        raise InputError(f"{where}: 'when' must map parameters to values, as in {{text_view: true}}.")
    when = {
        other: [family.check(other, value) for value in (values if isinstance(values, list) else [values])]
        for other, values in entry.get("when", {}).items()
    }
    keys = entry.keys() - {"when"}
    if keys in ({"value"}, {"choices"}):
        choices = entry["choices"] if "choices" in keys else [entry["value"]]
        if not isinstance(choices, list) or not choices:
            raise InputError(f"{where}: 'choices' must be a list with at least one value.")
        return Parameter(list(dict.fromkeys(family.check(name, value) for value in choices)), when=when)
    if keys - {"log"} != {"low", "high"}:
        raise InputError(f"{where}: give either 'low' and 'high', or 'choices', or 'value'.")
    return replace(_parse_range(family, name, entry), when=when)


def _parse_range(family: Family[Any], name: str, entry: Mapping[str, Any]) -> Parameter:
    where = f"{family.name}: {name}"
    low, high = (family.check(name, entry[end]) for end in ("low", "high"))
    log = entry.get("log", False)
    if not {type(low), type(high)} <= {int, float} or not isinstance(log, bool):
        raise InputError(f"{where}: a range needs two numbers, and 'log' is true or false. Otherwise use 'choices'.")
    if low >= high:
        raise InputError(f"{where}: low ({low}) must be below high ({high}). To fix it, give one value.")
    if log and low <= 0:
        raise InputError(f"{where}: a log range needs a low above 0, not {low}.")
    return Parameter(low=low, high=high, log=log, integer=isinstance(low, int))
