"""How a stored answer is compared with today's."""

from pathlib import Path

import pytest

from graphs.views.choice import SWITCHES
from model.registry import all_families, find_family
from tuner.version import FORMAT


def shaped_like(released, found):
    """`found` without the keys that `released` lacks: adding a key is no break."""
    if isinstance(released, dict) and isinstance(found, dict):
        return {key: shaped_like(value, found[key]) for key, value in released.items() if key in found}
    if isinstance(released, list) and isinstance(found, list) and len(released) == len(found):
        return list(map(shaped_like, released, found))
    # Sums of floats differ in their last digits between processors.
    return released if isinstance(released, float) and found == pytest.approx(released, abs=1e-6) else found


def without_intervals(answer):
    """The earlier intervals were too narrow, so they, and the verdicts and notices from them, have been corrected."""
    if isinstance(answer, dict):
        corrected = ("ci95", "p", "p_holm", "verdict", "notices")
        return {key: without_intervals(value) for key, value in answer.items() if key not in corrected}
    return list(map(without_intervals, answer)) if isinstance(answer, list) else answer


def own_params(family, params):
    """Without the parameters that the family had only because every family had them."""
    family = find_family(family)
    fields = family.settings_class().model_fields
    gone = {name for name in params if name not in fields or fields[name].exclude}
    assert all(name in SWITCHES.values() or family.ignores(name) for name in gone), gone
    return {name: value for name, value in params.items() if name not in gone}


def as_today(answer, family=None):
    """With today's `format`, and with each family's own parameters."""
    if isinstance(answer, list):
        return [as_today(each, family) for each in answer]
    if not isinstance(answer, dict):
        return answer
    family = answer.get("model", family)
    today = {key: as_today(value, key if key in all_families() else family) for key, value in answer.items()}
    if "params" in today and "members" not in today["params"]:
        today["params"] = own_params(family, today["params"])
    return today | ({"format": FORMAT} if "format" in today else {})


def trained_seeds():
    """How many seeds each journal under ./runs has."""
    return {path: path.read_bytes().count(b'"started"') for path in Path("runs").rglob("journal.jsonl")}
