"""The only module that knows an earlier format. It turns what was stored into today's as it is opened.

Nothing is rewritten on disk, and what was stored goes on reading texts and training as it did. Each format brought:

2. Blends, screens, encoders' prompts and revisions, and class names.
3. Checksums, the cut by texts, the reader's flags, `novelty`, and several labels to a text.
4. Only the parameters of a family's own views, users' views, models' commits, encoders that read whole texts and
   emoji, digests in place of words, and one folder of views for all members of a classifier.
5. Inner layers and n-grams, what a blend learns from unlabelled texts, `against_fit`, `tuned_layers`, several text
   columns, tools' layouts, texts to which no class applies, and students.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphs.data.datasets import is_built_in
from graphs.support import InputError, digest
from graphs.views.cache import load_table
from graphs.views.choice import SWITCHES
from model.members import BLEND
from model.registry import find_family, loaded_families
from model.settings import NetworkSettings
from tuner.version import FORMAT

__all__ = [
    "EARLIER_PARTS",
    "earlier_defaults",
    "earlier_record_key",
    "has_earlier_key",
    "has_fit_baseline",
    "must_be_sealed",
    "naming_params",
    "upgrade_config",
    "upgrade_header",
    "upgrade_manifest",
    "upgrade_params",
    "with_earlier_defaults",
]

Json = dict[str, Any]
_VIEWS_FORMAT = 4  # the last to change how things are laid out
EARLIER_PARTS = re.compile(r"weights\.safetensors|(word|tag|entity|text)\.(npz|parquet)|encoder|member-\d+")
_FILE_PARAMETERS = ("encoder", "word_vectors", "entities", "context_model")
# What these families' revision "1" was called before format 4.
_REVISIONS = {(family, "1"): "b8e964d6970c2fd0" for family in ("mi-delight", "shine", "propagate")}


def earlier_defaults(model: str, stored_format: int = 1) -> Json:
    """The values with which a family trains as it did in that format."""
    if model == "finetune" and stored_format < 5:
        return {"tuned_layers": 0, "encoder_rate": 1e-4, "encoder_steps": 60}
    if stored_format >= _VIEWS_FORMAT:
        return {}
    family = loaded_families().get(model)
    if family and issubclass(family.settings, NetworkSettings):
        return {"balance": 0.0}
    return {"debias": False, "balance": 0.5} if model == "ridge" else {}


def with_earlier_defaults(model: str, params: Json) -> Json:
    """The config that the same words stood for before format 4."""
    earlier = earlier_defaults(model)
    unset = [name for name in earlier if params.get(name) in (None, find_family(model).default(name))]
    return params | {name: earlier[name] for name in unset}


def upgrade_params(model: str, params: Json, stored_format: int) -> Json:
    """Before format 4, every family had the parameters of every view, and left some out while they were empty."""
    family = loaded_families().get(model)
    if stored_format == FORMAT or (family is None and model != BLEND):
        return params
    if family is None:
        members = [
            each | {"params": upgrade_params(each["model"], each.get("params", {}), stored_format)}
            for each in params["members"]
        ]
        return params | {"members": members}
    if stored_format >= _VIEWS_FORMAT:
        return earlier_defaults(model, stored_format) | params
    defaults = {
        name: field.default for name, field in family.settings_class().model_fields.items() if not field.exclude
    }
    dropped = {name for name in params if name not in defaults and (name in SWITCHES.values() or family.ignores(name))}
    kept = {name: value for name, value in params.items() if name not in dropped}
    return defaults | earlier_defaults(model) | kept


def upgrade_config(stored: Json) -> Json:
    """Before format 3, a file was cut by its rows. Format 3 wrote `cut` only where it was by texts."""
    by_rows = stored["format"] < 3 or (stored["format"] == 3 and stored.get("origin"))
    if by_rows and isinstance(stored.get("protocol", {}), dict):
        stored = stored | {"protocol": {"cut": "rows"} | stored.get("protocol", {})}
    if stored["format"] < FORMAT:
        stored = _with_earlier_training(stored, stored["format"])
    dataset = stored.get("dataset")
    if stored["format"] < _VIEWS_FORMAT and isinstance(dataset, dict) and dataset.get("fingerprint"):
        stored = stored | {"dataset": _read_literally(dataset)}
    return stored | {"format": FORMAT}


def _read_literally(dataset: Json) -> Json:
    """Before format 4, -1 and \\N were classes, so they are part of a stored fingerprint and of its splits."""
    return dataset if is_built_in(str(dataset.get("source"))) else dataset | {"literal": True}


def _with_earlier_training(config: Any, stored_format: int) -> Any:
    """Of a config or a member. People edit these, so whatever is malformed is left for the checks to name."""
    if not (isinstance(config, dict) and isinstance(params := config.get("params", {}), dict)):
        return config
    if isinstance(params.get("members"), list):
        params = params | {"members": [_with_earlier_training(each, stored_format) for each in params["members"]]}
    return config | {"params": earlier_defaults(str(config.get("model")).lower(), stored_format) | params}


def upgrade_header(stored: Json) -> Json:
    """That of a search, a final or an ablation. Its `format` stays, as the lines after it are in that format."""
    if "arms" in stored and stored["format"] < FORMAT:
        arms = [
            arm | {"params": upgrade_params(arm["model"], arm["params"], stored["format"])} for arm in stored["arms"]
        ]
        stored = stored | {"config": upgrade_config(stored["config"]), "arms": arms}
    if stored["format"] >= _VIEWS_FORMAT:
        return stored
    stored = stored | {"whole_texts": False}  # its encoders dropped emoji, and all beyond their window
    if "arms" in stored:
        config = stored["config"]
        config["protocol"] = {"cut": "rows"} | config["protocol"]
        config["dataset"] = _read_literally(config["dataset"])
        return stored
    families = loaded_families()
    space = {
        family: {
            name: each for name, each in block.items() if family not in families or not families[family].ignores(name)
        }
        for family, block in stored["space"].items()
    }
    asked = stored.get("asked", {"space": "default"})  # format 1 did not note its command
    stored = stored | {"dataset": _read_literally(stored["dataset"])}
    return stored | {"protocol": {"cut": "rows"} | stored["protocol"], "space": space, "asked": asked}


def naming_params(params: Json) -> Json:
    """Those that name a final or ablation. A value that only says what was done before format 5 is none of them."""
    if "members" in params:
        return params | {"members": [each | {"params": naming_params(each["params"])} for each in params["members"]]}
    return {name: value for name, value in params.items() if (name, value) != ("tuned_layers", 0)}


def has_fit_baseline(stored_format: int) -> bool:
    """Whether a final of this format is compared with `fit`. One that is whole without it stays so."""
    return stored_format >= 5


def has_earlier_key(stored_format: int) -> bool:
    """Whether a final or ablation of this format was named by `earlier_record_key`."""
    return stored_format < _VIEWS_FORMAT


def earlier_record_key(
    stored: Json, fingerprint: str, keys: Sequence[Sequence[Mapping[str, str]]], revisions: Sequence[tuple[str, str]]
) -> str:
    """The name that a final or ablation with this header had, for this data and its members' views and revisions."""
    arms = []
    for arm, its_keys in zip(stored["arms"], keys, strict=True):
        is_blend = arm["model"] == BLEND
        for member, views in zip(arm["params"]["members"] if is_blend else [arm], its_keys, strict=True):
            params = {name: value for name, value in member["params"].items() if name not in _FILE_PARAMETERS}
            weighting = [member["weight"], arm["params"]["sharpness"]] if is_blend else []
            refits = ["refits"] if arm.get("refits") else []
            arms.append([arm["name"], arm.get("labels_per_class"), views, params, *weighting, *refits])
    search = (stored["config"].get("origin") or {}).get("search_id")
    revision = "".join(_REVISIONS.get(each, each[1]) for each in revisions)
    return digest(fingerprint, stored["config"]["protocol"], arms, stored["seeds"], search, revision)[:10]


