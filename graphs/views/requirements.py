"""Which outside resources some configs need, and how to do without those that are missing."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from graphs.resources import pretrained
from graphs.resources.english import NLTK_DATA, find_nltk_data
from graphs.support import MissingResourceError, say
from graphs.views.choice import ViewChoice
from graphs.views.encoder import DEFAULT_ENCODER
from graphs.views.languages import language_of
from graphs.views.view import Need

__all__ = ["ENGLISH_RESOURCES", "fetch_resources", "hub_commits", "language_notice", "missing_resources", "without"]

ENGLISH_RESOURCES = tuple(NLTK_DATA)


def without(config: ViewChoice, missing: Collection[str]) -> dict[str, Any]:
    """The changes that let a config be built when the resources named `missing` are not there."""
    remedies = [remedy for resource, remedy in _needs([config]) if resource in missing] if missing else []
    return {name: value for remedy in remedies for name, value in remedy.items()}


def missing_resources(configs: Sequence[ViewChoice], *, download: bool, quietly: bool = False) -> list[str]:
    """The needed resources that are not on this machine and, if `download`, cannot be fetched either."""
    missing = []
    for resource, remedy in sorted(dict(_needs(configs)).items()):
        try:
            _find(resource, remedy, download)
        except MissingResourceError:
            missing.append(resource)
    for resource in () if quietly else missing:
        changes = {name: value for config in configs for name, value in without(config, [resource]).items()}
        instead = ", ".join(f"{name}={str(value).lower()}" for name, value in changes.items())
        say(f"Left out, as it is not on this machine: {resource}. Using {instead}.")
    return missing


def fetch_resources(configs: Iterable[ViewChoice]) -> None:
    """Fetch each needed resource that is not on this machine, or raise."""
    for resource, remedy in sorted(dict(_needs(configs)).items()):
        _find(resource, remedy, download=True)


def hub_commits(configs: Iterable[ViewChoice]) -> dict[str, str]:
    """The commit that each of their models from the hub stands for here."""
    models = {resource for resource, _ in _needs(configs) if resource not in NLTK_DATA}
    commits = {name: pretrained.model_commit(name) for name in sorted(models)}
    return {name: commit for name, commit in commits.items() if commit}


def language_notice(texts: Sequence[str], configs: Iterable[ViewChoice]) -> str | None:
    """Advice for a corpus that is plainly not English, if English resources are about to be used on it."""
    used = {resource.partition("@")[0] for resource, _ in _needs(configs)}
    if used.isdisjoint([*ENGLISH_RESOURCES, DEFAULT_ENCODER]) or language_of(texts) != "foreign":
        return None
    return (
        "These texts do not look English, but the POS tagger, WordNet and the default encoder are. Use "
        "--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --no-english-resources."
    )


def _needs(configs: Iterable[ViewChoice]) -> list[Need]:
    return [need for config in configs for view in config.views().values() for need in view.needs()]


def _find(resource: str, remedy: dict[str, Any], download: bool) -> None:
    if resource in NLTK_DATA:
        find_nltk_data(NLTK_DATA[resource], offline=not download)
    elif not pretrained.is_on_this_machine(resource, as_encoder="encoder" in remedy):
        if not download:
            raise MissingResourceError(f"{resource} is not on this machine.")
        load = pretrained.load_encoder if "encoder" in remedy else pretrained.load_masked_model
        load(resource)
