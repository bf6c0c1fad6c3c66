"""Whether a command goes on with a stored search, and under which space."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tuner.selection.candidates import SearchSpace
from tuner.selection.space import FamilySpace, Parameter
from tuner.store.journal import Journal

if TYPE_CHECKING:
    from tuner.store.searches import Search, SearchHeader

__all__ = ["begun_search", "differences", "stored_space"]


def begun_search(folder: Path) -> "Search | None":
    """The search in `folder`, if it has begun."""
    if not Journal(folder).path.exists():  # a new search's refusals need not wait for Optuna's import
        return None
    from tuner.store.searches import Search

    search = Search(folder)
    return search if search.begun else None


def stored_space(search: "Search", asked: Mapping[str, Any] | None, present: SearchSpace) -> SearchSpace | None:
    """If these words began the search: the space and the defaults that they stood for then."""
    header = search.header
    if not asked or not (header.asked == asked or _fits(header, asked)):
        return None
    families = []
    for family, block in header.space.items():
        parameters = {name: Parameter(**domain) for name, domain in block.items()}
        first = next((trial.params for trial in search.trials(family)), {})
        defaults = {name: value for name, value in first.items() if not (name in block and parameters[name].fixed)}
        starts = header.starts.get(family, ())
        families.append(FamilySpace(family, parameters, present.families[0].left_out, defaults, starts))
    return SearchSpace(families, header.strategy)


def differences(stored: "SearchHeader", present: "SearchHeader") -> Iterator[str]:
    """Each reason why the stored search is another than the present one."""
    if stored.dataset.fingerprint != present.dataset.fingerprint:
        yield f"the data of {present.dataset.source} differs from what it began with ({stored.dataset.source})"
    for name, value in stored.protocol:
        if value != getattr(present.protocol, name):
            yield f"it began with --{name.replace('_', '-')} {value}, not {getattr(present.protocol, name)}"
    if stored.space.keys() != present.space.keys():
        yield f"it searches the models {', '.join(stored.space)}, not {', '.join(present.space)}"
    for family, parameters in stored.space.items():
        for name in sorted(parameters.keys() | present.space[family].keys()):
            if parameters.get(name) != present.space[family].get(name):
                yield f"its space differs in {family}'s {name}"
    left_out = [header.left_out or "nothing" for header in (stored, present)]
    comparisons = {
        "it left out {}, and this run would leave out {}".format(*left_out): left_out,
        "its space differs in its encoders, its views or its blend": (stored.strategy, present.strategy),
        "it began with other class names": (stored.dataset.class_names, present.dataset.class_names),
        "the contents of its encoder, word vectors, entities or view's plugin have changed": (
            stored.artifacts,
            present.artifacts,
        ),
    }
    yield from (reason for reason, (then, now) in comparisons.items() if then != now)


def _fits(header: "SearchHeader", asked: Mapping[str, Any]) -> bool:
    """For a search that noted only its space's name: whether --model and --set say nothing against what it holds."""
    stored = [(name, domain["choices"]) for block in header.space.values() for name, domain in block.items()]
    same_values = all((name, [value]) in stored for name, value in asked["fixed"].items())
    return header.asked == {"space": asked["space"]} and asked["models"] in ([], sorted(header.space)) and same_values
