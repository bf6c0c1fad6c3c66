"""The docs and the shipped configs say what the records say."""

import pytest

from benchmarks.results import page, records
from benchmarks.results.studies import STUDIES, TUNED
from tuner.experiment.config import Config

MEASURED = [study for study in STUDIES if records.read(study.name)]


@pytest.mark.parametrize("path", page.PATHS, ids=lambda path: path.name)
def test_the_tables_are_those_of_the_records(path):
    text = path.read_text()
    assert page.filled(text) == text
    edited = text.replace("-->\n| ", "-->\n| 9", 1)
    assert page.filled(edited) == text != edited


@pytest.mark.parametrize("study", [study for study in MEASURED if study.space == "default"], ids=lambda each: each.name)
def test_a_shipped_config_is_its_searchs_winner_as_export_wrote_it(study):
    path, record = TUNED / f"{study.dataset}.yaml", records.read(study.name)
    config = Config.read(path)
    assert config.to_yaml() == path.read_text()
    assert (config.model, config.params) == (record["winner"], record["families"][record["winner"]]["params"])
    assert config.origin.validation["mean"] == max(best["validation"]["mean"] for best in record["families"].values())
