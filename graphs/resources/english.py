"""NLTK's English resources: the part-of-speech tagger and WordNet."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any
from zipfile import BadZipFile

from graphs.resources.download import fetch
from graphs.support import MissingResourceError, mirror_folder

__all__ = ["NLTK_DATA", "TAGGER_NAME", "WORDNET_NAME", "find_nltk_data", "load_tagger", "load_wordnet"]

TAGGER_DATA = "taggers/averaged_perceptron_tagger_eng"
WORDNET_DATA = "corpora/wordnet"
TAGGER_NAME = "NLTK's tagger"
WORDNET_NAME = "WordNet"
NLTK_DATA = {TAGGER_NAME: TAGGER_DATA, WORDNET_NAME: WORDNET_DATA}
_ADDRESS = "https://raw.githubusercontent.com/nltk/nltk_data/550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages/"
_CHECKSUMS = {
    TAGGER_DATA: "6025f530624335c67d6547d44757b357b4e79bae030a0383e9887a92c1718f0b",
    WORDNET_DATA: "cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
}


def find_nltk_data(package: str, *, offline: bool = False) -> Any:
    """NLTK's pointer to a data package: in the mirror, on NLTK's own path, or else downloaded."""
    import nltk.data

    if mirror := mirror_folder():
        _search_first(str(mirror / "nltk_data"))
    with suppress(LookupError, BadZipFile):
        return nltk.data.find(f"{package}/")
    try:
        archive = fetch(f"{_ADDRESS}{package}.zip", _CHECKSUMS[package], offline=offline)
    except MissingResourceError as error:
        raise MissingResourceError(f"NLTK's {error} With --offline it is left out.") from error
    _search_first(str(archive.parent))
    return nltk.data.ZipFilePathPointer(str(archive), f"{archive.stem}/")


@cache
def load_tagger() -> Callable[[list[str]], list[str]]:
    """A function from a text's tokens to their Penn Treebank tags. Its pickle holds only where to find the model."""
    import nltk.data

    folders = tuple(map(str, nltk.data.path))
    _tagger(folders)  # so that missing data is reported now
    return partial(_tag, folders)


@cache
def load_wordnet() -> Any:
    """NLTK's WordNet reader."""
    from nltk.corpus.reader import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map between versions: it serves other languages and takes seconds to build."""

    with warnings.catch_warnings(action="ignore"):
        return EnglishWordNet(find_nltk_data(WORDNET_DATA), None)


def _search_first(*folders: str) -> None:
    import nltk.data

    nltk.data.path[:0] = [folder for folder in folders if folder not in nltk.data.path]


@cache
def _tagger(folders: tuple[str, ...]) -> Any:
    from nltk.tag import PerceptronTagger

    _search_first(*folders)
    return PerceptronTagger(loc=find_nltk_data(TAGGER_DATA))


def _tag(folders: tuple[str, ...], tokens: list[str]) -> list[str]:
    return [tag for _, tag in _tagger(folders).tag(tokens)]
