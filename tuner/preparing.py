"""From a corpus and the configs that may be trained on it to their artifacts."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from graphs.artifacts import ENTITY, TAG, WORD, Artifacts, GraphView, View
from graphs.build import ArtifactBuilder
from graphs.corpus import Corpus
from graphs.datasets import DEMO
from graphs.errors import InputError
from graphs.locations import find_user_file
from graphs.options import NONE, WORDNET
from graphs.progress import say
from graphs.resources import check_user_resources, language_notice, missing_resources, without
from graphs.storage import digest
from model.settings import Settings, make_settings
from tuner.config import FILE_PARAMETERS
from tuner.printing import show, table

__all__ = [
    "build_all",
    "corpus_statistics",
    "largest_bytes",
    "leave_out",
    "missing_here",
    "resource_files",
    "show_statistics",
    "what_to_leave_out",
]

MOST_VIEWS = 40


def missing_here(corpus: Corpus, configs: Sequence[Settings], *, offline: bool) -> list[str]:
    """The missing resources to do without. Only --offline and the demo do without any; others stop later."""
    if not offline and not (corpus.draw and corpus.name == DEMO):
        return []
    return missing_resources(configs, download=not offline)


def what_to_leave_out(corpus: Corpus, configs: Sequence[Settings], *, offline: bool) -> list[str]:
    """`missing_here`, with a word to the user on what takes the place of each."""
    missing = missing_here(corpus, configs, offline=offline)
    for resource in missing:
        changes = {name: value for config in configs for name, value in without(config, [resource]).items()}
        instead = ", ".join(f"{name}={str(value).lower()}" for name, value in changes.items())
        say(f"Left out, as it is not on this machine: {resource}. Using {instead}.")
    return missing


def leave_out(settings: Settings, missing: Collection[str]) -> Settings:
    """The nearest settings that need none of the `missing` resources."""
    changes = without(settings, missing)
    return make_settings(settings.family, settings.model_dump() | changes) if changes else settings


def resource_files(configs: Iterable[Settings]) -> list[Path]:
    """Check and list the user's own files and folders among the configs' resources."""
    distinct = {tuple(getattr(config, name) for name in FILE_PARAMETERS): config for config in configs}
    for config in distinct.values():
        check_user_resources(config)
    typed = {value for values in distinct for value in values if value not in (None, NONE, WORDNET)}
    return [path for path in map(find_user_file, sorted(typed)) if path]


def build_all(corpus: Corpus, builder: ArtifactBuilder, configs: Sequence[Settings]) -> list[Artifacts]:
    """Build each config's artifacts, every distinct view once."""
    count = len({key for config in configs for key in builder.keys(config).values()})
    if count > MOST_VIEWS:
        raise InputError(
            f"These graph options need {count} distinct views, and the limit is {MOST_VIEWS}. Give fewer choices."
        )
    for notice in (*corpus.notices, language_notice(corpus.texts, configs)):
        if notice:
            say(notice)
    return [builder.build(config) for config in configs]


def largest_bytes(built: Sequence[Artifacts]) -> int:
    """The size of the largest set of views that one config trains on."""
    return max(sum(view.nbytes for view in artifacts.views.values()) for artifacts in built)


def _describe_view(view: View) -> dict[str, Any]:
    """A view's key and size, and for a graph how much of the corpus it and its vectors cover."""
    described: dict[str, Any] = {"key": view.key, "megabytes": round(view.nbytes / 2**20, 1)}
    if isinstance(view, GraphView):
        described |= {
            "nodes": view.nodes,
            "edges": view.adjacency.nnz // 2,
            "texts_covered": float((view.pooling.sum(axis=1) > 0).mean()),
        }
        if view.features is not None:
            described["nodes_with_vectors"] = float(view.features.any(axis=1).mean())
    return described


def corpus_statistics(corpus: Corpus, built: Sequence[Artifacts]) -> dict[str, Any]:
    """What `prepare` reports. Node counts are those of the original texts where a config uses them."""
    views = {view.key: view for artifacts in built for view in artifacts.views.values()}
    by_preference = sorted(built, key=lambda artifacts: artifacts.augmented)
    classes = corpus.class_counts()
    nodes = {
        label: next((each.graphs[name].nodes for each in by_preference if name in each.graphs), 0)
        for label, name in (("words", WORD), ("entities", ENTITY), ("tags", TAG))
    }
    return {
        "dataset": corpus.name,
        "texts": len(corpus.texts),
        "labelled": sum(classes.values()),
        "classes": classes,
        **nodes,
        "fingerprint": digest(sorted(views)),
        "read": dict(corpus.report),
        "views": [_describe_view(view) for view in views.values()],
    }


def show_statistics(statistics: dict[str, Any]) -> None:
    """Print `corpus_statistics`."""
    read = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in statistics["read"].items())
    rows = [
        (
            view["key"],
            *(f"{view[count]:,}" if count in view else "" for count in ("nodes", "edges")),
            *(f"{view[share]:.1%}" if share in view else "" for share in ("texts_covered", "nodes_with_vectors")),
            view["megabytes"],
        )
        for view in statistics["views"]
    ]
    show(
        "{dataset}: {texts:,} texts, {labelled:,} labelled; {words:,} words, {entities:,} entities, {tags} tags; "
        "fingerprint {fingerprint}".format_map(statistics),
        *([f"Read {read}"] if read else []),
        "",
        table(("class", "texts"), statistics["classes"].items()),
        "",
        table(("view", "nodes", "edges", "texts covered", "with a vector", "MB"), rows),
    )
