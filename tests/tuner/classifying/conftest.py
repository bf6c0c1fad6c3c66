from types import SimpleNamespace

import pytest

from tests.support import ONE_WORKER, QUICK, made_up_rows, write_csv


@pytest.fixture(scope="session")
def quick_final(cli):
    """`quick_final(dataset, *flags)` runs two short seeds of a family, by default beside the dataset."""

    def run(dataset, *flags, model="propagate", workdir=None, **params):
        chosen = QUICK | ({"augmentation": "deletion"} if model == "mi-delight" else {}) | params
        fixed = [
            f"--set={name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in chosen.items()
        ]
        where = () if "--cluster" in flags else ONE_WORKER
        records = ("--workdir", workdir or dataset.parent / "runs")
        return cli("final", "--dataset", dataset, "--model", model, "--seeds", 2, *where, *records, *fixed, *flags)

    return run


@pytest.fixture(scope="session")
def saved(tmp_path_factory, quick_final):
    """A final with --save and --predictions, on a file whose last 30 of 180 rows have no label."""
    folder = tmp_path_factory.mktemp("saved")
    rows = made_up_rows()
    table = [(f"T{index}", text, label if index < 150 else "") for index, (text, label) in enumerate(rows)]
    dataset = write_csv(folder / "news.csv", [*table[:100], ("", "", ""), *table[100:]], ("id", "story", "label"))
    extra = write_csv(folder / "more.csv", [("goal referee stadium", "web")], ("text", "channel"))
    flags = ("--text-column", "story", "--unlabelled", extra, "--json")
    result = quick_final(dataset, *flags, "--save", folder / "classifier", "--predictions", folder / "rest.csv")
    assert result.code == 0, result.err
    return SimpleNamespace(
        folder=folder, classifier=folder / "classifier", dataset=dataset, flags=flags, rows=rows, result=result
    )


@pytest.fixture(scope="session")
def workdir(saved):
    """One that has MLflow's database already, which takes longer to make than a quick final takes to run."""
    return saved.folder / "runs"
