"""Datasets by name or path: the benchmarks, the demo and users' files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from graphs.data.corpus import Corpus
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.resources.download import fetch
from graphs.support import InputError, find_user_file, unknown_name, user_file

__all__ = ["BENCHMARKS", "DEMO", "is_built_in", "load_dataset"]

DEMO = "demo"
_ADDRESS = (
    "https://raw.githubusercontent.com/KEAML-JLU/MI-DELIGHT/bf4cedfc2226c3bd396685570375acfafbe39afb/original_datasets/"
)


@dataclass(frozen=True)
class Benchmark:
    """How a benchmark is fetched and split."""

    path: str
    sha256: str
    draw: Literal["per_class", "proportional"] = "per_class"
    strip_emoticons: bool = False
    notices: tuple[str, ...] = ()


_TWITTER = Benchmark("Twitter/twitter_split.json", "5e25291f2098734e1667471c9e0b7bdefbe320c820b9b297e0fc95295e2399b1")
BENCHMARKS = {
    "twitter": replace(
        _TWITTER, notices=("Twitter leaks its labels: they came from emoticons that are still in the texts.",)
    ),
    "twitter-clean": replace(_TWITTER, strip_emoticons=True),
    "mr": Benchmark("MR/mr_split.json", "d7d066544692efd1e306e0722d440ab6d1fdf736c7abc86418eae76ae58b9db5"),
    "snippets": Benchmark(
        "Snippets/snippets_split.json", "ba4db41df32e96973832a2351fdb424772f6578e092398e55772d7addb2515e4"
    ),
    # Its smallest class has 19 texts, so its authors draw in proportion to class size.
    "ohsumed": Benchmark(
        "Ohsumed/ohsumed_split.json",
        "89ac7aa7884f37a3d62db6d77d1df5ef7bb9d46dab2834437415dbf8d5c81e93",
        draw="proportional",
    ),
    "tagmynews": Benchmark(
        "TagMyNews/TagMyNews_split.json", "8d6f29f63e434bf9d5eafb69e8d3b25895fd49dcf95ca0182bdcd1d1df05b72d"
    ),
}


def is_built_in(source: str) -> bool:
    """Whether `source` names the demo or a benchmark rather than a file."""
    return source.lower() == DEMO or source.lower() in BENCHMARKS


def load_dataset(
    source: Any,
    hints: Hints | None = None,
    unlabelled: Sequence[str] = (),
    labels: Sequence[str] = (),
    *,
    offline: bool = False,
    **how: bool,
) -> Corpus:
    """Load `demo` or a benchmark by its name in any letter case, or else a path or a DataFrame by `read_corpus`."""
    if isinstance(source, str) and is_built_in(source):
        flags = replace(hints or Hints(), layouts=True, known_labels=frozenset())
        if unlabelled or labels or flags != Hints():
            raise InputError(f"--text-column, --unlabelled and the like apply to files, not to {source!r}. Drop them.")
        return _load_built_in(source.lower(), offline)
    if isinstance(source, str):
        if not Path(source).suffix and find_user_file(source) is None:
            raise InputError(unknown_name("dataset", source, [DEMO, *BENCHMARKS]) + " Or give a file's path.")
        source = user_file(source, "dataset file")
    elif not hasattr(source, "itertuples"):
        raise InputError(f"The dataset should be a path or a pandas DataFrame, not a {type(source).__name__}.")
    more_texts = [user_file(path, "file of --unlabelled") for path in unlabelled]
    return read_corpus(source, hints, more_texts, [user_file(path, "file of --labels") for path in labels], **how)


def _load_built_in(name: str, offline: bool) -> Corpus:
    if name == DEMO:
        from graphs.data.demo import demo_corpus

        return demo_corpus()
    benchmark = BENCHMARKS[name]
    corpus = read_corpus(fetch(_ADDRESS + benchmark.path, benchmark.sha256, offline=offline))
    if benchmark.strip_emoticons:
        from graphs.text.tokens import strip_emoticons

        corpus = replace(corpus, texts=[strip_emoticons(text) for text in corpus.texts], report={})
    return replace(corpus, name=name, draw=benchmark.draw, notices=benchmark.notices, sheets=())
