import tempfile
from contextlib import closing, contextmanager

import pytest

from tests.faults.lab import Lab


@contextmanager
def _lab(folder):
    # The paths of Ray's sockets must be short, and pytest's are not.
    scratch = tempfile.TemporaryDirectory(prefix="st", dir="/tmp", ignore_cleanup_errors=True)
    with scratch, closing(Lab(folder, scratch.name)) as lab:
        yield lab


@pytest.fixture
def lab(tmp_path):
    with _lab(tmp_path) as lab:
        yield lab


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory):
    with _lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab
