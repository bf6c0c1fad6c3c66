"""Make each command's flags from its options. This imports nothing heavy."""

import inspect
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import MISSING, Field, fields
from typing import Any, get_args

from graphs.support import InputError
from tuner.options import COMMANDS, Candidates, Distill

__all__ = ["declare"]

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class _Once(Action):
    """Stores a value, and refuses a second one."""

    def __call__(self, parser: ArgumentParser, given: Namespace, value: Any, flag: str | None = None) -> None:
        if hasattr(given, self.dest):
            raise InputError(f"{flag} is given twice, or after its opposite. Keep one.")
        setattr(given, self.dest, self.const if self.nargs == 0 else value)


class _Assign(Action):
    """Gathers each --set NAME=VALUE, or --sweep NAME=V1,V2, into one mapping."""

    def __call__(self, parser: ArgumentParser, given: Namespace, text: Any, flag: str | None = None) -> None:
        from graphs.support.yaml_files import parse_value

        name, equals, value = (part.strip() for part in text.partition("="))
        is_list = self.dest == "sweep"
        if not (name and equals) or (is_list and not all(map(str.strip, value.split(",")))):
            raise InputError(f"{flag} needs {self.metavar}, not {text!r}.")
        assigned = vars(given).setdefault(self.dest, {})
        if name in assigned:
            raise InputError(f"{flag} gives {name} twice. Keep one.")
        assigned[name] = [parse_value(each) for each in value.split(",")] if is_list else parse_value(value)


def declare(parser: ArgumentParser, command: str) -> list[str]:
    """Give the parser a command's flags, and return their names."""
    options: Any = COMMANDS[command]
    parser.description = options.__doc__
    groups: dict[str, Any] = {options.__doc__: parser}
    actions = []
    for field in fields(options):
        title = next(kind.__doc__ for kind in options.__mro__ if field.name in inspect.get_annotations(kind))
        group = groups[title] = groups.get(title) or parser.add_argument_group(title)
        names = [word for word in field.metadata["usage"].split() if word.startswith("-")]
        required = field.default is MISSING or (field.name == "dataset" and issubclass(options, Candidates | Distill))
        actions.append(group.add_argument(*names, required=required, **_parsing(field)))
        if field.name == "class_names":
            opposite: dict[str, Any] = {"dest": field.name, "action": _Once, "nargs": 0, "const": False}
            actions.append(group.add_argument("--no-class-names", help="do not read labels as words", **opposite))
    if command != "ui":
        plugin = "a Python file of your own families or views; repeatable"
        actions.append(parser.add_argument("--plugin", metavar="FILE", action="append", help=plugin))
        actions.append(parser.add_argument("--json", action="store_true", help="print one JSON object on stdout"))
    return ["--help", *(name for action in actions for name in action.option_strings)]


def _parsing(field: Field[Any]) -> dict[str, Any]:
    """argparse's settings, from the option's type and the last word of its usage."""
    settings = {"dest": field.name, "help": field.metadata["help"]}
    word = field.metadata["usage"].split()[-1]
    if word.startswith("-"):
        return settings | {"action": "store_false" if field.default else "store_true"}
    action = "append" if field.type == Sequence[str] else _Assign if "=" in word else _Once
    number = next((kind for kind in (int, float) if kind in (field.type, *get_args(field.type))), None)
    return settings | {"action": action, "metavar": word, "type": _seconds if word == "DURATION" else number}


def _seconds(text: str) -> float:
    """Read a duration such as `90s`, `20m` or `1h30m`."""
    part = r"(\d+(?:\.\d+)?)([smhd])"
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not re.fullmatch(f"({part})+", text) or not total:
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90s, 20m or 1h30m")
    return total
