import pytest

from graphs.data.datasets import load_dataset
from graphs.support import InputError, MissingResourceError


@pytest.mark.parametrize(
    ("name", "texts", "classes"),
    [
        ("twitter", 10_000, 2),
        ("twitter-clean", 10_000, 2),
        ("MR", 9_951, 2),
        ("Snippets", 10_292, 8),
        ("ohsumed", 7_401, 23),
        ("TagMyNews", 31_281, 7),
    ],
)
def test_benchmarks_have_all_their_rows(benchmark, name, texts, classes):
    corpus = benchmark(name)
    assert (corpus.name, len(corpus.texts), len(corpus.classes)) == (name.lower(), texts, classes)
    assert sum(corpus.class_counts().values()) == texts


def test_a_benchmark_that_is_not_here_names_the_remedies(cache, monkeypatch):
    monkeypatch.delenv("TUNER_MIRROR", raising=False)
    with pytest.raises(MissingResourceError, match=r"mr_split\.json is not on this machine.*TUNER_MIRROR"):
        load_dataset("mr", offline=True)


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'tagmynews'"):
        load_dataset("tagmynew")
