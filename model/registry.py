"""The families and views by name: ours, those of installed packages, and those of `--plugin` files."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from graphs.support import InputError, digest, first_line, unknown_name, user_file
from graphs.views.choice import SWITCHES, VIEWS
from graphs.views.view import Parameters, View
from model.family import Family
from model.settings import Settings

__all__ = [
    "PLUGIN_MODULE",
    "Plugin",
    "all_families",
    "find_family",
    "load_plugin",
    "loaded_families",
    "loaded_plugins",
    "make_settings",
    "plugins_of",
    "with_symbol",
]

PLUGIN_MODULE = "shorttune_plugin_"  # and the digest of the file
_ENTRY_POINTS = "shorttune.families"
# A name becomes a part of file names, a key of spaces, and the name of a study beside `search`.
_NAME = re.compile(
    r"(?!(search|format|all|blend|encoders|multilingual|larger|probe|learn_unlabelled)$)[a-z][a-z0-9_-]*"
)
_OUR_VIEWS = {*VIEWS, *SWITCHES}
_families: dict[str, Family[Any]] = {}  # those of plugins
_plugins: dict[str, "Plugin"] = {}  # by the name of each family and view that they define


@dataclass(frozen=True)
class Plugin:
    """The file of a user's families and views, with its content, so that it can be sent where the file is not.

    Attributes:
        typed: What --plugin was given, or None if the file is an installed package's.
    """

    path: Path
    source: bytes
    typed: str | None = None

    @property
    def digest(self) -> str:
        """Names the content."""
        return digest(self.source.hex())

    @property
    def is_edited(self) -> bool:
        """Whether its file now holds something else."""
        return self.path.is_file() and self.path.read_bytes() != self.source

    def load(self) -> None:
        """Run the source and register what it defines, unless that is done already."""
        if any(plugin.source == self.source for plugin in _plugins.values()):
            return
        module = ModuleType(PLUGIN_MODULE + self.digest)
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # pydantic and dataclasses look a class's module up
        try:
            exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        except Exception as error:  # a user's code can raise anything
            lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)]
            where = f", line {lines[-1]}" if lines else ""
            raise InputError(f"The plugin {self.path}{where}: {first_line(repr(error))}. Mend it.") from error
        self.register(module)

    def register(self, module: ModuleType) -> None:
        """Register what the module defines, in place of that of an earlier version of the file."""
        kinds = [kind for kind in vars(module).values() if inspect.isclass(kind) and kind.__module__ == module.__name__]
        named = [kind for kind in kinds if issubclass(kind, Family | View) and "name" in vars(kind)]
        if not named:
            raise InputError(f"The plugin {self.path} has no subclass of Family or View with a `name`. Add one.")
        for kind in named:
            is_view = issubclass(kind, View)
            if problem := self._problem(kind, *(("parameters", Parameters) if is_view else ("settings", Settings))):
                raise InputError(f"The {'view' if is_view else 'family'} {kind.name!r} of {self.path} {problem}.")
            kind.revision = vars(kind).get("revision") or self.digest
            _plugins[kind.name] = self
            if issubclass(kind, View):
                VIEWS[kind.name] = kind
            else:
                _families[kind.name] = kind()

    def _problem(self, kind: Any, attribute: str, base: type[Parameters]) -> str | None:
        earlier = _plugins.get(kind.name, self)
        if kind.name in {*_ours(), *_OUR_VIEWS} or (earlier.path != self.path and earlier.source != self.source):
            return "has the name of another family or view. Rename it"
        if not _NAME.fullmatch(str(kind.name)):
            return "needs a name of lower-case letters, digits, '-' and '_': not search, nor a key of a space's file"
        if lacking := sorted(kind.__abstractmethods__):
            return f"lacks {' and '.join(lacking)}. Define them"
        declared: Any = getattr(kind, attribute, None)
        if not (inspect.isclass(declared) and issubclass(declared, base)):
            return f"needs `{attribute}`, a subclass of {base.__module__}.{base.__name__}"
        if isinstance(getattr(kind, "views", ()), str):
            return f"needs its `views` in a list, such as [{kind.views!r}]"
        if issubclass(kind, View) and (clashing := self._clashes(declared)):
            return f"has the parameter {clashing[0]}, as a family or another view does. Rename it"
        required = [name for name, field in declared.model_fields.items() if field.is_required()]
        return f"has no default for {required[0]}. Give it one" if required else None

    def _clashes(self, parameters: type[Parameters]) -> list[str]:
        """A config has one namespace. Two of its parts may share a parameter only by inheriting it from one class."""
        others = {name: view.parameters for name, view in VIEWS.items()}
        others |= {name: family.settings for name, family in loaded_families().items()}
        clashing = set()
        for name, other in others.items():
            if name not in _plugins or _plugins[name].path != self.path:
                shared = [
                    base for base in other.__mro__ if issubclass(base, Parameters) and issubclass(parameters, base)
                ]
                inherited = {field for base in shared for field in base.model_fields}
                clashing |= (parameters.model_fields.keys() & other.model_fields) - inherited
        return sorted(clashing)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file and register its families and views for the rest of this process, as `--plugin` does."""
    found = user_file(os.fspath(path), "plugin").resolve()
    Plugin(found, found.read_bytes(), os.fspath(path)).load()


def all_families() -> dict[str, Family[Any]]:
    """Every family by name, ours first."""
    _load_installed()
    return loaded_families()


def loaded_families() -> dict[str, Family[Any]]:
    """`all_families`, but for installed ones that have not been needed yet."""
    return _ours() | _families


def find_family(name: str) -> Family[Any]:
    """The family of this name. Installed packages are imported only if it is not at hand."""
    if family := loaded_families().get(name) or all_families().get(name):
        return family
    raise InputError(unknown_name("model", name, all_families()) + " For one of your own, add --plugin FILE.")


def make_settings(family: str, params: Mapping[str, Any]) -> Settings:
    """A family's defaults with `params` applied."""
    kind = find_family(family)
    if not {*kind.views, str(params.get("text_vectors", "encoder"))} <= {*VIEWS, *SWITCHES}:
        _load_installed()
    settings: Settings = kind.configure(params)
    return settings


def plugins_of(families: Iterable[str], configs: Iterable[Settings] = ()) -> list[Plugin]:
    """The files that another process must load to know these families, and the views of these configs."""
    names = [*families, *(kind.name for config in configs for kind in config.view_kinds.values())]
    return list(dict.fromkeys(_plugins[name] for name in names if name in _plugins))


def loaded_plugins() -> list[Plugin]:
    """The files of all families and views from outside that this process knows."""
    return list(dict.fromkeys(_plugins.values()))


def with_symbol(family: str, parameter: str) -> str:
    """Such as `τ (temperature)`, if a Greek letter stands for it. A family that is not loaded has none."""
    known = loaded_families().get(family)
    for symbol, meant in known.symbols.items() if known else ():
        if meant == parameter and not symbol.isascii():
            return f"{symbol} ({parameter})"
    return parameter


@cache
def _ours() -> dict[str, Family[Any]]:
    return {family.name: family for family in import_module("model.families").FAMILIES}


@cache
def _load_installed() -> None:
    from importlib.metadata import entry_points

    for point in entry_points(group=_ENTRY_POINTS):
        try:
            module = import_module(point.module)
        except Exception as error:  # a user's code can raise anything
            raise InputError(
                f"The installed family {point.name!r} cannot be imported from {point.module}: "
                f"{first_line(repr(error))}. Mend or uninstall its package."
            ) from error
        path = Path(inspect.getfile(module))
        Plugin(path, path.read_bytes()).register(module)
