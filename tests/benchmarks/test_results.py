"""The docs and the shipped configs say what the records say."""

from statistics import fmean

import pytest

from benchmarks.results import page, records
from benchmarks.results.studies import DATASETS, TUNED
from graphs.support.yaml_files import dump_yaml, read_yaml
from tuner.experiment.config import Config
from tuner.migrations import upgrade_params


@pytest.mark.parametrize("path", page.PATHS, ids=lambda path: path.name)
def test_the_tables_are_those_of_the_records(path):
    text = path.read_text()
    assert page.filled(text) == text
    edited = text.replace("-->\n| ", "-->\n| 9", 1)
    assert page.filled(edited) == text != edited


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_shipped_config_is_its_searchs_blend_as_export_wrote_it(dataset):
    path, blend = TUNED / f"{dataset}.yaml", records.read(dataset)["blend"]
    config = Config.read(path)
    stored = read_yaml(path)
    assert dump_yaml(stored) == path.read_text()
    assert (config.model, stored["params"], config.dataset.class_names) == ("blend", blend["params"], {})
    assert config.params == upgrade_params("blend", blend["params"], stored["format"])
    assert config.origin.validation["mean"] == blend["validation"]["mean"]


@pytest.mark.parametrize("dataset", DATASETS)
def test_the_main_table_holds_ten_seeds_of_the_papers_setting(dataset):
    record = records.read(dataset)
    means = {row["method"]: row["accuracy"]["mean"] for row in record["comparison"]["rows"]}
    assert len(record["seeds"]) == 10
    assert means["blend"] == pytest.approx(fmean(record["seeds"]))
