import io
import os
import shutil
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.support import QUICK_SPACE, Result, forget_plugins, made_up_rows, write_csv

# Before any test module imports torch: on tiny tensors, threads only wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test sees the user's cache, cluster or MLflow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TUNER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("TUNER_EXECUTOR", "in-process")  # unless a test asks for `on_ray`
        for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI", "TUNER_FILES"):
            patch.delenv(name, raising=False)
        if mirror := os.environ.get("TUNER_MIRROR"):
            patch.setenv("TUNER_MIRROR", str(Path(mirror).resolve()))
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_mlflow_schema(tmp_path_factory):
    """MLflow takes over a second to create a database, so all but the first are copies."""
    from tuner.store.tracking import client

    create = client._create_database
    template = tmp_path_factory.mktemp("mlflow") / "mlflow.db"

    def copy(path):
        if not path.exists():
            create(template)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(template, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "_create_database", copy)
        yield


@pytest.fixture(autouse=True)
def _no_plugins():
    """A plugin stays loaded for the rest of its process, which here is more than one test."""
    yield
    forget_plugins()


@pytest.fixture
def without_mlflow(monkeypatch):
    """This test's commands write their journals, and copy nothing into MLflow."""
    monkeypatch.setattr("tuner.runtime.executor.recording", lambda *_: nullcontext())


@pytest.fixture
def without_hub(monkeypatch):
    """This test begins records and embeds nothing, so it need not download their encoders."""
    monkeypatch.setattr("graphs.resources.pretrained.model_commit", lambda name: "0" * 40)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def unavailable():
    """Call it when a real resource is missing: a skip, or a failure where all resources are promised."""
    return pytest.fail if os.environ.get("TUNER_REQUIRE_RESOURCES") else pytest.skip


@pytest.fixture(scope="session")
def english(unavailable):
    """NLTK's tagger and WordNet."""
    from graphs.views.requirements import missing_resources
    from model.registry import make_settings

    if missing := missing_resources([make_settings("shine", {"encoder": "none"})], download=False, quietly=True):
        unavailable(f"needs {' and '.join(missing)}; set TUNER_MIRROR")


@pytest.fixture(scope="session")
def pretrained(unavailable):
    """`pretrained(name)` returns the name if that model is on this machine. CI downloads it."""
    from graphs.resources.pretrained import is_on_this_machine

    def require(name):
        if not (os.environ.get("TUNER_REQUIRE_RESOURCES") or is_on_this_machine(name)):
            unavailable(f"needs the model {name}")
        return name

    return require


@pytest.fixture(scope="session")
def benchmark(unavailable):
    """`benchmark(name)` loads it from the mirror."""
    from graphs.data.datasets import load_dataset
    from graphs.support import MissingResourceError

    def load(name):
        try:
            return load_dataset(name, offline=True)
        except MissingResourceError:
            return unavailable(f"needs the benchmark {name}; set TUNER_MIRROR")

    return load


@pytest.fixture(scope="session")
def cli():
    """`cli("status", "--json")` runs a command in this process."""
    from tuner.cli import run_command

    def run(command, *argv):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = run_command(command, [str(word) for word in argv])
        return Result(code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def ray_cluster():
    """One private Ray for all tests."""
    from tuner.runtime.session import ray_session

    with ray_session(None):
        yield


@pytest.fixture
def on_ray(ray_cluster, monkeypatch):
    """This test's commands train on Ray Tune, as they do for users."""
    monkeypatch.delenv("TUNER_EXECUTOR")


@pytest.fixture(scope="session")
def finished(tmp_path_factory, cli):
    """A real search and a final of its winner, on a user's file. Copy the workdir before changing it."""
    folder = tmp_path_factory.mktemp("finished")
    dataset, space = write_csv(folder / "news.csv", made_up_rows()), folder / "space.yaml"
    space.write_text(QUICK_SPACE)
    workdir, config = folder / "runs", folder / "best.yaml"
    flags = ("--dataset", dataset, "--space", space, "--seeds", 4, "--workdir", workdir, "--local")
    search = cli("search", *flags, "--trials", 12, "--json").json
    assert cli("export", "--name", "news", "--workdir", workdir, "-o", config).code == 0
    final = cli("final", "--config", config, "--seeds", 3, "--workdir", workdir, "--local", "--json").json
    return SimpleNamespace(
        dataset=dataset, space=space, workdir=workdir, config=config, flags=flags, search=search, final=final
    )
