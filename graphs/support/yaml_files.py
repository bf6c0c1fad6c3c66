"""Spaces and configs as YAML 1.2, in which `1e-3` is a number and `no` is a word."""

import io
import re
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import SafeRepresenter

from graphs.support.errors import InputError, first_line
from graphs.support.streams import decode, open_bytes, peek

__all__ = ["dump_yaml", "parse_value", "read_yaml"]

_MAX_SIZE = 100_000  # both as written and with aliases expanded
_MAX_DEPTH = 32
_DECIMAL = re.compile(r"[-+]?(0|[1-9][0-9_]{0,999})")


class _Constructor(SafeConstructor):
    def construct_document(self, node: Any) -> Any:
        _expanded_size(node, 1)
        return super().construct_document(node)

    def construct_decimal(self, node: ScalarNode) -> Any:
        return self.construct_yaml_int(node) if _DECIMAL.fullmatch(node.value) else node.value

    def construct_text(self, node: ScalarNode) -> str:  # JSON writes an emoji as the escapes of two surrogates
        return str(self.construct_scalar(node)).encode("utf-16", "surrogatepass").decode("utf-16")


class _TextConstructor(_Constructor):
    pass


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:  # outside double quotes, some line breaks come back as spaces
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


_Representer.add_representer(str, _Representer.represent_text)
_Constructor.add_constructor("tag:yaml.org,2002:str", _Constructor.construct_text)
# A column may be named 010 or 2024-01-02.
for _kind in ("int", "timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", _Constructor.construct_decimal)
for _kind in ("int", "float", "bool"):
    _TextConstructor.add_constructor(f"tag:yaml.org,2002:{_kind}", _Constructor.construct_scalar)


def read_yaml(path: Path, *, as_text: bool = False) -> dict[str, Any]:
    """Read a file whose top level is a mapping of names. `as_text` leaves numbers and the like as they are written."""
    with open_bytes(path) as stream:
        if len(peek(stream, _MAX_SIZE + 1)) > _MAX_SIZE:
            raise InputError(f"{path} is over {_MAX_SIZE:,} bytes, too large for settings. Check the path.")
        text = decode(stream, path, []).read()
    try:
        data = _load(text, _TextConstructor if as_text else _Constructor)
    except RecursionError:
        raise InputError(f"{path} is nested more than {_MAX_DEPTH} levels deep. Mend the YAML.") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or first_line(error)
        raise InputError(f"{place}: {problem}. Mend the YAML there.") from None
    if not isinstance(data, dict) or not all(isinstance(key, str) for key in data):
        raise InputError(f"{path}, line 1: the top level must be a mapping. Write `name: value` lines.")
    return data


def parse_value(text: str) -> Any:
    """A value typed on the command line: a number, true, false or null as in a file, or else the text."""
    text = text.strip()
    return _load(text) if re.fullmatch(r"(?!-*$|\.+$)[\w.+~-]+|", text) else text


def dump_yaml(data: Any) -> str:
    """YAML in the order of the keys, which `read_yaml` reads back exactly, and so do readers of YAML 1.1."""
    dumper: Any = YAML(typ="safe", pure=True)
    dumper.Representer = _Representer
    dumper.version = (1, 1)
    dumper.default_flow_style = dumper.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    dumper.dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n").removeprefix("---").lstrip()


def _load(text: str, constructor: type = _Constructor) -> Any:
    loader = YAML(typ="safe", pure=True)
    loader.Constructor = constructor
    return loader.load(text)


def _expanded_size(node: Any, depth: int) -> int:
    """Aliases can make a short file huge, or endless."""
    if isinstance(node, ScalarNode):
        return 1 + len(node.value)
    size = 1
    for child in chain(*node.value) if isinstance(node, MappingNode) else node.value:
        size += _expanded_size(child, depth + 1) if depth < _MAX_DEPTH else _MAX_SIZE
        if size > _MAX_SIZE:
            raise ValueError(f"the content expands beyond {_MAX_SIZE:,} characters or {_MAX_DEPTH} levels")
    return size
