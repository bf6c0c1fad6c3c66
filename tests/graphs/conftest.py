import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of this test's own."""
    monkeypatch.setenv("TUNER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def benchmark(unavailable):
    """`benchmark(name)` loads it from the mirror."""
    from graphs.datasets import load_dataset
    from graphs.errors import MissingResourceError

    def load(name):
        try:
            return load_dataset(name, offline=True)
        except MissingResourceError:
            return unavailable(f"needs the benchmark {name}; set TUNER_MIRROR")

    return load
