"""Which outside resources a set of options needs, and how to do without those that are missing."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import regex

from graphs.resources import pretrained
from graphs.resources.english import TAGGER_DATA, WORDNET_DATA, find_nltk_data
from graphs.resources.vector_files import check_entities, check_word_vectors
from graphs.support import MissingResourceError, user_file
from graphs.views.options import DEFAULT_ENCODER, NONE, WORDNET, GraphOptions

__all__ = [
    "ENGLISH_RESOURCES",
    "check_user_resources",
    "fetch_resources",
    "language_notice",
    "looks_foreign",
    "missing_resources",
    "without",
]

_TAGGER, _WORDNET = "NLTK's tagger", "WordNet"
_NLTK_DATA = {_TAGGER: TAGGER_DATA, _WORDNET: WORDNET_DATA}
ENGLISH_RESOURCES = tuple(_NLTK_DATA)

_SAMPLE = 2000
_ENGLISH = regex.compile(r"\b(the|of|and|to|is|for|with|you|my|it|this|that|at|from|not|are|have|how|what)\b")
# Function words of widespread languages that are not also English words, or letters outside Latin script.
_FOREIGN = regex.compile(
    r"\b(el|los|las|que|por|para|una|del|con|mi|es|está|le|les|des|une|est|pour|pas|je|und|der|das|nicht|ist|ich"
    r"|ein|mit|che|di|il|non|não|uma|het|een|niet|nie|się|och|bir|yang|dan)\b|[\p{L}--\p{Latin}]{3}",
    regex.V1,
)


def without(options: GraphOptions, missing: Collection[str]) -> dict[str, Any]:
    """The changes that let `options` be built when the resources named `missing` are not there."""
    changes: dict[str, Any] = {}
    for resource, remedy in _needs(options):
        if resource in missing:
            changes |= remedy
    return changes


def missing_resources(all_options: Iterable[GraphOptions], *, download: bool) -> list[str]:
    """The needed resources that are not on this machine and, if `download`, cannot be fetched either."""
    missing = []
    for resource, remedy in _needed(all_options):
        try:
            _find(resource, remedy, download)
        except MissingResourceError:
            missing.append(resource)
    return missing


def fetch_resources(all_options: Iterable[GraphOptions]) -> None:
    """Fetch each needed resource that is not on this machine, or raise."""
    for resource, remedy in _needed(all_options):
        _find(resource, remedy, download=True)


def check_user_resources(options: GraphOptions) -> None:
    """Look at the start of the user's vector and entity files, before any slow work."""
    if options.word_vectors:
        check_word_vectors(user_file(options.word_vectors, "word vector file"))
    if options.entities != WORDNET:
        check_entities(user_file(options.entities, "entity folder"))


def looks_foreign(texts: Sequence[str]) -> bool:
    """Whether a corpus is plainly not English."""
    sample = [text.lower() for text in texts[:: max(1, len(texts) // _SAMPLE)]]
    foreign, english = (sum(bool(pattern.search(text)) for text in sample) for pattern in (_FOREIGN, _ENGLISH))
    return foreign > max(english, len(sample) / 4)


def language_notice(texts: Sequence[str], all_options: Iterable[GraphOptions]) -> str | None:
    """Advice for a corpus that is plainly not English, if English resources are about to be used on it."""
    english_only = (*_NLTK_DATA, DEFAULT_ENCODER)
    if not any(
        resource.partition("@")[0] in english_only for options in all_options for resource, _ in _needs(options)
    ):
        return None
    if not looks_foreign(texts):
        return None
    return (
        "These texts do not look English, but the POS tagger, WordNet and the default encoder are. Use "
        "--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --no-english-resources."
    )


def _needed(all_options: Iterable[GraphOptions]) -> list[tuple[str, dict[str, Any]]]:
    return sorted({resource: remedy for options in all_options for resource, remedy in _needs(options)}.items())


def _find(resource: str, remedy: dict[str, Any], download: bool) -> None:
    if resource in _NLTK_DATA:
        find_nltk_data(_NLTK_DATA[resource], offline=not download)
    elif not pretrained.is_on_this_machine(resource):
        if not download:
            raise MissingResourceError(f"{resource} is not on this machine.")
        (pretrained.load_encoder if "encoder" in remedy else pretrained.load_masked_model)(resource)


def _needs(options: GraphOptions) -> list[tuple[str, dict[str, Any]]]:
    """Each resource, with the change that does without it."""
    needs: list[tuple[str, dict[str, Any]]] = []
    links_wordnet = options.entity_graph and options.entities == WORDNET
    if options.pos_graph:
        needs.append((_TAGGER, {"pos_graph": False}))
    if links_wordnet:
        needs.append((_WORDNET, {"entity_graph": False}))
    if options.augmentation == WORDNET:
        needs.append((_WORDNET, {"augmentation": "deletion"}))
    if options.augmentation == "context":
        needs.append((options.context_model, {"augmentation": "deletion"}))
    encodes_words = options.word_graph and not options.word_vectors
    if options.encoder != NONE and (encodes_words or links_wordnet or options.text_view):
        needs.append((options.pinned_encoder, {"encoder": NONE}))
    return needs
