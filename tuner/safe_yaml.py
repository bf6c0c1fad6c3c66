"""YAML without its surprises: bounded, free of repeated keys, and with scalars as people mean them."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from graphs.errors import InputError
from graphs.reading.streams import decode, open_bytes, peek

__all__ = ["dump_yaml", "parse_value", "read_yaml"]

_MAX_SIZE = 100_000  # both as written and with aliases expanded
_MAX_DEPTH = 32
_TAG = "tag:yaml.org,2002:"
# PyYAML follows YAML 1.1, in which `1e-3` is a string, `no` is false, `010` is 8 and `1:30` is 90.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9](_?[0-9]){0,999})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
_TYPED = ("null", "bool", "int", "float")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):
            raise _problem("tags such as !!python or !include are not allowed", event.start_mark)
        self.depth += 1
        _check_depth(self.depth, event.start_mark)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        _expanded_size(node, 1)
        return super().construct_document(node)


class _Dumper(yaml.SafeDumper):
    """Quotes any string that either our loader or a YAML 1.1 one would take for something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Outside double quotes, PyYAML reads some Unicode line breaks back as spaces.
        return self.represent_scalar(f"{_TAG}str", data, style=None if data.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_str)
for _kind, _pattern in _SCALARS.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a file whose top level is a mapping of names."""
    with open_bytes(path) as stream:
        if len(peek(stream, _MAX_SIZE + 1)) > _MAX_SIZE:
            raise InputError(f"{path} is over {_MAX_SIZE:,} bytes, too large for settings. Check the path.")
        text = decode(stream, str(path), []).read()
    try:
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f" ({error.context}{start})" if error.context else ""
        raise InputError(f"{path}, line {line}: {error.problem}{context}. Mend the YAML there.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: a control character. Remove it.") from None
    if not isinstance(data, dict) or not all(isinstance(key, str) for key in data):
        raise InputError(f"{path}, line 1: the top level must be a mapping. Write `name: value` lines.")
    return data


def parse_value(text: str) -> Any:
    """A value typed on the command line: a number, true, false or null as in a file, or else the text."""
    text = text.strip()
    return yaml.load(text, _Loader) if any(re.fullmatch(_SCALARS[kind], text) for kind in _TYPED) else text


def dump_yaml(data: Any) -> str:
    """YAML in the order of the keys, which `read_yaml` reads back exactly."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _expanded_size(node: yaml.Node, depth: int) -> int:
    """Walk the document as aliases expand it, stopping at a limit or a repeated key."""
    _check_depth(depth, node.start_mark)
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    children = node.value
    if isinstance(node, yaml.MappingNode):
        _check_keys([key for key, _ in node.value])
        children = [child for pair in node.value for child in pair]
    size = 1
    for child in children:
        size += _expanded_size(child, depth + 1)
        if size > _MAX_SIZE:
            raise _problem(f"the content expands beyond {_MAX_SIZE:,} characters", node.start_mark)
    return size


def _check_depth(depth: int, mark: Any) -> None:
    if depth > _MAX_DEPTH:
        raise _problem(f"nested more than {_MAX_DEPTH} levels deep", mark)


def _check_keys(keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be a plain name", key.start_mark)
        if (key.tag, key.value) in seen:
            raise _problem(f"the key {key.value!r} is repeated", key.start_mark)
        seen.add((key.tag, key.value))


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)