def must_be_sealed(stored_format: int) -> bool:
    """Whether a classifier.json of this format has a digest of itself."""
    return stored_format >= 3


def upgrade_manifest(stored: Json, folder: Path, read: Callable[[Path], Json]) -> Json:
    """Before format 4, each member of a blend was a whole classifier in a folder of its own, which `read` opens."""
    if stored["format"] >= _VIEWS_FORMAT:
        return stored | {"params": upgrade_params(stored["model"], stored["params"], stored["format"])}
    parts = {"": stored}
    if stored["model"] == BLEND:
        places = [f"member-{number}/" for number in range(1, len(stored["params"]["members"]) + 1)]
        parts = {place: read(folder / place) for place in places}
    files = {name: checksum for name, checksum in stored["files"].items() if f"{name}/" not in parts}
    members, views = [], dict[str, Json]()
    for place, part in parts.items():
        files |= {place + name: checksum for name, checksum in part["files"].items()}
        keys = {name: _view_key(folder / place / name) for name in part["views"]}
        for name, key in keys.items():
            entry = {"path": place + name, "revision": "", "encoder": f"{place}encoder", "probe": part["encoder_probe"]}
            views.setdefault(key, entry)
        revision = part["origin"].get("revision")
        revision = "1" if revision == _REVISIONS.get((part["model"], "1"), "1") else revision
        members.append({"weights": f"{place}weights.safetensors", "views": keys, "revision": revision})
    params = stored["params"]
    if stored["model"] == BLEND:
        listed = zip(params["members"], parts.values(), strict=True)
        params = params | {"members": [member | {"params": part["params"]} for member, part in listed]}
    upgraded = {"params": upgrade_params(stored["model"], params, stored["format"]), "members": members, "views": views}
    same_answers = {"exact_neighbours": stored["format"] < 3, "least_sure_confidence": True}
    return stored | upgraded | same_answers | {"files": files}


def _view_key(stem: Path) -> str:
    try:
        return str(load_table(stem).schema.metadata[b"key"].decode())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{stem}.parquet is missing or damaged. Copy the folder again.") from error
