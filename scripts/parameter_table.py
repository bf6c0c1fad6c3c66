"""Write the manual's tables of parameters from the code: `python -m scripts.parameter_table`."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from model.families import FAMILIES

__all__ = ["PAGE", "filled"]

PAGE = Path(__file__).parents[1] / "docs" / "searching.md"
_BLOCK = re.compile(r"(<!-- parameters -->\n).*?(<!-- end -->)", re.DOTALL)


def filled(text: str) -> str:
    """The page with its tables written anew."""
    return _BLOCK.sub(lambda block: block[1] + _tables() + block[2], text)


def _tables() -> str:
    """One table for each set of families that share some parameters, the largest set first."""
    defaults: dict[str, dict[str, Any]] = defaultdict(dict)
    meanings = {}
    for family in FAMILIES:
        for name, settings in family.parameters.items():
            if _is_a_choice(settings, name):
                defaults[name][family.name] = family.default(name)
                meanings[name] = _meaning(settings, name)
    rows = defaultdict(list)
    for name, by_family in sorted(defaults.items()):
        rows[tuple(by_family)].append(f"| `{name}` | {_defaults(by_family)} | {meanings[name]} |\n")
    return "\n".join(
        f"| {_title(families)} | Default | Meaning |\n|---|---|---|\n{''.join(rows[families])}"
        for families in sorted(rows, key=lambda families: (-len(families), families))
    )


def _is_a_choice(settings: type[BaseModel], name: str) -> bool:
    """A family fixes some parameters of its views to one value."""
    annotation = settings.model_fields[name].annotation
    return not (get_origin(annotation) is Literal and len(get_args(annotation)) == 1)


def _meaning(settings: type[BaseModel], name: str) -> str:
    """A family that only changes a default inherits the description."""
    for base in settings.__mro__:
        field = getattr(base, "model_fields", {}).get(name)
        if field and field.description:
            return str(field.description)
    raise ValueError(f"The parameter {name} has no description. Give its Field one.")


def _defaults(by_family: dict[str, Any]) -> str:
    """The commonest default, followed by those that differ."""
    shown = {
        family: value if value and isinstance(value, str) else json.dumps(value) for family, value in by_family.items()
    }
    usual = max(shown.values(), key=list(shown.values()).count)
    return "; ".join([usual, *(f"{family} {value}" for family, value in shown.items() if value != usual)])


def _title(families: tuple[str, ...]) -> str:
    return "Every family" if len(families) == len(FAMILIES) else ", ".join(families)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text()))
