from types import SimpleNamespace

import pytest

from tests.mock_hub import tiny_encoder
from tests.support import made_up_rows, write_csv
from tuner import api


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """A teacher without an encoder, and its file of 90 labels among 900 texts."""
    folder = tmp_path_factory.mktemp("plain")
    rows = [(text, label if row < 90 else "") for row, (text, label) in enumerate(made_up_rows(300))]
    dataset = write_csv(folder / "news.csv", rows)
    api.fit(dataset, encoder="none", save=folder / "teacher")
    return SimpleNamespace(dataset=dataset, teacher=folder / "teacher", texts=[text for text, _ in rows])


@pytest.fixture(scope="session")
def distilled(plain, tmp_path_factory, cli):
    """The whole ladder, for a teacher with a tiny encoder of four layers."""
    folder = tmp_path_factory.mktemp("distilled")
    teacher = folder / "teacher"
    api.fit(plain.dataset, encoder=tiny_encoder(folder / "tiny", layers=4), save=teacher)
    flags = ("--classifier", teacher, "--dataset", plain.dataset, "--workdir", folder / "runs", "--local")
    summary = cli("distill", *flags, "--save", folder / "small", "--json").json
    return SimpleNamespace(folder=folder, teacher=teacher, student=folder / "small", flags=flags, summary=summary)
