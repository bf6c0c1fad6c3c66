"""NLTK's English resources: the part-of-speech tagger and WordNet."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any
from zipfile import BadZipFile

from graphs.resources.download import fetch
from graphs.support import MissingResourceError, mirror_folder

__all__ = ["TAGGER_DATA", "WORDNET_DATA", "find_nltk_data", "load_tagger", "load_wordnet"]

TAGGER_DATA = "taggers/averaged_perceptron_tagger_eng"
WORDNET_DATA = "corpora/wordnet"
_ADDRESS = "https://raw.githubusercontent.com/nltk/nltk_data/550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages/"
_CHECKSUMS = {
    TAGGER_DATA: "6025f530624335c67d6547d44757b357b4e79bae030a0383e9887a92c1718f0b",
    WORDNET_DATA: "cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
}


def find_nltk_data(package: str, *, offline: bool = False) -> Any:
    """NLTK's pointer to a data package: in the mirror, on NLTK's own path, or else downloaded."""
    import nltk.data

    def allow(folder: str) -> None:
        if folder not in nltk.data.path:
            nltk.data.path.insert(0, folder)

    if mirror := mirror_folder():
        allow(str(mirror / "nltk_data"))
    try:
        return nltk.data.find(f"{package}/")
    except (LookupError, BadZipFile):
        pass
    try:
        archive = fetch(f"{_ADDRESS}{package}.zip", _CHECKSUMS[package], offline=offline)
    except MissingResourceError as error:
        raise MissingResourceError(f"NLTK's {error} With --offline it is left out.") from error
    allow(str(archive.parent))
    return nltk.data.ZipFilePathPointer(str(archive), f"{archive.stem}/")


@cache
def load_tagger() -> Callable[[list[str]], list[str]]:
    """A function from a text's tokens to their Penn Treebank tags."""
    from nltk.tag import PerceptronTagger

    tagger = PerceptronTagger(loc=find_nltk_data(TAGGER_DATA))
    return lambda tokens: [tag for _, tag in tagger.tag(tokens)]


@cache
def load_wordnet() -> Any:
    """NLTK's WordNet reader."""
    from nltk.corpus.reader import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map between versions: it serves other languages and takes seconds to build."""

    with warnings.catch_warnings(action="ignore"):
        return EnglishWordNet(find_nltk_data(WORDNET_DATA), None)
