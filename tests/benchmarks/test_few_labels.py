import sys

import pytest

from benchmarks.few_labels import __main__ as command
from benchmarks.few_labels.drawing import SETS
from benchmarks.few_labels.tables import against_fit
from benchmarks.results import records


@pytest.fixture(autouse=True)
def no_records(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_FOLDER", tmp_path)


def keep(contender, accuracies, sets=SETS):
    results = {seed: {"accuracy": accuracy, "seconds": 120} for seed, accuracy in accuracies.items()}
    records.add(f"few-labels-{contender}", {f"{name}-{seed}": results[seed] for name in sets for seed in results})


def test_a_search_is_compared_with_fit_on_its_own_draws_and_has_a_mean_once_it_has_met_every_set():
    keep("fit", {0: 0.5, 1: 0.7})
    keep("search", {1: 0.72}, SETS[1:])
    keep("large", {0: 0.54})
    _, fit, search, large = against_fit()
    assert large[1:] == [*["+4.0"] * 9, "8", "2.0"]
    assert fit[1:] == [*["60.0"] * 9, "16", "2.0"]
    assert search[1:] == ["", *["+2.0"] * 7, "", "7", "2.0"]
    keep("search", {1: 0.8}, SETS[:1])
    assert list(against_fit())[2][1:] == ["+10.0", *["+2.0"] * 7, "+3.0", "8", "2.0"]


def test_an_interrupted_measurement_keeps_its_draws_and_goes_on_with_the_others(monkeypatch):
    measured = []

    def measure(_, name, seed):
        measured.append((name, seed))
        if len(measured) == 3:
            raise KeyboardInterrupt
        return {"accuracy": 0.5, "seconds": 1}

    monkeypatch.setattr(command, "_measure", measure)
    monkeypatch.setattr(sys, "argv", ["few_labels", "data", "fit", "--sets", "mr", "trec", "--draws", "0", "1"])
    with pytest.raises(KeyboardInterrupt):
        command.main()
    command.main()
    assert measured == [("mr", 0), ("trec", 0), ("mr", 1), ("mr", 1), ("trec", 1)]
    assert records.read("few-labels-fit").keys() == {"format", "mr-0", "trec-0", "mr-1", "trec-1"}
